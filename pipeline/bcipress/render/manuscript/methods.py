"""A methods section in running prose, from the release alone."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from bcipress.files import write_atomically
from bcipress.prose import counted, full_stop, sentence, series
from bcipress.release.metrics import METRICS
from bcipress.release.model import Arm
from bcipress.render.document import latex, markdown
from bcipress.render.document.tree import text_of
from bcipress.render.manuscript.request import format_of
from bcipress.render.manuscript.sentences import as_sentences
from bcipress.render.report import captions, cautions, credits, notes, wording
from bcipress.render.report.published import Published

FORMATS: dict[str, Callable[[str], str]] = {".txt": str, ".md": markdown.escape, ".tex": latex.escape}
# These notes belong with the design and the scoring.
_LATER = ("Sealing", "Scoring", "Permutation tests")


def methods_section(published: Published) -> list[str]:
    parts = (_data, _signals, _arms, _design, _scoring, _comparisons, _software, _cautions)
    paragraphs = (" ".join(filter(None, part(published))) for part in parts)
    return [paragraph for paragraph in paragraphs if paragraph]


def write_methods(published: Published, out: Path) -> None:
    escape = format_of(out, FORMATS, "a methods section")
    write_atomically(out, ("\n\n".join(map(escape, methods_section(published))) + "\n").encode())


def _counts(counts: Mapping[str, int]) -> str:
    return series(f"{count:,} {name}" for name, count in counts.items())


def _setting(published: Published, *path: str) -> Any:
    found: Any = published.release.provenance.study
    for name in path:
        found = found.get(name) if isinstance(found, dict) else None
    return found


def _values(settings: Mapping[str, Any]) -> str:
    return series(f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in settings.items())


def _data(published: Published) -> Iterator[str]:
    result, dataset, cohort = published.result, published.dataset, published.result.cohort
    source = f"; {dataset.source}" if dataset.source else ""
    yield f"The data were “{dataset.name}” (licence: {dataset.license}{source})."
    yield f"Their version was {full_stop(dataset.version)}" if dataset.version else ""
    yield f"They are credited as follows: {full_stop(dataset.attribution)}"
    if published.release.origin == "simulated":
        yield captions.ORIGINS["simulated"]
    if simulation := _setting(published, "simulation"):
        yield f"The generator’s settings were {_values(simulation)}."
    for what, stated in (("Task", result.task), ("Configuration", result.configuration)):
        yield f"The {what.lower()} was: {full_stop(stated)}" if stated else ""
    trials = f" and {cohort.trials:,} {cohort.trial_unit}" if cohort.trials else ""
    counts = f" ({_counts(cohort.counts)})" if cohort.counts else ""
    yield f"The analysis covered {published.people}{trials}{counts}."
    yield f"It left out {_counts(cohort.exclusions)}." if cohort.exclusions else ""
    if by_class := [f"{count:,} of “{name}”" for name, count in cohort.exclusions_by_class.items()]:
        yield f"By class, the trials left out were {series(by_class)}."
    yield from map(sentence, cohort.notes)


def _signals(published: Published) -> Iterator[str]:
    return (as_sentences(note.text) for note in published.result.method if note.topic not in _LATER)


def _notes(published: Published, topic: str) -> Iterator[str]:
    return (as_sentences(note.text) for note in published.result.method if note.topic == topic)


def _arms(published: Published) -> Iterator[str]:
    by_id: dict[str, list[Arm]] = {}
    for arm in published.result.arms:
        by_id.setdefault(arm.id, []).append(arm)
    roles = Counter(arms[0].role for arms in by_id.values())
    evaluated = f"The study evaluated {series(counted(count, role) for role, count in roles.items())}"
    if not any(arm.description or arm.encoder or arm.tuning for arm in published.result.arms):
        names = (
            f"“{published.label(arm)}”" + " (control)" * (arm.role == "control") for arm, *_ in by_id.values()
        )
        yield f"{evaluated}: {series(names)}."
        return
    yield f"{evaluated}."
    for arms in by_id.values():
        yield from _arm(published, arms)


def _arm(published: Published, entries: list[Arm]) -> Iterator[str]:
    """Describe one arm, given its entry in each condition."""
    arm = entries[0]
    named = f"“{published.label(arm)}”"
    described = " ".join(dict.fromkeys(as_sentences(each.description) for each in entries)).strip()
    opening, _, rest = described.partition(" ")
    yield {
        "It": f"The {arm.role} {named} {rest}",
        "Its": f"For the {arm.role} {named}, the {rest}",
    }.get(opening, wording.spaced(f"{named} was a {arm.role}.", described))
    if arm.encoder:
        yield f"The network was {text_of(notes.network(arm.encoder))}"
    if arm.trainable_parameters:
        yield f"It had {counted(arm.trainable_parameters, 'trainable parameter')}."
    if seeds := {str(each.seed): None for own in arm.estimates.values() for each in own.per_seed_means or ()}:
        yield f"It was fitted with the seeds {series(seeds)}."
    yield from (_tuning(published, each) for each in entries)


def _tuning(published: Published, arm: Arm) -> str:
    if not arm.tuning:
        return ""
    within = f"In “{published.conditions[arm.condition].label}”, tuning" if arm.condition else "Tuning"
    fits = sum(each.folds for each in arm.tuning)
    chosen = (f"{_values(each.values)} in {each.folds:,}" for each in arm.tuning if each.folds)
    return f"{within} on the training data chose {'; '.join(chosen)} of the {counted(fits, 'fit')}."


def _design(published: Published) -> Iterator[str]:
    result, design = published.result, published.result.design
    folds = f", in {counted(design.folds or 0, 'fold')}" * ((design.folds or 0) > 1)
    yield f"Models were tested on {design.held_out}{folds}."
    yield as_sentences(design.description)
    if result.conditions:
        yield f"The conditions were {series(f'“{each.label}”' for each in result.conditions)}."
    yield from (
        f"For “{each.label}”: {full_stop(each.description)}" for each in result.conditions if each.description
    )
    yield from _notes(published, "Sealing")


def _scoring(published: Published) -> Iterator[str]:
    result = published.result

    def measure(metric: str) -> str:
        chance = published.format(metric).chance_text
        said = [f"chance {chance}"] * bool(chance) + [captions.LOWER] * METRICS[metric].lower_is_better
        return published.measure(metric) + f" ({'; '.join(said)})" * bool(said)

    primary, *others = map(measure, result.metrics)
    yield f"The primary metric was {primary}" + (
        f", and {series(others)} {'was' if len(others) == 1 else 'were'} also computed." if others else "."
    )
    yield wording.majority(published, result.arms, result.metrics)
    yield from _notes(published, "Scoring")
    estimates = [(arm, each) for arm in result.arms for each in arm.estimates.values()]
    if any(each.sd is not None for _, each in estimates):
        yield f"Standard deviations are over the {published.people}."
    yield as_sentences(result.uncertainty.description)
    shuffled = _by_count(
        published, {arm.id: each.shuffles.replicates for arm, each in estimates if each.shuffles}
    )
    if shuffled:
        yield f"As a control, models were fitted again to shuffled labels, {shuffled}."
    yield as_sentences(result.shuffle_design)
    tested = _by_count(
        published, {arm.id: each.permutation.count for arm, each in estimates if each.permutation}
    )
    if tested:
        yield f"For a one-sided test against chance, the labels were permuted {tested}."
    yield from _notes(published, "Permutation tests")
    if (seed := _setting(published, "scoring", "seed")) is not None:
        yield f"The seed for bcipress’s random draws was {seed}."


def _by_count(published: Published, counts: Mapping[str, int]) -> str:
    labels = {arm.id: f"“{published.label(arm)}”" for arm in published.result.arms}
    return "; ".join(
        f"{counted(count, 'time')} for {series(labels[name] for name in counts if counts[name] == count)}"
        for count in dict.fromkeys(counts.values())
    )


def _comparisons(published: Published) -> Iterator[str]:
    declared = [
        (metric, each) for metric, listed in published.result.paired_contrasts.items() for each in listed
    ]
    if not published.first_contrast:
        return
    labels = {each.id: f"“{published.label(each)}”" for _, each in declared}
    yield f"The study declared {counted(len(labels), 'paired contrast')}: {series(labels.values())}."
    if any(each.p_value is not None for _, each in declared):
        yield "A contrast’s p-value is two-sided, and comes from the same statistic as its interval."
    if len(labels) > 1 and any(each.p_adjusted is not None for _, each in declared):
        yield "Within each metric, p-values were adjusted by Holm’s method."
        yield (
            f"The first contrast, {labels[published.first_contrast[0].id]}, was judged by its unadjusted "
            "interval. Any other counted as a difference only if its adjusted p-value was also below 0.05."
        )
    for metric, each in declared:
        if each.margin:
            yield (
                f"For {labels[each.id]}, the two sides count as the same if the 95% interval lies within "
                f"±{wording.margin(published, each, metric)} of {METRICS[metric].name}."
            )


def _software(published: Published) -> Iterator[str]:
    release, result = published.release, published.result
    if release.origin not in ("evaluated", "simulated"):
        yield text_of(credits.origin(release))
    if software := release.provenance.software:
        yield f"The software was {series(f'{name} {version}' for name, version in software.items())}."
    yield f"Seen before this analysis: {full_stop(result.prior_exposure)}" if result.prior_exposure else ""
    yield f"The figures are those of release {release.release_id}, of {release.generated_at.isoformat()}."


def _cautions(published: Published) -> Iterator[str]:
    yield cautions.about_intervals([published], narrow=True)
    yield from (
        each.text for each in cautions.about_design([published]) + cautions.about_weights([published])
    )
    if newer := [each.result for each in published.superseded_by]:
        yield captions.SUPERSEDED_BY.format(newer=series(newer))
