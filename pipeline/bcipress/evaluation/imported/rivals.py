"""Columns that could fill the same role. Where they say different things, the study must choose."""

from collections.abc import Iterable, Sequence

from bcipress.errors import some
from bcipress.evaluation.imported.questions import Question
from bcipress.evaluation.imported.rows import Rows, quoted
from bcipress.evaluation.imported.settings import ResultFiles
from bcipress.evaluation.imported.words import (
    is_no_result,
    is_of_test,
    is_of_validation,
    metric_in,
    words_of,
)
from bcipress.evaluation.tables.table import PERSON, loose_header
from bcipress.release.metrics import METRICS


def open_extras(rows: Rows, source: ResultFiles) -> list[str]:
    """Return the columns that have no role, and that the study does not ignore."""
    ignored = rows.called(*source.ignore)
    return [name for name in rows.extras if name not in ignored]


def also_called(rows: Rows, source: ResultFiles, role: str, headers: Sequence[str]) -> list[str]:
    """Return the columns that would have had the role, but for the one that has it."""
    if role in source.named_columns or not rows.present(role):
        return []
    known, written = set(map(loose_header, headers)), rows.headers
    known |= {spelt for name in known for spelt in (f"test{name}", f"{name}test") if role != "person"}
    return [name for name in open_extras(rows, source) if loose_header(written[name]) in known]


def says_the_same(rows: Rows, one: str, other: str) -> bool:
    """Whether two columns differ in nothing but the names of their values."""
    return rows.determine([one], other) and rows.determine([other], one)


def refuse_rivals(rows: Rows, role: str, column: str, rivals: Sequence[str], what: str) -> None:
    if rivals:
        names = [rows.headers[name] for name in (column, *rivals)]
        likely = next(filter(is_of_test, names), names[0])
        raise Question(
            f"{rows.name}: the columns {some(names)} differ, and each could be {what}. Say which is meant, "
            f"such as `columns = {{ {role} = {quoted(likely)} }}`.",
            ("columns", role),
            f"which of {some(names, 12)} is {what}",
            likely,
        )


def refuse_rival_people(rows: Rows, source: ResultFiles) -> None:
    within = rows.present("dataset")
    rivals = [
        name
        for name in also_called(rows, source, "person", PERSON)
        if not (rows.determine([*within, "person"], name) and rows.determine([*within, name], "person"))
    ]
    refuse_rivals(rows, "person", "person", rivals, "the person")


def rival_names(chosen: str, metric: str, others: Iterable[str]) -> list[str]:
    """Return the headers that could hold a metric's held-out score as well as the chosen one."""

    def could_hold(header: str) -> bool:
        if mentioned := metric_in(header):
            return mentioned == metric
        of_a_split = "score" in words_of(header) and (is_of_test(header) or is_of_validation(header))
        return not metric_in(chosen) and (of_a_split or loose_header(header) == "value")

    return [
        header
        for header in others
        if could_hold(header)
        and not is_no_result(header)
        and "chance" not in words_of(header)
        and (is_of_test(header) or not is_of_test(chosen))
    ]


def refuse_rival_scores(rows: Rows, source: ResultFiles, column: str, metric: str, role: str) -> None:
    others = {rows.headers[name]: name for name in open_extras(rows, source)}
    rivals = [others[header] for header in rival_names(rows.headers[column], metric, others)]
    differing = [name for name in rivals if not rows.frame[name].equals(rows.frame[column])]
    refuse_rivals(rows, role, column, differing, f"the {METRICS[metric].name}")
