"""How a table of results is laid out, as the keys of `[predictions]` or `[scores]`."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bcipress.errors import InputError, some
from bcipress.evaluation.draft.text import todo
from bcipress.evaluation.imported import predictions, score_values
from bcipress.evaluation.imported.prediction_values import target_columns
from bcipress.evaluation.imported.summary_arithmetic import is_summary_name
from bcipress.evaluation.imported.words import (
    is_no_result,
    is_of_test,
    is_of_validation,
    metric_in,
    plain_metric,
    qualifiers,
    words_of,
)
from bcipress.evaluation.tables.across import holds_numbers, printed_grid, without_spreads
from bcipress.evaluation.tables.grids import is_workbook, sheets_of
from bcipress.evaluation.tables.table import PERSON, Table, read_table, role_places
from bcipress.release.metrics import METRICS

CONTROL = r"(?i)dummy|chance|majority|shuffle|permut|prior"
_ROLES = {**score_values.ROLES, **predictions.ROLES}
_ARM = {"clf", "estimator", "net", "network", "arch", "architecture", "approach", "algo", "backbone"}
_OTHER_METRICS = {"precision", "recall", "sensitivity", "specificity", "f1", "mcc", "mse", "rmse", "r2"}
_PARTS = {
    "fold": "fold",
    "session": "session",
    "ses": "session",
    "day": "session",
    "run": "run",
    "seed": "seed",
}


@dataclass
class Proposal:
    kind: str
    """`predictions` or `scores`."""
    headers: list[str]
    keys: dict[str, Any] = field(default_factory=dict)
    is_complete: bool = True
    """Whether the table can be read with these keys, or one of them is a TODO."""

    def name(self, **columns: str) -> None:
        self.keys["columns"] = self.keys.get("columns", {}) | columns


def propose(path: Path, fields: Collection[str]) -> Proposal:
    """`fields` are those of the file pattern."""
    sheets = sheets_of(path) if is_workbook(path) else []
    found = {}
    for sheet in sheets if sheets[1:] else ():
        with suppress(InputError):
            if (proposal := _of_sheet(path, sheet, fields)).is_complete:
                found[sheet] = proposal
    if not found:
        return _of_sheet(path, None, fields)
    first, *others = found.values()
    if len({tuple(each.keys.get("arm_columns", ())) for each in found.values()}) > 1:
        for each in (each for each in found.values() if "arm_columns" in each.keys):
            unused = [name for name in each.headers[1:] if name not in each.keys["arm_columns"]]
            each.keys |= {"across": "arm"} | ({"ignore": unused} if unused else {})
            del each.keys["arm_columns"]
    if not others:
        first.keys["sheet"] = next(iter(found))
    elif first.kind == "scores" and all(each.keys == first.keys for each in others):
        first.keys["sheet"] = list(found)
        first.name(**{_level(list(found)) or "dataset": "sheet"})
    return first


def _of_sheet(path: Path, sheet: str | None, fields: Collection[str]) -> Proposal:
    if printed := _printed(path, sheet, fields):
        return printed
    table = read_table(path, _ROLES, sheet=sheet)
    if table.rows.is_empty():
        raise InputError(f"{table.name}: this is not a table of results, since no row follows a header.")
    headers = table.headers
    per_trial = "truth" in headers or "predicted" in headers or bool(target_columns(table))
    proposal = Proposal("predictions" if per_trial else "scores", list(dict.fromkeys(headers.values())))
    missing = [] if "person" in (*headers, *fields) else ["person"]
    if "arm" not in (*headers, *fields):
        for name in sorted(_ARM & headers.keys())[:1]:
            proposal.name(arm=headers[name])
    if not per_trial and not _find_scores(proposal, table, "arm" in fields) and not missing:
        proposal.kind = "predictions"
    if "truth" in headers and "predicted" not in headers and (wide := _prediction_like(table)):
        proposal.keys["arm_columns"] = wide
    elif proposal.kind == "predictions" and not target_columns(table):
        missing += [role for role in ("truth", "predicted") if role not in headers]
    if missing:
        proposal.name(**{role: todo("its column") for role in missing})
        proposal.is_complete = False
    return proposal


def _prediction_like(table: Table) -> list[str]:
    """Return the headers of unknown columns that hold the classes' names. A 0 or a 1 could be anything."""
    classes = set(table.rows["truth"].unique())
    return [
        header
        for column, header in table.headers.items()
        if column not in _ROLES
        and set(values := table.rows[column].unique()) <= classes
        and not (holds_numbers(values) or table.rows[column].equals(table.rows["truth"]))
    ]


def _level(names: Sequence[str]) -> str | None:
    """Return what some headers are, if their words or their numbering say so."""
    if all(map(plain_metric, names)):
        return "metric"
    stems = Counter(
        found[1] for name in names if (found := re.fullmatch(r"(\D*?)[\W_]*\d+", name.casefold()))
    )
    stem, count = max(stems.items(), key=lambda each: each[1], default=("", 0))
    if count < 2 or 2 * count <= len(names):
        return None
    is_person = stem in (*PERSON, "", "s", "p", "a", "b", "vp", "patient") and count > 2
    return _PARTS.get(stem, "person" if is_person else None)


