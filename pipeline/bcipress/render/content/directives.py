"""Directives: figures, tables and the fixed parts of a report, each a fenced block."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from bcipress.errors import InputError
from bcipress.release.model import Arm
from bcipress.render.benchmark.answer import study_answer
from bcipress.render.benchmark.forest import chosen_forests
from bcipress.render.benchmark.matrix import score_matrix
from bcipress.render.benchmark.ranks import rank_figure
from bcipress.render.content.context import PageContext
from bcipress.render.content.front_matter import Header
from bcipress.render.document.tree import Content, Element, Node, bullets, link, p, quoted
from bcipress.render.report import controls, credits, notes, tables
from bcipress.render.report.answer import short_answer
from bcipress.render.report.choice import Choice
from bcipress.render.report.citing import cite
from bcipress.render.report.confusion import confusion_matrix
from bcipress.render.report.curve import curve_figure
from bcipress.render.report.differences import difference_figure
from bcipress.render.report.figures import score_figures
from bcipress.render.report.published import Published, pick
from bcipress.render.report.score_table import score_table

MOST_RELATED = 6


@dataclass(frozen=True)
class Use:
    """One directive, as the author wrote it."""

    context: PageContext
    line: int
    arguments: list[str]
    choice: Choice
    body: list[Node]

    def results(self) -> list[Published]:
        if not self.arguments:
            raise InputError("name a result after the closing brace.")
        named = (each for name in self.arguments for each in self.context.named(name))
        return [*{each.result.id: each for each in named}.values()]

    def argument(self) -> str:
        if len(self.arguments) != 1:
            raise InputError(f"this takes one name after the closing brace, not {len(self.arguments)}.")
        return self.arguments[0]

    def result(self) -> Published:
        return self.context.result(self.argument())

    def across(self, make: Callable[[list[Published]], Content]) -> Element:
        """Make something of the named results, or else of all that the page shows."""
        named = self.results() if self.arguments else None

        def made(shown: list[Published]) -> Content:
            if not (named or shown):
                raise InputError("the page shows no result. Name one after the closing brace.")
            return make(named or shown)

        return self.context.later(self.line, made)


def _answer(use: Use) -> Content:
    if not (use.body or use.arguments):
        raise InputError("write the answer inside the block, or name a result for the automatic one.")
    said = []
    if use.arguments:
        is_study = use.context.catalog.is_study(use.argument())
        said = [
            p(study_answer(use.context.study(use.argument())) if is_study else short_answer(use.result()))
        ]
    use.context.answer = use.context.answer or quoted([*said, *use.body][0])
    return notes.answer_box([said, use.body])


def _scores(use: Use) -> Content:
    figures = score_figures(use.results(), use.choice)
    use.context.figure = use.context.figure or figures[0]
    return figures


def _differences(use: Use) -> Content:
    figure = difference_figure(use.result(), use.choice)
    use.context.figure = use.context.figure or figure
    return figure


def _pooled(use: Use) -> Content:
    name, _, contrast = use.argument().partition("/")
    choice = replace(use.choice, contrasts=[contrast]) if contrast else use.choice
    chosen = chosen_forests(use.context.study(name), choice)
    use.context.figure = use.context.figure or chosen[0].card_figure(choice)
    return [each.figure(choice) for each in chosen]


def _callout(use: Use) -> Content:
    return notes.callout(*use.context.entry(use.argument(), use.choice.decimals), use.body)


def _confusion(use: Use) -> Content:
    published, entry, _ = use.context.entry(use.argument())
    if not isinstance(entry, Arm):
        raise InputError(f"{entry.id!r} is not an arm, so it has no confusion matrix.")
    return confusion_matrix(published, entry, use.choice)


def _counts(use: Use) -> Content:
    result_id, _, name = use.argument().partition("/")
    published = use.context.result(result_id)
    known = {table.id: table for table in published.result.count_tables}
    chosen = [published.pick(name, known, "count table")] if name else known.values()
    return _some([tables.count_table(published, table) for table in chosen], published, "count table")


def _reference(use: Use) -> Content:
    result_id, _, name = use.argument().partition("/")
    published = use.context.result(result_id)
    known = {reference.id: reference for reference in published.result.references}
    chosen = [published.pick(name, known, "reference figure")] if name else list(known.values())
    published = published.with_decimals(use.choice.decimals, [each.metric for each in chosen])
    return _some([notes.set_apart(published, each) for each in chosen], published, "reference figure")


def _controls(use: Use) -> Content:
    return _some(controls.findings(use.result()), use.result(), "decoder beside a control")


def _seeds(use: Use) -> Content:
    return _some(tables.seed_table(use.result(), use.choice), use.result(), "per-seed means")


def _training(use: Use) -> Content:
    return _some(tables.training_table(use.result(), use.choice), use.result(), "parameter counts or times")


def _not_evaluated(results: list[Published]) -> Content:
    return notes.not_evaluated([each.release for each in results]) or p("No analysis is listed as pending.")


def _credits(use: Use) -> Content:
    level = use.context.level + 1

    def credited(results: list[Published]) -> Content:
        use.context.placed.update(f"credits {each.result.id}" for each in results)
        return credits.credit_section(results, level)

    return use.across(credited)


def _some(content: Content, published: Published, what: str) -> Content:
    if not content:
        raise InputError(f"{published.result.id} has no {what}.")
    return content


def related(context: PageContext, names: Sequence[str] | None) -> Element | None:
    """List the named topic pages, or by default the others, those of the page's own group first."""
    others: dict[str, Header] = {
        topic.address.removeprefix("/topics/").rstrip("/"): topic
        for topic in context.topics
        if topic.address != context.header.address
    }
    if names is None:
        group = context.header.settings.group
        chosen = sorted(others.values(), key=lambda topic: topic.settings.group != group)[:MOST_RELATED]
    else:
        chosen = [pick(name, others, "there is no other topic page") for name in names]
    return bullets((link(topic.address, topic.title) for topic in chosen), kind="related")


