"""A question with its short answer and a small figure, for the pages that list others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from bcipress.prose import capital
from bcipress.render.document.tree import Node, Widget, el, heading, link, nodes, p, text_of
from bcipress.render.report import wording
from bcipress.render.report.choice import Choice
from bcipress.render.report.claims import short_answer
from bcipress.render.report.figures import CROSS, Figure, score_figures
from bcipress.render.report.published import RANDOM_WEIGHTS, Published, is_random

MOST_ROWS = 5
SUPERSEDED = "Superseded"


@dataclass(frozen=True)
class Card:
    address: str
    question: str
    answer: str
    tags: list[str]
    figure: Figure | None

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
                p(el("em", " · ".join(card.tags))) if card.tags else None,
                p(card.answer),
                card.figure if self.figures else None,
            ]
            for card in self.items
        )


def tags(results: Sequence[Published]) -> list[str]:
    said = [SUPERSEDED] * any(each.superseded_by for each in results)
    said += dict.fromkeys(wording.origin_tag(each.release) for each in results)
    untrained = any(is_random(arm) for each in results for arm in each.result.arms)
    return said + [capital(RANDOM_WEIGHTS)] * untrained


def small(figure: Figure) -> Figure:
    rows = [row for row in figure.rows if row.mark != "cross"]
    cut = f" The first {MOST_ROWS} of {len(rows)} rows." * (len(rows) > MOST_ROWS)
    legend = figure.legend.replace(f" {CROSS}", "")
    return replace(figure, title=figure.title + cut, legend=legend, rows=rows[:MOST_ROWS])


def result_card(published: Published) -> Card:
    arms = published.result.arms
    first = [arms[0].condition] if arms[0].condition and len({arm.id for arm in arms}) > 1 else []
    figure = score_figures([published], Choice(conditions=first))[0]
    answer = text_of(short_answer(published))
    return Card(published.address, published.result.question, answer, tags([published]), small(figure))
