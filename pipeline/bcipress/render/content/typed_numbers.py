"""Finding, in an author's own words, the numbers that read as scores, changes or counts."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Literal, NamedTuple

from bcipress.release.metrics import METRICS

Unit = Literal["percent", "points", "decimal", "people", "trials"]
# Stands for code or a role.
OPAQUE = "\ufffc"

_NUMBER = re.compile(
    r"(?:(?<![\w%.,])[-−+]|(?<![\w.])(?<!\d,))(?>\d+(?:,\d+)*(?:\.\d+)?|\.\d+)(?!\.\d)", re.ASCII
)
_DIGIT = re.compile("[0-9]")
_PERCENT = re.compile(r"\s?(?:[%％]|per ?cent\b(?!age))")
_POINTS = re.compile(r"\s?(?:pp\b(?!\. ?\d)|percentage[ -]points?\b|(?<=\.\d )points\b)", re.ASCII)
_COUNTED = re.compile(r"[ \n](?:(?:held-out|healthy|labell?ed|scored) )?(\w+)")
_NOT_A_TOTAL = re.compile(r"\s+(?:each|per|an?|(?:of|for|from|in) (?:each|every))\b")
_RANGE = re.compile(r"\s?[–—]\s?|-|\sto\s")
_PAIR = re.compile(rf"{_RANGE.pattern}|\sand\s|[,;]\s")
_OPENS_BOUNDS = re.compile(r"\s[(\[](?:95% [A-Za-z ]+[,:]? )?")
_SENTENCE_END = re.compile(r"[.!?]\s")
_ABOUT_INTERVALS = re.compile(r"(?i:interval|confiden|bootstrap|cover|bound)|\bCIs?\b")
_ABOUT_SCORES = re.compile(r"(?i)\b(?:scor|reach|achiev|chance)")
_MEASURED = re.compile(r"[ -]?(?:[mµμu]?[sV]|k?Hz|[cm]?m|min\w*|sec\w*|h|hours?|dB|[KMG]i?B)\b|\s?[×°]|\w")
_A_SETTING = re.compile(
    r"(?i)(?:\b(?:[a-z]|rho|\w*alpha|lambda|rate|dropout|decay|threshold|shrinkage|version|section|figure"
    r"|table|python|probability|correlation|p-value)|[α-ω]|[$€£§]|[:/]\S*/)\s?(?:of|is|was|[=<>≤≥≈:])?\s?$"
)
_OTHER_NAMES = {
    "accuracy": ("balanced_accuracy", "accuracy", "top3_accuracy"),
    "auc": ("auroc",),
    "f1": ("macro_f1",),
    "kappa": ("cohen_kappa",),
    "mae": ("mae", "equal_axis_mae"),
    "error": ("mae", "equal_axis_mae"),
}
_NAMES = {metric.name.lower(): (name,) for name, metric in METRICS.items()} | _OTHER_NAMES
_METRIC = re.compile(
    rf"(?i)\b(?:{'|'.join(map(re.escape, sorted(_NAMES, key=len, reverse=True)))})\b(?! bar)"
)
_LEADS_TO = re.compile(r"\s*(?:of|is|was|[=:])?\s*")


class Prose(NamedTuple):
    line: int
    text: str
    column: str = ""
    """The head of a table cell's column."""
    row: str = ""


class Typed(NamedTuple):
    digits: str
    unit: Unit | None
    """None where it reads as no result."""
    start: int
    end: int
    sentence: str
    metrics: tuple[str, ...]
    """Those that the words just before it, or its column, name."""

    @property
    def _exact(self) -> Decimal:
        is_grouped = self.unit in ("people", "trials") or "." in self.digits or self.digits.count(",") > 1
        exact = Decimal(self.digits.replace("−", "-").replace(",", "" if is_grouped else "."))
        return exact.scaleb(-2) if self.unit in ("percent", "points") else exact

    @property
    def value(self) -> float:
        """On the release's scale."""
        return float(self._exact)

    def matches(self, figure: float, *, signed: bool = False) -> bool:
        """Whether the figure rounds to what was typed. "1.6 pp lower" leaves the sign to the sentence."""
        figure = figure if signed or self.digits[0] in "+-−" else abs(figure)
        return abs(figure - self.value) <= 10.0 ** int(self._exact.as_tuple().exponent) / 2 + 1e-11


