"""`[[protocols]]`: each becomes a study of its own, which runs exactly as it would alone."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from bcipress.errors import suggest
from bcipress.evaluation.core.contrasts import ContrastSettings
from bcipress.evaluation.study.settings import Place, ProtocolSettings, Study

OF_SCORING = ("metrics", "seconds_per_trial", "error_unit")
LONGEST_ID = 160


def each_protocol(study: Study) -> list[Study]:
    """A study with no `[[protocols]]` is its own one protocol."""
    alone = [_alone(study, number, protocol) for number, protocol in enumerate(study.protocols)]
    known = {each.id for own, _ in alone for each in own.planned_conditions}
    return [_with_its_contrasts(own, places, study, known) for own, places in alone] or [study]


def _alone(study: Study, number: int, protocol: ProtocolSettings) -> tuple[Study, dict[Place, Place]]:
    own: dict[str, Any] = {key: getattr(protocol, key) for key in protocol.model_fields_set - {"arms"}}
    places: dict[Place, Place] = {(): ("protocols", number)}
    places |= {("scoring", key) if key in OF_SCORING else (key,): ("protocols", number, key) for key in own}
    arms = [(at, arm) for at, arm in enumerate(study.arms) if arm.id in protocol.arms or not protocol.arms]
    places |= {("arms", new): ("arms", at) for new, (at, _) in enumerate(arms)}
    scoring = {key: own.pop(key) for key in OF_SCORING if key in own}
    if not _has_itr(study, protocol) and any(_has_itr(study, other) for other in study.protocols):
        scoring.setdefault("seconds_per_trial", None)
    own["scoring"] = study.scoring.model_copy(update=scoring)
    own |= {
        "id": f"{study.id}-{protocol.id}",
        "arms": [arm for _, arm in arms],
        "limitations": protocol.limitations + study.limitations,
    }
    return study.standing_for(own, places), places


def _has_itr(study: Study, protocol: ProtocolSettings) -> bool:
    return "itr" in (protocol.metrics or study.scoring.metrics)


def _with_its_contrasts(
    own: Study, places: dict[Place, Place], study: Study, conditions: set[str | None]
) -> Study:
    """Leave out those with another protocol's arm or condition. A name that none has is reported later."""
    other_arms = {arm.id for arm in study.arms} - {arm.id for arm in own.arms}
    other_conditions = conditions - {None, *(each.id for each in own.planned_conditions)}

    def applies(contrast: ContrastSettings) -> bool:
        return not any(
            key.arm in other_arms or key.condition in other_conditions
            for side in contrast.sides
            for key in side
        )

    kept = [at for at, contrast in enumerate(study.contrasts) if applies(contrast)]
    moved: dict[Place, Place] = {("contrasts", new): ("contrasts", at) for new, at in enumerate(kept)}
    return own.standing_for({"contrasts": [study.contrasts[at] for at in kept]}, places | moved)


def protocol_problems(study: Study, has_epochs: bool) -> Iterator[str]:
    """Find what is wrong between the protocols. Each one's own mistakes are found as any study's are."""
    if not study.protocols:
        return
    alone, arms = each_protocol(study), [arm.id for arm in study.arms]
    if has_epochs:
        yield f"{study.at('protocols')}: epochs were given, and they can stand for one dataset only."
    if study.references:
        yield (
            f"{study.at('references')}: a reference belongs to one result. Move it to "
            "[[protocols.references]]."
        )
    for name, count in Counter(each.id.casefold() for each in study.protocols).items():
        if count > 1:
            yield f"{study.at('protocols')}: the id {name!r} is used {count} times."
    credits: dict[str, object] = {}
    for number, (protocol, own) in enumerate(zip(study.protocols, alone, strict=True)):
        for name in (name for name in protocol.arms if name not in arms):
            yield f"{study.at('protocols', number, 'arms')}: there is no arm {name!r}. {suggest(name, arms)}"
        if len(own.id) > LONGEST_ID:
            yield f"{own.at('id')}: with the study's id, this is longer than {LONGEST_ID} characters."
        if own.dataset and credits.setdefault(own.dataset.id, own.dataset) != own.dataset:
            yield (
                f"{own.at('dataset')}: another protocol credits {own.dataset.id!r} in other words. Make "
                "them the same."
            )
        if own.sources and alone[0].sources and own.origin != alone[0].origin:
            yield (
                f"{own.at()}: this protocol's results are {own.origin!r} and the first one's are "
                f"{alone[0].origin!r}. A release has one origin, so give them separate studies."
            )
    for number, arm in enumerate(study.arms):
        if not any(arm in own.arms for own in alone):
            yield f"{study.at('arms', number)}: no protocol lists this arm, so it would do nothing."
    for number, contrast in enumerate(study.contrasts):
        if not any(contrast in own.contrasts for own in alone):
            yield f"{study.at('contrasts', number)}: no one protocol has all of these arms and conditions."
