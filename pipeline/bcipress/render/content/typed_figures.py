"""Percentages that an author typed by hand, which go stale when a release changes."""

import re
from collections.abc import Iterable, Iterator

from bcipress.render.report.published import Published

_NUMBER = r"\d+(?:[.,]\d+)?"
_UNIT = r"\s?(?P<unit>[%％]|per ?cent\b(?!age)|pp\b(?!\. ?\d)|percentage[ -]points?\b)"
_TYPED = re.compile(
    rf"(?<![\w.,])(?P<first>[-−+]?{_NUMBER})(?:(?:\s?[–—]\s?|-|\sto\s)(?P<second>[-−+]?{_NUMBER}))?{_UNIT}",
    re.ASCII,
)
_ABOUT_INTERVALS = re.compile(r"(?i:interval|confiden|bootstrap|cover|bound)|\bCIs?\b")


def stale_figures(prose: Iterable[tuple[int, str]], results: list[Published]) -> Iterator[tuple[int, str]]:
    """Yield a line and a warning for each percentage or pp that is no figure of these results."""
    for line, text in prose:
        if not any(mark in text for mark in ("%", "％", "pp", "cent")):
            continue
        text = re.sub(r"[\xa0\u2009\u202f]", " ", text)
        for typed in _TYPED.finditer(text):
            is_difference = typed["unit"] == "pp" or "point" in typed["unit"]
            near = text[max(0, typed.start() - 40) : typed.end() + 40]
            if typed["first"] == "95" and not is_difference and _ABOUT_INTERVALS.search(near):
                continue
            known = [figure for each in results for figure in _figures(each, is_difference)]
            if not all(_matches(number, known) for number in (typed["first"], typed["second"]) if number):
                role = "change" if is_difference else "score"
                yield (
                    line + text.count("\n", 0, typed.start()),
                    f"{' '.join(typed[0].split())} matches no figure of this page's results. Take it from "
                    f"the release with {{{role}}}, or mark it with {{outside}}`{typed[0]}`.",
                )


def _matches(typed: str, figures: list[float]) -> bool:
    digits = typed.replace("−", "-").replace(",", ".")
    half_step = 10 ** -len(digits.partition(".")[2]) / 2 + 1e-9
    # "1.6 pp lower" leaves the sign to the sentence.
    signed = digits[0] in "+-"
    return any(
        abs(100 * (figure if signed else abs(figure)) - float(digits)) <= half_step for figure in figures
    )


def _figures(published: Published, differences: bool) -> Iterator[float]:
    result = published.result
    if differences:
        for contrast in (each for listed in result.paired_contrasts.values() for each in listed):
            yield from (contrast.mean_change, *(contrast.interval_95 or ()))
        return
    yield from result.chance.values()
    yield from (reference.chance for reference in result.references if reference.chance is not None)
    for estimate in (*(each for arm in result.arms for each in arm.estimates.values()), *result.references):
        yield from (estimate.mean, *(estimate.interval_95 or ()))
        yield from (seed.mean for seed in estimate.per_seed_means or ())
        if shuffles := estimate.shuffles:
            yield from (shuffles.shuffled_mean, shuffles.lowest_replicate, shuffles.highest_replicate)