def metrics_named(text: str) -> tuple[str, ...]:
    return tuple(name for found in _METRIC.findall(text) for name in _NAMES[found.lower()])


def typed_in(prose: Prose, nouns: Mapping[str, Unit]) -> list[Typed]:
    """Return every number. `nouns` are the words for what a result counts."""
    if not _DIGIT.search(prose.text):
        return []
    text = re.sub(r"[\xa0\u2009\u202f]", " ", prose.text)
    found = [_read(number, prose, nouns) for number in _NUMBER.finditer(text)]
    for at, first, second in neighbours(text, found):
        if second.unit in ("percent", "points") and is_range(text, first, second):
            found[at] = first._replace(unit=second.unit) if first.unit in (None, "decimal") else first
        elif first.unit == "decimal" and _MEASURED.match(text, second.end):
            found[at] = first._replace(unit=None)
        elif not (first.unit or second.unit or _MEASURED.match(text, second.end)):
            # In "8.0 pp (3.5 to 12.5)", the bounds have the unit of the figure before them.
            before = [
                each
                for each in found[:at]
                if each.unit and _OPENS_BOUNDS.fullmatch(text, each.end, first.start)
            ]
            if before and before[0].unit in ("percent", "points") and text.startswith((")", "]"), second.end):
                found[at : at + 2] = (each._replace(unit=before[0].unit) for each in (first, second))
    return found


def neighbours(text: str, found: list[Typed]) -> Iterator[tuple[int, Typed, Typed]]:
    """Yield the numbers that could be the two ends of a range, with the first one's place."""
    for at in range(len(found) - 1):
        if _PAIR.fullmatch(text, found[at].end, found[at + 1].start):
            yield at, found[at], found[at + 1]


def is_range(text: str, first: Typed, second: Typed) -> bool:
    return bool(_RANGE.fullmatch(text, first.end, second.start))


def _read(number: re.Match[str], prose: Prose, nouns: Mapping[str, Unit]) -> Typed:
    text, digits, (start, end) = number.string, number[0], number.span()
    before = _SENTENCE_END.split(text[:start])[-1]
    sentence = f"{prose.column} {prose.row} {before}{_SENTENCE_END.split(text[start:])[0]}"
    named = [name for name in _METRIC.finditer(before) if _LEADS_TO.fullmatch(before, name.end())]
    metrics = metrics_named(named[0][0] if named else prose.column)
    is_whole = bool(re.fullmatch(r"\d+|\d{1,3}(?:,\d{3})+", digits))
    # In a cell that holds figures alone, the heads say what they are.
    heads = "" if re.search(r"[^\W\d]", re.sub(r"\b(?:to|CI)\b", "", text)) else f"{prose.column} {prose.row}"
    counted = _COUNTED.match(text, end)
    unit: Unit | None = None
    if sign := _PERCENT.match(text, end):
        is_level = digits == "95" and _ABOUT_INTERVALS.search(text[max(0, start - 40) : end + 40])
        unit, end = None if is_level else "percent", sign.end()
    elif sign := _POINTS.match(text, end):
        unit, end = "points", sign.end()
    elif is_whole and counted and counted[1].lower() in nouns:
        unit, end = (
            None if _NOT_A_TOTAL.match(text, counted.end()) else nouns[counted[1].lower()],
            counted.end(),
        )
    elif heads and (marked := re.search(r"(?<!95)(?<!95 )%|\bpp\b", prose.column)):
        unit = "percent" if marked[0] == "%" else "points"
    elif is_whole and heads:
        unit = nouns.get(prose.column.strip().lower()) or nouns.get(prose.row.strip().lower())
    elif not (_MEASURED.match(text, end) or _A_SETTING.search(before or (heads and prose.column))):
        fraction = re.fullmatch(r"[-−+]?(\d*)\.(\d+)", digits)
        about_scores = _METRIC.search(sentence) or _ABOUT_SCORES.search(sentence)
        # A page prints a score with three decimals. With fewer, the words around it must say what it is.
        if fraction and (metrics or (fraction[1] in ("", "0") and (about_scores or len(fraction[2]) == 3))):
            is_percent = (
                metrics and METRICS[metrics[0]].shown_as == "percent" and fraction[1] not in ("", "0", "1")
            )
            unit = "percent" if is_percent else "decimal"
    return Typed(digits, unit, start, end, sentence, metrics)
