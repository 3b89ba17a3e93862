"""What `evaluate` and `audit` show while they work and when they finish."""

import io
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from rich import box
from rich.console import Console
from rich.table import Table

from bcipress.prose import series
from bcipress.release.counts import count_of
from bcipress.release.metrics import METRICS
from bcipress.release.model import ArmEstimate, Contrast, PooledContrast, Release, Result, Uncertain
from bcipress.release.numbers import Format, format_for, p_equals, p_values
from bcipress.release.writing import Change

if TYPE_CHECKING:
    from bcipress.evaluation.run import Report

T = TypeVar("T")
CHANGES = {
    Change.NEW: "Wrote {}.",
    Change.UNCHANGED: "{} already says this, and was left as it is.",
    Change.REWORDED: "Rewrote {}: its wording, credits or settings changed, and its figures did not.",
    Change.REPLACED: "Replaced the figures in {}, and cleared its audit.",
}


def show_progress(items: Iterable[T], count: int, doing: str) -> Iterator[T]:
    console = Console(stderr=True)
    if console.is_terminal:
        from rich.progress import track

        yield from track(items, doing, count, console=console, transient=True)
        return
    # A log gets a line now and then in place of a bar.
    console.print(f"{doing}: 0 of {count}")
    for done, item in enumerate(items, 1):
        if 4 * done // count > 4 * (done - 1) // count:
            console.print(f"{doing}: {done} of {count}")
        yield item


def results_as_text(release: Release, width: int = 120) -> str:
    text = io.StringIO()
    console = Console(file=text, width=width, markup=False, emoji=False, highlight=False, force_jupyter=False)
    for result in release.results.values():
        trials = f", {result.cohort.trials:,} trials" if result.cohort.trials else ""
        console.print(result.title + " (simulated data)" * (release.origin == "simulated"))
        cohort = f"{result.cohort.unit.capitalize()}: {result.cohort.people}{trials}"
        console.print(f"{cohort}; tested on {result.design.held_out}.")
        for reason, count in result.cohort.exclusions.items():
            console.print(f"Left out: {count_of(count, reason)}.")
        if by_class := result.cohort.exclusions_by_class:
            console.print(
                f"Trials lost, by class: {series(f'“{name}” {count:,}' for name, count in by_class.items())}."
            )
        console.print(_table(result))
        console.print(*_notes(result), "", sep="\n")
    console.print(*_pooled(release), sep="\n")
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines()).rstrip() + "\n"


def _pooled(release: Release) -> Iterator[str]:
    if not release.overview:
        return
    for metric, contrasts in release.overview.pooled_contrasts.items():
        for each in contrasts:
            form = format_for(release.results[each.results[0]], metric, difference=True)
            over = f"{METRICS[metric].label} pooled over {len(each.results)} datasets"
            yield f"{each.label}. {over}: {_change(each, form)}."
    yield from (f"{each.label}. Not pooled: {each.reason}." for each in release.overview.not_pooled)


def _notes(result: Result) -> Iterator[str]:
    entries: list[Uncertain] = [estimate for arm in result.arms for estimate in arm.estimates.values()]
    entries += [contrast for contrasts in result.paired_contrasts.values() for contrast in contrasts]
    if any(entry.interval_95 for entry in entries):
        method = result.uncertainty.method
        yield f"In brackets: 95% intervals{'' if method == 'corrected' else f' ({method})'}."
    for why in dict.fromkeys(entry.no_interval_reason for entry in entries if not entry.interval_95):
        yield f"No interval: {why}."
    for arm in {arm.id: arm for arm in result.arms}.values():
        said = [*filter(None, [arm.test_data_used])]
        if encoder := arm.encoder:
            mapped = [f"{own} as {known}" for own, known in encoder.channel_mapping.items()]
            said += [f"{encoder.name} reads {series(mapped)}."] if mapped else []
            said += (
                [f"It leaves out {series(encoder.channels_left_out)}."] if encoder.channels_left_out else []
            )
            said += encoder.pretraining_differences
        yield from [f"{arm.label}: {' '.join(said)}"] if said else []
    yield from (f"Limit: {limitation}" for limitation in result.limitations)


def _table(result: Result) -> Table:
    table, metrics = Table(box=box.SIMPLE_HEAD, pad_edge=False), result.metrics
    for heading in ("Arm", *(METRICS[metric].label for metric in metrics)):
        table.add_column(heading, overflow="fold")
    conditions = {each.id: f", {each.label}" for each in result.conditions}
    for arm in result.arms:
        name = arm.label + conditions.get(arm.condition or "", "") + " (control)" * (arm.role == "control")
        cells = [_estimate(arm.estimates.get(metric), format_for(result, metric)) for metric in metrics]
        for line in dict.fromkeys(line for own in cells for line in own):
            table.add_row(f"  {line}" if line else name, *(own.get(line, "") for own in cells))
    contrasts = {
        (each.id, metric): each for metric in metrics for each in result.paired_contrasts.get(metric, [])
    }
    for name, label in {name: each.label for (name, _), each in contrasts.items()}.items():
        changes = (
            _change(contrasts.get((name, each)), format_for(result, each, difference=True))
            for each in metrics
        )
        table.add_row(label, *changes)
    return table


def _estimate(estimate: ArmEstimate | None, form: Format) -> dict[str, str]:
    """Return its cell, and then those of the lines below it by their names."""
    if not estimate:
        return {"": ""}
    test, shuffles = estimate.permutation, estimate.shuffles
    lines = {"": _cell(form, estimate.mean, estimate)}
    if test:
        lines[f"{test.count:,} permutations"] = p_equals(test.p_value)
    if shuffles:
        lines["shuffled labels"] = f"range {form.span(shuffles.lowest_replicate, shuffles.highest_replicate)}"
    if estimate.majority_rate is not None:
        lines["always the commonest class"] = form.value(estimate.majority_rate)
    return lines


def _change(contrast: Contrast | PooledContrast | None, form: Format) -> str:
    if not contrast:
        return ""
    return ", ".join([_cell(form, contrast.mean_change, contrast), *p_values(contrast)])


def _cell(form: Format, mean: float, entry: Uncertain) -> str:
    if not entry.interval_95:
        return form.value(mean)
    low, high = entry.interval_95
    return f"{form.value(mean)} ({'the same for all' if low == high else form.span(low, high)})"


def print_evaluation(outcome: "Report") -> None:
    console = Console()
    print(results_as_text(outcome.release, console.width if console.is_terminal else 200))
    for result in outcome.release.results.values():
        if result.cohort.people == 1:
            print(f"{result.id} is not released: with one person, its figures are that person's own.")
    for note in outcome.notes:
        print(note)
    if outcome.change:
        print(CHANGES[outcome.change].format(outcome.path))
    print(f"Per-person values are private, and stay in {outcome.private}.")


def print_audit(release: Release) -> None:
    for result in release.results.values():
        assert result.audit
        print(f"{result.id} passed. The largest difference was {result.audit.largest_difference:g}.")
        for heading, lines in (("Checked", result.audit.checked), ("Not checked", result.audit.not_checked)):
            print(f"{heading}:", *(f"  - {line}" for line in lines), sep="\n")
    print("The release records this. It is a second implementation, not an independent review.")