def citation(context: PageContext, results: list[Published]) -> Content:
    return cite(
        context.settings, context.header.title or context.settings.title, context.header.address, results
    )


def _cite(use: Use) -> Content:
    if use.arguments:
        raise InputError("{cite} takes no name: it cites this page. To cite a work, write [@key].")
    return use.context.later(use.line, lambda shown: citation(use.context, shown))


class Directive(NamedTuple):
    make: Callable[[Use], Content]
    options: tuple[str, ...] = ()
    has_body: bool = False


_ROWS = ("label", "note", "title")
_ARMS = ("arms", "condition", "metric", "decimals", *_ROWS)
_CONTRASTS = ("contrasts", "metric", "decimals", *_ROWS)
DIRECTIVES = {
    "answer": Directive(_answer, has_body=True),
    "measured-on": Directive(lambda use: use.across(credits.measured_on)),
    "design": Directive(lambda use: notes.design(use.result())),
    "scores": Directive(_scores, (*_ARMS, "line", "shuffles")),
    "differences": Directive(_differences, _CONTRASTS),
    "curve": Directive(lambda use: curve_figure(use.result(), use.choice), (*_ARMS, "line")),
    "overview": Directive(lambda use: score_matrix(use.results(), use.choice), _ARMS),
    "pooled": Directive(_pooled, ("metric", "decimals", *_ROWS)),
    "ranks": Directive(lambda use: rank_figure(use.context.study(use.argument()), use.choice), _ROWS),
    "confusion": Directive(_confusion, ("label", "title", "decimals")),
    "callout": Directive(_callout, ("decimals",), has_body=True),
    "table": Directive(
        lambda use: score_table(use.results(), use.choice), (*_ARMS, "metrics", "columns", "shuffles")
    ),
    "changes": Directive(lambda use: tables.change_table(use.result(), use.choice), _CONTRASTS),
    "seeds": Directive(_seeds, _ARMS),
    "training": Directive(_training, ("arms", "condition", *_ROWS)),
    "counts": Directive(_counts),
    "reference": Directive(_reference, ("decimals",)),
    "controls": Directive(_controls),
    "method": Directive(lambda use: notes.method(use.result())),
    "limits": Directive(lambda use: use.across(notes.limits)),
    "audit": Directive(lambda use: use.across(notes.audit)),
    "not-evaluated": Directive(lambda use: use.across(_not_evaluated)),
    "not-published": Directive(
        lambda use: use.across(lambda shown: notes.not_published([each.release for each in shown]))
    ),
    "credits": Directive(_credits),
    "related": Directive(
        lambda use: related(use.context, use.arguments or use.context.header.settings.related)
    ),
    "cite": Directive(_cite),
}
