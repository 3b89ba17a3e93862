"""Mistakes in a study that no single key shows. They are found before any data are read."""

from collections import Counter
from collections.abc import Iterator
from itertools import product

from bcipress.errors import InputError, collected
from bcipress.evaluation.core.contrasts import resolve_contrasts
from bcipress.evaluation.signals.features import Mask, SignalFeature
from bcipress.evaluation.signals.steps import warm_up_of
from bcipress.evaluation.signals.trials import Trials
from bcipress.evaluation.study.arms import ArmPlan, plan_arms
from bcipress.evaluation.study.settings import SOURCES, Study
from bcipress.release.model import Arm
from bcipress.settings import Settings


def study_problems(study: Study, has_epochs: bool = False) -> Iterator[str]:
    if len(study.sources) > 1 or not (study.sources or has_epochs):
        found = " and ".join(f"[{name}]" for name in study.sources) or "none"
        choices = ", ".join(f"[{name}]" for name in SOURCES)
        yield f"{study.at()}: a study has exactly one of {choices}. This one has {found}."
        return
    if has_epochs and set(study.sources) - {"recordings"}:
        yield f"{study.at()}: epochs were given, so the study cannot also have [{next(iter(study.sources))}]."
    if not (study.dataset or study.simulation or study.datasets):
        yield f"{study.at()}: the [dataset] table is missing. It needs an id, name, license and attribution."
    if study.id in study.supersedes:
        yield f"{study.at('supersedes')}: a study cannot supersede itself. Give the corrected study a new id."
    for key in ("arms", "conditions", "references"):
        for name, count in Counter(entry.id for entry in getattr(study, key)).items():
            if count > 1:
                yield f"{study.at(key)}: the id {name!r} is used {count} times."
    if len(set(study.scoring.metrics)) < len(study.scoring.metrics):
        yield f"{study.at('scoring', 'metrics')}: a metric is listed twice."
    yield from _fitting_problems(study) if has_epochs or study.signal_source else _unused_keys(study)


def _unused_keys(study: Study) -> Iterator[str]:
    """A setting that silently did nothing would make the page describe work that was not done."""
    tables: list[tuple[tuple[str | int, ...], Settings, set[str]]] = [
        ((), study, {"trials", "split"}),
        (("scoring",), study.scoring, {"shuffles", "shuffle_within"}),
    ]
    for index, arm in enumerate(study.arms):
        tables.append(
            (("arms", index), arm, {"features", "model", "channels", "without_channels", "steps", "shuffles"})
        )
    for index, condition in enumerate(study.conditions):
        tables.append((("conditions", index), condition, {"train", "test", "split"}))
    for place, table, keys in tables:
        for key in sorted(keys & table.model_fields_set):
            yield f"{study.at(*place, key)}: this study fits no model, so this would do nothing. Remove it."


def _fitting_problems(study: Study) -> Iterator[str]:
    if not study.arms:
        yield f"{study.at()}: there is no [[arms]] table, so there is nothing to evaluate."
    for index, arm in enumerate(study.arms):
        if not arm.model:
            yield f"{study.at('arms', index)}: the key 'model' is missing."
    if not study.trials:
        yield f"{study.at()}: the [trials] table is missing. It says how to cut and label the recordings."
        return
    if warm_up_of(study.trials.steps + [step for arm in study.arms for step in arm.steps]):
        yield f"{study.at('trials', 'steps')}: warm_up is for a filter over whole recordings, not trials."
    arms, contrasts = plan_arms(study)
    for plan in arms[: len(study.arms)]:
        yield from (f"{plan.where}: {problem}" for problem in _arm_problems(plan, study.trials))
    conditions = [condition.published() for condition in study.conditions]
    entries = [
        Arm(id=plan.id, label=plan.id, role=plan.role, condition=condition)
        for plan, condition in product(arms, study.condition_ids)
    ]
    problems: list[str] = []
    with collected(problems):
        resolve_contrasts(contrasts, entries, conditions, study.at)
    yield from problems


def _arm_problems(arm: ArmPlan, trials: Trials) -> Iterator[str]:
    kind = arm.model.model_dump()["kind"]
    if not (arm.model.classifies if trials.label else arm.model.regresses):
        yield f"a {kind} model does not predict {'classes' if trials.label else 'continuous targets'}."
    if arm.model.takes_features and not arm.features:
        yield f"a {kind} model needs features."
    if not arm.model.takes_features and arm.settings.features:
        yield f"a {kind} model takes no features."
    if not trials.mask and (arm.is_masked or any(isinstance(feature, Mask) for feature in arm.features)):
        yield 'this needs the rules of a mask. Add mask = ["constant", "non_finite"] to [trials].'
    if getattr(arm.model, "balanced", False) and not trials.label:
        yield "balanced weights classes, and continuous targets have none. Remove it."
    reads_channels = any(isinstance(feature, SignalFeature) for feature in arm.features)
    for key, used in (
        ("channels", reads_channels),
        ("without_channels", reads_channels),
        ("steps", arm.sees_signal),
    ):
        if getattr(arm.settings, key) and not used:
            yield f"this arm sees no signal, so its {key} would do nothing. Remove that key."
    if arm.settings.role == "decoder" and not arm.sees_signal:
        yield "an arm that sees no signal is a control, so its role cannot be 'decoder'."
    if sum(feature.kind == "encoder" for feature in arm.settings.features) > 1:
        yield "a release describes one network an arm, so give each encoder an arm of its own."
    if len(set(seeds := arm.model.declared_seeds())) < len(seeds):
        yield "a seed is listed twice."
    for component in arm.components:
        try:
            component.fingerprint()
        except InputError as error:
            yield from error.problems
