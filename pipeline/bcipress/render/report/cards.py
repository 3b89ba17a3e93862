"""A question with its short answer and a small figure, for the pages that list others."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from bcipress.errors import some
from bcipress.prose import capital
from bcipress.render.document.tree import Element, Node, Widget, el, heading, link, nodes, p, text_of
from bcipress.render.report import captions, cautions, sentences, wording
from bcipress.render.report.answer import short_answer
from bcipress.render.report.choice import Choice
from bcipress.render.report.figures import Figure, score_figures
from bcipress.render.report.published import RANDOM_WEIGHTS, Published, is_random

SUPERSEDED = captions.SUPERSEDED
MOST_ROWS = 5
MOST_METHODS = 4


@dataclass(frozen=True)
class Card:
    address: str
    question: str
    answer: str
    tags: list[str]
    figure: Figure | None
    marked_up: Sequence[Node] = ()
    """An author's answer with its markup, such as superscripts."""
    about: str = ""
    """The date, the datasets and the methods."""
    headline: str = ""
    """The main arm's score, where the page has one result."""
    cautions: Sequence[str] = ()

    @property
    def details(self) -> list[str]:
        """What a list or a search hit says, in place of the answer."""
        return [*filter(None, [self.about, self.headline]), *self.cautions]

    def marked(self, superseded: object) -> Self:
        return replace(self, tags=[SUPERSEDED, *self.tags]) if superseded else self


@dataclass(frozen=True)
class Cards(Widget):
    template = "cards"

    items: Sequence[Card]
    figures: bool = True

    def plain(self) -> list[Node]:
        return nodes(
            [
                heading(3, link(card.address, card.question)),
                [p(el("em", text)) for text in (card.about, " · ".join(card.tags)) if text],
                [p(text) for text in (card.marked_up or card.answer, *card.cautions)],
                card.figure if self.figures else None,
            ]
            for card in self.items
        )


def narrow_notice(cards: Iterable[Card]) -> Element | None:
    marked = any(captions.NARROW in card.tags for card in cards)
    return cautions.notice(*cautions.NARROW_IN_LIST) if marked else None


def tags(results: Sequence[Published]) -> list[str]:
    said = [SUPERSEDED] * any(each.superseded_by for each in results)
    said += dict.fromkeys(wording.origin_tag(each.release) for each in results)
    untrained = any(is_random(arm) for each in results for arm in each.result.arms)
    narrow = any(each.is_too_narrow for each in results)
    return said + [capital(RANDOM_WEIGHTS)] * untrained + [captions.NARROW] * narrow


def small(figure: Figure) -> Figure:
    rows = [row for row in figure.rows if row.mark != "cross"]
    cut = captions.FIRST_ROWS.format(shown=MOST_ROWS, total=len(rows)) * (len(rows) > MOST_ROWS)
    return replace(
        figure,
        title=wording.spaced(figure.title, cut),
        legend=figure.brief_legend,
        source=[],
        rows=rows[:MOST_ROWS],
    )


def card_of(
    address: str, question: str, answer: str, results: Sequence[Published], figure: Figure | None
) -> Card:
    return Card(
        address,
        question,
        answer,
        tags(results),
        figure and small(figure),
        about=_about(results) if results else "",
        headline=_headline(results[0]) if len(results) == 1 else "",
        cautions=[*map(str, cautions.about_design(results))],
    )


def result_card(published: Published) -> Card:
    arms, condition = published.result.arms, published.main_arm.condition
    first = [condition] if condition and len({arm.id for arm in arms}) > 1 else []
    figure = score_figures([published], Choice(conditions=first))[0]
    answer = text_of(short_answer(published))
    return card_of(published.address, published.heading, answer, [published], figure)


def _about(results: Sequence[Published]) -> str:
    datasets = dict.fromkeys(each.dataset.short_name or each.dataset.name for each in results)
    methods = dict.fromkeys(
        name
        for each in results
        for arm in each.result.arms
        if arm.role == "decoder"
        for name in [each.release.methods[key].name for key in arm.methods] or [arm.label]
    )
    date = max(each.release.generated_at for each in results).isoformat()
    return " · ".join(filter(None, [date, some(datasets, MOST_METHODS), some(methods, MOST_METHODS)]))


def _headline(published: Published) -> str:
    arm, metric = published.main_arm, published.result.metrics[0]
    shown = published.format(metric)
    details = [*wording.baselines(published, arm, metric), published.people]
    return sentences.HEADLINE.format(
        arm=published.name(arm),
        value=shown.value(arm.estimates[metric].mean),
        measure=published.measure(metric),
        held_out=published.held_out([arm]),
        details="; ".join(details),
    )
