"""What a reader must be told wherever a result's figures appear. A page says each thing once."""

from collections.abc import Sequence
from typing import NamedTuple

from bcipress.prose import capital, full_stop, sentence, series
from bcipress.render.document.tree import Content, Element, el, p
from bcipress.render.report import captions, wording
from bcipress.render.report.published import RANDOM_WEIGHTS, Published, is_random
from bcipress.render.report.wording import spaced


class Caution(NamedTuple):
    head: str
    text: str

    def __str__(self) -> str:
        return f"{full_stop(self.head)} {self.text}"


NARROW_IN_LIST = Caution(captions.NARROW, spaced(captions.IN_MARKED_RESULTS, captions.TOO_NARROW))


def notice(head: str, *content: Content, kind: str = "") -> Element:
    return p(el("strong", full_stop(head)), " ", *content, kind=f"notice {kind}".strip())


def holds_for(some: Sequence[Published], results: Sequence[Published]) -> str:
    titles = series(f"“{each.result.title}”" for each in some)
    return captions.HOLDS_FOR.format(titles=titles) * (len(some) < len(results))


def about_design(results: Sequence[Published]) -> list[Caution]:
    """Say where training saw the test data, or their noise."""
    said = []
    if leaky := [each for each in results if each.result.design.leakage_allowed]:
        said.append(Caution(captions.LEAKY, spaced(captions.WHY_LEAKY, holds_for(leaky, results))))
    users: dict[str, dict[str, None]] = {}
    for arm in (arm for each in results for arm in each.result.arms):
        if arm.test_data_used:
            users.setdefault(arm.test_data_used, {})[f"“{arm.label}”"] = None
    return said + [
        Caution(captions.TEST_DATA, f"{series(labels)}: {sentence(text)}") for text, labels in users.items()
    ]


def about_weights(results: Sequence[Published]) -> list[Caution]:
    labels = {f"“{arm.label}”": None for each in results for arm in each.result.arms if is_random(arm)}
    text = captions.RANDOM[len(labels) == 1]
    return [Caution(capital(RANDOM_WEIGHTS), text.format(arms=series(labels)))] if labels else []


def about_corrections(results: Sequence[Published]) -> str:
    replaced = [each for each in results if each.superseded_by]
    newer = dict.fromkeys(found.result for each in replaced for found in each.superseded_by)
    return (
        spaced(captions.SUPERSEDED_BY.format(newer=series(newer)), holds_for(replaced, results))
        if newer
        else ""
    )


def about_intervals(results: Sequence[Published], narrow: bool) -> str:
    """Name the kinds of interval that are too narrow, or the others."""
    having = [each for each in results if each.has_intervals]
    if not (some := [each for each in having if each.is_too_narrow == narrow]):
        return ""
    kinds = captions.INTERVALS_ARE.format(kinds=series(dict.fromkeys(map(wording.interval_kind, some))))
    return spaced(kinds, captions.TOO_NARROW * narrow, holds_for(some, having))


def about_accuracy(results: Sequence[Published]) -> list[str]:
    """A sentence may quote an accuracy with no figure beside it to give the baseline."""
    said = [(each, wording.majority(each, each.result.arms, each.result.metrics)) for each in results]
    return [
        captions.IN_RESULT.format(title=each.result.title, text=text) if len(results) > 1 else text
        for each, text in said
        if text and not each.on_own_page
    ]
