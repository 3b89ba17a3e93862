"""A methods section in running prose, from the release alone."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from bcipress.files import write_atomically
from bcipress.prose import counted, full_stop, sentence, series
from bcipress.release.counts import count_of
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
    parts = (part(published) for part in (data, signals, _arms, design, scoring))
    return paragraphs_of([*parts, comparisons([published]), software(published), warnings([published])])


def paragraphs_of(parts: Iterable[Iterable[str]]) -> list[str]:
    return [paragraph for part in parts if (paragraph := " ".join(filter(None, part)))]


def write_methods(paragraphs: list[str], out: Path) -> None:
    escape = format_of(out, FORMATS, "a methods section")
    write_atomically(out, ("\n\n".join(map(escape, paragraphs)) + "\n").encode())


def _counts(counts: Mapping[str, int]) -> str:
    return series(count_of(count, name) for name, count in counts.items())


def _setting(published: Published, *path: str) -> Any:
    found: Any = published.release.provenance.study
    for name in path:
        found = found.get(name) if isinstance(found, dict) else None
    return found


def _values(settings: Mapping[str, Any]) -> str:
    return series(f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in settings.items())


def data(published: Published) -> Iterator[str]:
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


def signals(published: Published) -> Iterator[str]:
    return (as_sentences(note.text) for note in published.result.method if note.topic not in _LATER)


def _notes(published: Published, topic: str) -> Iterator[str]:
    return (as_sentences(note.text) for note in published.result.method if note.topic == topic)


def arms_by_id(published: Published) -> dict[str, list[Arm]]:
    found: dict[str, list[Arm]] = {}
    for arm in published.result.arms:
        found.setdefault(arm.id, []).append(arm)
    return found


def are_described(results: Sequence[Published]) -> bool:
    return any(arm.description or arm.encoder or arm.tuning for each in results for arm in each.result.arms)


def evaluated(results: Sequence[Published]) -> str:
    """Count the arms, and name them if there is nothing more to say of them."""
    arms = {arm.id: (arm.role, each.label(arm)) for each in results for arm in each.result.arms}.values()
    roles = series(counted(count, role) for role, count in Counter(role for role, _ in arms).items())
    names = series(f"“{label}”" + " (control)" * (role == "control") for role, label in arms)
    return (
        f"The study evaluated {roles}."
        if are_described(results)
        else f"The study evaluated {roles}: {names}."
    )


def _arms(published: Published) -> Iterator[str]:
    yield evaluated([published])
    for entries in arms_by_id(published).values() if are_described([published]) else ():
        yield from (*description(published, entries), *fitting(published, entries))


def description(published: Published, entries: list[Arm]) -> Iterator[str]:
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
    if seeds := {str(each.seed): None for own in arm.estimates.values() for each in own.per_seed_means or ()}:
        yield f"It was fitted with the seeds {series(seeds)}."


def fitting(published: Published, entries: list[Arm]) -> Iterator[str]:
    """Say what depends on the data that an arm was fitted to."""
    if count := entries[0].trainable_parameters:
        yield f"It had {counted(count, 'trainable parameter')}."
    yield from (_tuning(published, each) for each in entries)


def _tuning(published: Published, arm: Arm) -> str:
    if not arm.tuning:
        return ""
    within = f"In “{published.conditions[arm.condition].label}”, tuning" if arm.condition else "Tuning"
    fits = counted(sum(each.folds for each in arm.tuning), "fit")
    chosen = (f"{_values(each.values)} in {each.folds:,} of {fits}" for each in arm.tuning if each.folds)
    return f"{within} on the training data chose {'; '.join(chosen)}."


def design(published: Published) -> Iterator[str]:
    result, stated = published.result, published.result.design
    folds = f", in {counted(stated.folds or 0, 'fold')}" * ((stated.folds or 0) > 1)
    yield f"Models were tested on {stated.held_out}{folds}."
    yield as_sentences(stated.description)
    if result.conditions:
        yield f"The conditions were {series(f'“{each.label}”' for each in result.conditions)}."
    yield from (
        f"For “{each.label}”: {full_stop(each.description)}" for each in result.conditions if each.description
    )
    yield from _notes(published, "Sealing")


def scoring(published: Published) -> Iterator[str]:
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


def comparisons(results: Sequence[Published], order: Iterable[str] = ()) -> Iterator[str]:
    """`order` gives the ids of a study's contrasts as they were declared."""
    held = [(own, *pair) for own in results for pair in own.result.paired_contrasts.items()]
    declared = [(own, metric, each) for own, metric, listed in held for each in listed]
    firsts = [own.first_contrast[0].id for own in results if own.first_contrast]
    if not firsts:
        return
    named = {each.id: f"“{own.label(each)}”" for own, _, each in declared}
    labels = {name: named[name] for name in (*order, *firsts[:1], *named)}
    yield f"The study declared {counted(len(labels), 'paired contrast')}: {series(labels.values())}."
    if any(each.p_value is not None for _, _, each in declared):
        yield "A contrast’s p-value is two-sided, and comes from the same statistic as its interval."
    if len(labels) > 1 and any(each.p_adjusted is not None for _, _, each in declared):
        yield "Within each metric, p-values were adjusted by Holm’s method."
        yield (
            f"The first contrast, {next(iter(labels.values()))}, was judged by its unadjusted "
            "interval. Any other counted as a difference only if its adjusted p-value was also below 0.05."
        )
        if len(set(firsts)) > 1:
            yield "In a protocol without that contrast, the first that it had took its place."
    yield from dict.fromkeys(
        f"For {labels[each.id]}, the two sides count as the same if the 95% interval lies within "
        f"±{wording.margin(own, each, metric)} of {METRICS[metric].name}."
        for own, metric, each in declared
        if each.margin
    )


def software(published: Published) -> Iterator[str]:
    release, result = published.release, published.result
    if release.origin not in ("evaluated", "simulated"):
        yield text_of(credits.origin(release))
    if versions := release.provenance.software:
        yield f"The software was {series(f'{name} {version}' for name, version in versions.items())}."
    yield f"Seen before this analysis: {full_stop(result.prior_exposure)}" if result.prior_exposure else ""
    yield f"The figures are those of release {release.release_id}, of {release.generated_at.isoformat()}."


def warnings(results: Sequence[Published]) -> Iterator[str]:
    yield cautions.about_intervals(results, narrow=True)
    yield from (each.text for each in cautions.about_design(results) + cautions.about_weights(results))
    yield cautions.about_corrections(results)
