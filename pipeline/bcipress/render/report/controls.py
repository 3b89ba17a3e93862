"""The table of each decoder against chance and against each control."""

from bcipress.prose import capital, series
from bcipress.release.metrics import METRICS
from bcipress.release.model import Arm
from bcipress.render.document.tree import Node, nodes, p
from bcipress.render.report import captions, sentences, wording
from bcipress.render.report.claims import brief
from bcipress.render.report.credits import source_line
from bcipress.render.report.findings import (
    Chance,
    Finding,
    Verdict,
    against_chance,
    baseline,
    has_majority_baseline,
    standings,
)
from bcipress.render.report.folding import MOST_OPEN_ROWS, folded
from bcipress.render.report.published import Published
from bcipress.render.report.tables import NOTHING, Cell, CellRows, TableWidget

Compared = list[tuple[Arm, list[tuple[Arm, Finding]]]]


def findings(published: Published) -> list[Node]:
    compared = [(arm, found) for arm in published.result.arms if (found := standings(published, arm))]
    table = _table(published, compared) if compared else None
    if table and len(compared) > MOST_OPEN_ROWS:
        shown = nodes(_summary(published, compared), folded("Each decoder against each control", table))
    else:
        shown = nodes(table)
    return shown + nodes(p(text) for text in off_chance(published))


def off_chance(published: Published) -> list[str]:
    """Say which controls find something, or less than nothing, by themselves."""
    metric, said = published.result.metrics[0], []
    for found, side in ((Chance.BETTER, 1), (Chance.WORSE, -1)):
        clear = [arm for arm in published.controls if against_chance(published, arm, metric) is found]
        if clear:
            one = len({arm.id for arm in clear}) == 1
            subject, verb = sentences.ONE_CONTROL if one else sentences.MANY_CONTROLS
            names = f"“{published.label(clear[0])}”" if one else series(map(published.name, clear))
            text = sentences.CONTROL_OFF_CHANCE.format(
                where=_where(published, clear) * one,
                controls=subject.format(names=names),
                is_=verb,
                baseline=sentences.BASELINES[has_majority_baseline(published, clear[0], metric)],
                side=sentences.BETTER[side],
            )
            said.append(capital(text))
    return said


def _where(published: Published, arms: list[Arm]) -> str:
    if len(arms) == len(published.conditions) > 1:
        return sentences.EVERY_CONDITION
    labels = [f"“{published.conditions[arm.condition].label}”" for arm in arms if arm.condition]
    return sentences.SOME_CONDITIONS.format(conditions=series(labels)) if labels else ""


def _summary(published: Published, compared: Compared) -> Node | None:
    if published.result.design.leakage_allowed:
        return None
    worst = [min(found.clear_lead for _, found in each) for _, each in compared]
    behind = sentences.CONTROLS_SUMMARY_WORSE.format(behind=worst.count(-1)) * (-1 in worst)
    return p(
        sentences.CONTROLS_SUMMARY[bool(published.conditions)].format(ahead=worst.count(1), total=len(worst)),
        behind,
    )


def _table(published: Published, compared: Compared) -> TableWidget:
    metric = published.result.metrics[0]
    controls = {control.id: published.label(control) for _, each in compared for control, _ in each}
    bases = {base.is_majority for arm, _ in compared if (base := baseline(published, arm, metric))}
    groups: dict[str | None, CellRows] = {}
    for arm, each in compared:
        said, reason = sentences.BRIEF_CHANCE[against_chance(published, arm, metric)]
        cells = {control.id: _cell(found, metric) for control, found in each}
        groups.setdefault(arm.condition, []).append(
            [
                Cell(published.label(arm)),
                *[Cell(capital(said), reason, "words")] * bool(bases),
                *(cells.get(name, NOTHING) for name in controls),
            ]
        )
    named = [capital(series([sentences.BASELINES[each] for each in sorted(bases)], "or"))] if bases else []
    return TableWidget(
        captions.CONTROLS[bool(bases)].format(metric=METRICS[metric].name),
        wording.spaced(captions.CONTROLS_LEGEND, wording.direction(metric)),
        source_line([published]),
        ["Decoder", *named, *controls.values()],
        [(published.conditions[name].label if name else "", rows) for name, rows in groups.items()],
    )


def _cell(found: Finding, metric: str) -> Cell:
    said, reason = brief(found)
    if found == (Verdict.NO_INTERVAL, -1):
        reason = sentences.MEAN_IS_WORSE[METRICS[metric].lower_is_better]
    return Cell(capital(said), reason, "words")
