"""Mistakes in a study that no single key shows. They are found before any data are read."""

from collections import Counter
from collections.abc import Iterator

from bcipress.errors import collected, located, raise_any
from bcipress.evaluation.core.contrasts import resolve_contrasts
from bcipress.evaluation.core.outline import NamedArm
from bcipress.evaluation.signals.alignment import Align
from bcipress.evaluation.signals.features import Mask, SignalFeature
from bcipress.evaluation.signals.steps import Baseline, Crop, warm_up_of
from bcipress.evaluation.signals.trials import Trials
from bcipress.evaluation.study.arms import ArmPlan, declared_arms, plan_arms
from bcipress.evaluation.study.protocols import each_protocol, protocol_problems
from bcipress.evaluation.study.settings import SOURCES, ArmSettings, Study
from bcipress.release.model import Arm
from bcipress.settings import Settings


def study_problems(study: Study, has_epochs: bool = False) -> Iterator[str]:
    if study.id in study.supersedes:
        yield f"{study.at('supersedes')}: a study cannot supersede itself. Give the corrected study a new id."
    yield from protocol_problems(study, has_epochs)
    for protocol in each_protocol(study):
        yield from _problems_alone(protocol, has_epochs)


def _problems_alone(study: Study, has_epochs: bool) -> Iterator[str]:
    if len(study.sources) > 1 or not (study.sources or has_epochs):
        found = " and ".join(f"[{name}]" for name in study.sources) or "none"
        choices = ", ".join(f"[{name}]" for name in SOURCES)
        yield f"{study.at()}: a study has exactly one of {choices}. This one has {found}."
        return
    if has_epochs and set(study.sources) - {"recordings"}:
        yield f"{study.at()}: epochs were given, so the study cannot also have [{next(iter(study.sources))}]."
    if not (study.dataset or study.simulation or study.datasets):
        yield f"{study.at()}: the [dataset] table is missing. It needs an id, name, license and attribution."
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
        (("scoring",), study.scoring, {"shuffles", "shuffle_within", "permutations"}),
    ]
    for index, arm in enumerate(study.arms):
        tables.append((("arms", index), arm, {*ArmSettings.model_fields} - {*NamedArm.model_fields}))
    for index, condition in enumerate(study.conditions):
        tables.append((("conditions", index), condition, {"train", "test", "split"}))
    for place, table, keys in tables:
        for key in sorted(keys & table.model_fields_set):
            yield f"{study.at(*place, key)}: this study fits no model, so this would do nothing. Remove it."


def _fitting_problems(study: Study) -> Iterator[str]:
    if study.scoring.seconds_per_trial and "itr" not in study.scoring.metrics:
        yield f"{study.at('scoring', 'seconds_per_trial')}: this is for the metric itr. Add that to metrics."
    if not study.arms:
        yield f"{study.at()}: there is no [[arms]] table, so there is nothing to evaluate."
    for index, arm in enumerate(study.arms):
        if not arm.model:
            yield f"{study.at('arms', index)}: the key 'model' is missing."
    if not study.trials:
        yield f"{study.at()}: the [trials] table is missing. It says how to cut and label the recordings."
        return
    if warm_up_of([*study.trials.steps, *(step for arm in study.arms for step in arm.steps)]):
        yield f"{study.at('trials', 'steps')}: warm_up is for a filter over whole recordings, not trials."
    problems: list[str] = []
    for plan in declared_arms(study):
        with collected(problems), located(plan.where):
            raise_any(_arm_problems(plan, study.trials))
    with collected(problems):
        _check_contrasts(study, arms_are_sound=not problems)
    yield from problems


def _check_contrasts(study: Study, arms_are_sound: bool) -> None:
    if arms_are_sound:
        arms, contrasts = plan_arms(study)
        runs = {arm.id: arm.conditions for arm in arms}
    else:
        # It is not yet known where each arm runs, or which mask controls will be added.
        runs = {arm.id: study.planned_conditions for arm in study.arms}
        contrasts = [
            each for each in study.contrasts if not any(arm.endswith("mask") for arm in each.arm_ids)
        ]
    entries = [
        Arm(id=arm, label=arm, role="decoder", condition=each.id) for arm in runs for each in runs[arm]
    ]
    conditions = [each.published for each in study.planned_conditions if each.published]
    resolve_contrasts(contrasts, entries, conditions, study.at)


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
    yield from _calibration_problems(arm)
    yield from _alignment_problems(arm) if arm.stages[1] else ()
    yield from _segment_problems(arm, trials)
    problems: list[str] = []
    for component in arm.components:
        with collected(problems):
            component.fingerprint()
    yield from problems
    inputs = (
        {own.fingerprint() for each in arm.variants if (own := each.own_features())}
        if not problems
        else set()
    )
    if len(inputs) > 1 and not arm.settings.features:
        yield "tune cannot vary a key that changes the model's input. Give each such value an arm of its own."
    if trials.classes:
        yield from arm.model.problems(tuple(trials.classes))


def _segment_problems(arm: ArmPlan, trials: Trials) -> Iterator[str]:
    seconds = trials.length or (trials.window and trials.window[1] - trials.window[0])
    for segment in filter(None, (getattr(feature, "segment", None) for feature in arm.features)):
        # One that misses by a sample or so is left to the check of the windows themselves.
        if seconds and segment > seconds + 0.05:
            where = arm.study.at("trials")
            yield f"a segment of {segment:g} s does not fit a trial of {seconds:g} s ({where}). Shorten it."


def _calibration_problems(arm: ArmPlan) -> Iterator[str]:
    is_alone = arm.settings.train_on == "calibration"
    if not arm.conditions:
        yield (
            "this arm learns from the held-out person's own trials. Add calibration = [2, 5] or the like "
            "to [split]."
        )
    if arm.settings.tune and (is_alone or arm.model.needs_calibration):
        yield "tuning uses the training people alone, and this arm needs calibration trials. Remove tune."
    if is_alone and getattr(arm.model, "patience", None):
        yield "patience stops on training people, and this arm has none. Remove it, and set epochs."
    if is_alone and arm.model.needs_calibration:
        yield "this model transfers from other people, so it cannot train on the calibration trials alone."


def _alignment_problems(arm: ArmPlan) -> Iterator[str]:
    _, align, after = arm.stages
    if sum(isinstance(step, Align) for step in arm.settings.steps) > 1:
        yield "an arm can be aligned only once."
    if any(isinstance(step, Baseline | Crop) for step in after):
        yield "put baseline and crop before align."
    if arm.is_masked or any(isinstance(feature, Mask) for feature in arm.features):
        yield "alignment mixes the channels, so an aligned arm cannot use the mask."
    if (
        align
        and align.using == "calibration"
        and not all(any(each.split.calibration) for each in arm.conditions)
    ):
        yield (
            'using = "calibration" needs windows before the scored ones. Add calibration = [5] or the like '
            "to [split]."
        )