def _printed(path: Path, sheet: str | None, fields: Collection[str]) -> Proposal | None:
    """Recognise several header rows, or one that numbers people or folds."""
    cells = printed_grid(path, sheet).cells.head(200)
    rows = cells.rows()
    filled = [column for column in cells[:, 1:] if column.drop_nulls().len()] if rows else []
    numeric = [
        at
        for at, column in enumerate(cells)
        if at and (holds_numbers(column[1:]) or holds_numbers(column[2:]))
    ]
    if len(rows) < 2 or 2 * len(numeric) <= len(filled):
        return None
    levels = [list(filter(None, (row[at] for at in numeric))) for row in rows[:2]]
    if rows[2:] and levels[1] and not holds_numbers(cells[1, numeric].transpose().to_series()):
        if role_places([rows[1][at] or "" for at in numeric], predictions.ROLES) or not levels[0]:
            return None
    elif holds_numbers(cells[1, numeric].transpose().to_series()) or _level(levels[1]) == "person":
        levels = levels[:1]
    found = [_level(list(dict.fromkeys(names))) for names in levels]
    roles = role_places([cell or "" for cell in rows[0]], _ROLES)
    if len(levels) != 2 and (found[0] in (None, "metric", *roles, *fields) or "truth" in roles):
        return None
    if "person" not in (*found, *roles, *fields) and len(levels) == 1:
        return None
    proposal = Proposal("scores", list(dict.fromkeys(name for names in levels for name in names)))
    if found.count(None) > 1:
        asked = 'what each header row names, from the top, such as ["dataset", "arm"]'
        proposal.keys["across"], proposal.is_complete = todo(asked), False
    else:
        across = [each or "arm" for each in found]
        proposal.keys["across"] = across if across[1:] else across[0]
    return proposal


def _find_scores(proposal: Proposal, table: Table, is_of_one_arm: bool) -> bool:
    """Add the keys that say where the scores are, if the table has any."""
    headers = table.headers
    named = [metric for metric in METRICS if metric in headers]
    candidates = _score_like(table)
    has_arm = is_of_one_arm or "arm" in (*headers, *proposal.keys.get("columns", ()))
    by_metric: dict[str | None, list[str]] = defaultdict(list)
    for header in candidates:
        by_metric[metric_in(header)].append(header)
    metric = max(filter(None, by_metric), key=lambda each: len(by_metric[each]), default=None)
    own = by_metric[metric]
    # Of `net_val_acc` and `net_test_acc`, only the second is an arm.
    arms = [each for each in own if is_of_test(each) or not any(map(is_of_test, own))]
    arms = [each for each in arms if any(map(_names_an_arm, qualifiers(each)))]
    if "score" in headers or metric in named or (named and (has_arm or not metric or not arms[1:])):
        proposal.keys |= {"metric": named} if named else {}
    elif arms and not has_arm and (metric or arms[1:]):
        proposal.keys |= {"arm_columns": arms} | ({"metric": [metric]} if metric else {})
    elif len(own) == 1 or (own and metric):
        likely = next(filter(is_of_test, own), own[0])
        proposal.name(score=likely if not own[1:] else todo(f"which of {some(own, 12)} holds the scores"))
        proposal.keys |= {"metric": [metric]} if metric else {}
        proposal.is_complete = not own[1:]
    elif own or any(_OTHER_METRICS & set(words_of(header)) for header in headers.values()):
        proposal.name(score=todo("the column of scores"))
        proposal.is_complete = False
    else:
        return False
    return True


def _names_an_arm(word: str) -> bool:
    return not (is_of_test(word) or is_of_validation(word) or word in ("mean", "avg", "best"))


def _score_like(table: Table) -> list[str]:
    """Return the headers of unknown columns that could be scores."""
    medians, fractional = {}, set()
    for column, header in table.headers.items():
        is_other = not metric_in(header) and (
            _OTHER_METRICS & set(words_of(header)) or is_summary_name(header)
        )
        if column in _ROLES or is_no_result(header) or is_other:
            continue
        with suppress(InputError):
            values = without_spreads(table, [column]).numbers(column).drop_nulls()
            # Whole numbers may be percentages, unless they are as small as a count of blocks.
            if (
                len(values)
                and values.is_between(-1, 100).all()
                and ((values % 1 != 0).any() or (values >= 20).all())
            ):
                medians[header] = float(values.median())  # type: ignore[arg-type]
                fractional |= {header} if (values % 1 != 0).any() else set()
    medians = {
        header: each
        for header, each in medians.items()
        if header in fractional or metric_in(header) or not fractional
    }
    # Whatever it is called, a column far below the others is a spread or another metric.
    highest = max(medians.values(), default=0)
    return [
        header
        for header, median in medians.items()
        if median >= highest / 4 or metric_in(header) or re.search(CONTROL, header)
    ]
