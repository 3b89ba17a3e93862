"""What `evaluate` and `audit` show while they work and when they finish."""

import io
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from rich import box
from rich.console import Console
from rich.table import Table

from bcipress.release.metrics import METRICS
from bcipress.release.model import Release, Result, Uncertain
from bcipress.release.numbers import Format
from bcipress.release.writing import Change

if TYPE_CHECKING:
    from bcipress.evaluation.run import Outcome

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
        simulated = " (simulated data)" if release.origin == "simulated" else ""
        trials = f", {result.cohort.trials:,} trials" if result.cohort.trials else ""
        console.print(f"{result.title}{simulated}")
        cohort = f"{result.cohort.unit.capitalize()}: {result.cohort.people}{trials}"
        console.print(f"{cohort}; scored in {result.design.held_out}.")
        for reason, count in result.cohort.exclusions.items():
            console.print(f"Left out: {count:,} {reason}.")
        console.print(_table(result))
        entries: list[Uncertain] = [estimate for arm in result.arms for estimate in arm.estimates.values()]
        entries += [contrast for contrasts in result.paired_contrasts.values() for contrast in contrasts]
        if any(entry.interval_95 for entry in entries):
            console.print(f"In brackets: descriptive 95% intervals ({result.uncertainty.method}).")
        for why in dict.fromkeys(entry.no_interval_reason for entry in entries if not entry.interval_95):
            console.print(f"No interval: {why}.")
        for limitation in result.limitations:
            console.print(f"Limit: {limitation}")
        console.print()
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def _table(result: Result) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in ("Arm", *(METRICS[metric].label for metric in result.metrics)):
        table.add_column(heading, overflow="fold")
    for arm in result.arms:
        found = [(Format(metric), arm.estimates.get(metric)) for metric in result.metrics]
        name = arm.key + (" (control)" if arm.role == "control" else "")
        name += " (random weights)" if arm.encoder and arm.encoder.weights == "random" else ""
        table.add_row(name, *(_cell(form, each.mean, each) if each else "" for form, each in found))
        ranges = [(form, each.shuffles if each else None) for form, each in found]
        if any(shuffles for _, shuffles in ranges):
            cells = (
                f"range {form.span(each.lowest_replicate, each.highest_replicate)}" if each else ""
                for form, each in ranges
            )
            table.add_row("  shuffled labels", *cells)
    contrasts = {
        (each.id, metric): each for metric, listed in result.paired_contrasts.items() for each in listed
    }
    for name in dict.fromkeys(name for name, _ in contrasts):
        changes = [
            (Format(metric, difference=True), contrasts.get((name, metric))) for metric in result.metrics
        ]
        table.add_row(name, *(_cell(form, each.mean_change, each) if each else "" for form, each in changes))
    return table


def _cell(form: Format, mean: float, entry: Uncertain) -> str:
    if not entry.interval_95:
        return form.value(mean)
    low, high = entry.interval_95
    return f"{form.value(mean)} ({'the same for all' if low == high else form.span(low, high)})"


def print_evaluation(outcome: "Outcome") -> None:
    console = Console()
    print(results_as_text(outcome.release, console.width if console.is_terminal else 200))
    for result in outcome.release.results.values():
        if result.cohort.people == 1:
            print(f"{result.id} is not released: with one person, its figures are that person's own.")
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
