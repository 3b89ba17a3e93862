"""A study's arms with their defaults filled in, and the control that a masked arm always gets."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from bcipress.errors import InputError
from bcipress.evaluation.core.component import Component
from bcipress.evaluation.core.contrasts import ContrastSettings
from bcipress.evaluation.models.interface import Model
from bcipress.evaluation.models.tuning import combinations
from bcipress.evaluation.signals.alignment import Align
from bcipress.evaluation.signals.features import Mask, Raw, SignalFeature, TableFeature
from bcipress.evaluation.signals.reduction import Montage, Request
from bcipress.evaluation.signals.steps import Step
from bcipress.evaluation.splits.settings import PlannedCondition
from bcipress.evaluation.study.settings import ArmSettings, Study

MOST_COMBINATIONS = 1000


@dataclass(frozen=True)
class ArmPlan:
    settings: ArmSettings
    model: Model
    study: Study
    where: str
    """Its place in the study file."""

    @property
    def id(self) -> str:
        return self.settings.id

    @cached_property
    def variants(self) -> list[Model]:
        """The model with each combination that is tuned, or else the model alone."""
        if math.prod(map(len, self.settings.tune.values())) > MOST_COMBINATIONS:
            raise InputError(f"tune has more than {MOST_COMBINATIONS:,} combinations.")
        return [self.model.varied(each) if each else self.model for each in combinations(self.settings.tune)]

    @cached_property
    def features(self) -> list[SignalFeature | TableFeature]:
        return [*self.settings.features] or [*filter(None, [self.variants[0].own_features()])]

    @property
    def conditions(self) -> list[PlannedCondition]:
        """An arm that needs calibration trials does not run without any."""
        needy = self.settings.train_on == "calibration" or self.model.needs_calibration
        return [each for each in self.study.planned_conditions if each.budget or not needy]

    @property
    def learns(self) -> bool:
        """A model that needs no training still learns its settings from the labels when it is tuned."""
        return self.model.learns or len(self.variants) > 1

    @property
    def shuffles(self) -> int:
        return self.shuffles_asked if self.model.shuffled or len(self.variants) > 1 else 0

    @property
    def shuffles_asked(self) -> int:
        return self.study.scoring.shuffles if self.settings.shuffles is None else self.settings.shuffles

    @property
    def permutations(self) -> int:
        """A constant prediction scores the same under every permutation, so it gets none."""
        own, is_constant = self.settings.permutations, not self.features
        return 0 if is_constant else (self.study.scoring.permutations or 0) if own is None else own

    @property
    def montage(self) -> Montage:
        return Montage(self.settings.channels, self.settings.without_channels)

    @cached_property
    def stages(self) -> tuple[list[Step], Align | None, list[Step]]:
        """Its steps before any alignment, that alignment, and the steps after it."""
        steps = self.settings.steps
        place, align = next(
            ((at, each) for at, each in enumerate(steps) if isinstance(each, Align)), (len(steps), None)
        )
        before, after = (
            [each for each in part if not isinstance(each, Align)] for part in (steps[:place], steps[place:])
        )
        return before, align, after

    @cached_property
    def inputs(self) -> list[Request | TableFeature]:
        """What is computed as the recordings are read. An aligned feature waits for a person's windows."""
        before, align, _ = self.stages
        return [
            Request(Raw(kind="raw") if align else each, self.montage, before)
            if isinstance(each, SignalFeature)
            else each
            for each in self.features
        ]

    @property
    def components(self) -> list[Component]:
        return [*self.features, *self.variants]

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


def declared_arms(study: Study) -> list[ArmPlan]:
    return [
        ArmPlan(arm, arm.model, study, study.at("arms", index))
        for index, arm in enumerate(study.arms)
        if arm.model
    ]


def plan_arms(study: Study) -> tuple[list[ArmPlan], list[ContrastSettings]]:
    arms = declared_arms(study)
    contrasts = list(study.contrasts)
    # Which channels are missing can give the class away by itself, so that is always measured.
    for masked in [arm for arm in arms if arm.is_masked and arm.role == "decoder"]:
        controls = (arm for arm in arms if arm.is_mask_control and arm.montage == masked.montage)
        if (control := next(controls, None)) is None:
            arms.append(control := _mask_control(masked, {arm.id for arm in arms}))
        if {masked.id, control.id} not in (each.arm_ids for each in contrasts):
            contrasts.append(ContrastSettings(arm=[masked.id], minus=[control.id]))
    return arms, contrasts


def _mask_control(masked: ArmPlan, taken: set[str]) -> ArmPlan:
    label = "Which channels are available"
    name, label = ("mask", label) if "mask" not in taken else (f"{masked.id}-mask", f"{label} ({masked.id})")
    own = {"id": name, "label": label, "features": [Mask(kind="mask")], "steps": [], "methods": []}
    return replace(
        masked, settings=masked.settings.model_copy(update=own | {"description": None, "role": None})
    )
