"""A study's arms with their defaults filled in, and the control that a masked arm always gets."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from bcipress.evaluation.core.component import Component
from bcipress.evaluation.core.contrasts import ContrastSettings
from bcipress.evaluation.models.interface import Model
from bcipress.evaluation.signals.features import Mask, SignalFeature, TableFeature
from bcipress.evaluation.signals.reduction import Montage, Request
from bcipress.evaluation.study.settings import ArmSettings, Study


@dataclass(frozen=True)
class ArmPlan:
    settings: ArmSettings
    features: list[SignalFeature | TableFeature]
    model: Model
    shuffles: int
    where: str
    """Its place in the study file."""

    @property
    def id(self) -> str:
        return self.settings.id

    @property
    def montage(self) -> Montage:
        return Montage(self.settings.channels, self.settings.without_channels)

    @cached_property
    def inputs(self) -> list[Request | TableFeature]:
        return [
            Request(feature, self.montage, self.settings.steps)
            if isinstance(feature, SignalFeature)
            else feature
            for feature in self.features
        ]

    @property
    def components(self) -> list[Component]:
        return [*self.features, self.model]

    @property
    def sees_signal(self) -> bool:
        return any(
            isinstance(feature, SignalFeature) and not isinstance(feature, Mask) for feature in self.features
        )

    @property
    def role(self) -> Literal["decoder", "control"]:
        return (self.settings.role or "decoder") if self.sees_signal else "control"

    @property
    def is_masked(self) -> bool:
        return any(isinstance(feature, SignalFeature) and feature.is_masked for feature in self.features)

    @property
    def is_mask_control(self) -> bool:
        return [type(feature) for feature in self.features] == [Mask]


def plan_arms(study: Study) -> tuple[list[ArmPlan], list[ContrastSettings]]:
    arms = [_planned(study, index, arm, arm.model) for index, arm in enumerate(study.arms) if arm.model]
    contrasts = list(study.contrasts)
    # Which channels are missing can give the class away by itself, so that is always measured.
    for masked in [arm for arm in arms if arm.is_masked and arm.role == "decoder"]:
        controls = (arm for arm in arms if arm.is_mask_control and arm.montage == masked.montage)
        if (control := next(controls, None)) is None:
            arms.append(control := _mask_control(masked, {arm.id for arm in arms}))
        if {masked.id, control.id} not in (each.arm_ids for each in contrasts):
            contrasts.append(ContrastSettings(arm=[masked.id], minus=[control.id]))
    return arms, contrasts


def _planned(study: Study, index: int, arm: ArmSettings, model: Model) -> ArmPlan:
    own = model.own_features()
    shuffles = study.scoring.shuffles if arm.shuffles is None else arm.shuffles
    features: list[SignalFeature | TableFeature] = [*arm.features] or ([own] if own else [])
    return ArmPlan(arm, features, model, shuffles if model.shuffled else 0, study.at("arms", index))


def _mask_control(masked: ArmPlan, taken: set[str]) -> ArmPlan:
    label = "Which channels are available"
    name, label = ("mask", label) if "mask" not in taken else (f"{masked.id}-mask", f"{label} ({masked.id})")
    montage = masked.montage
    settings = ArmSettings(id=name, label=label, channels=montage.only, without_channels=montage.without)
    return replace(masked, settings=settings, features=[Mask(kind="mask")])
