"""An arm's confusion matrix, as a shaded table."""

from dataclasses import dataclass

from bcipress.errors import InputError
from bcipress.prose import full_stop
from bcipress.release.model import Arm
from bcipress.release.numbers import Format
from bcipress.render.document.markdown import Grid
from bcipress.render.document.tree import Node, Widget, el, p
from bcipress.render.report import captions
from bcipress.render.report.choice import DEFAULTS, Choice
from bcipress.render.report.credits import source_line
from bcipress.render.report.published import Published


@dataclass(frozen=True)
class Matrix(Widget):
    template = "matrix"

    title: str
    legend: str
    source: list[Node]
    classes: list[str]
    rows: list[list[tuple[float, str]]]
    """A row a true class. Each share comes with its text."""

    def plain(self) -> list[Node]:
        rows = [[name, *(text for _, text in row)] for name, row in zip(self.classes, self.rows, strict=True)]
        head = ["True class", *(f"Predicted {name}" for name in self.classes)]
        return [p(el("strong", self.title), f" {self.legend} ", self.source), Grid([head, *rows])]


def confusion_matrix(published: Published, arm: Arm, choice: Choice = DEFAULTS) -> Matrix:
    if not arm.confusion:
        raise InputError(
            f"{published.result.id}/{arm.key} has no confusion matrix. "
            "One is published for predicted classes, from five people up."
        )
    choice.require_rows([arm.id, arm.key])
    shown = Format("accuracy", choice.decimals)
    name = published.name(arm, choice.labels.get(arm.key) or choice.labels.get(arm.id))
    legend = captions.CONFUSION_LEGEND[published.is_mean]
    return Matrix(
        full_stop(choice.title or captions.CONFUSION.format(arm=name)),
        legend.format(people=published.people, unit=published.result.cohort.unit),
        source_line([published]),
        arm.confusion.classes,
        [[(share, shown.value(share)) for share in row] for row in arm.confusion.rows],
    )
