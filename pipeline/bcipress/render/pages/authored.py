"""A page written in Markdown, with the notices and credits that no author should have to remember."""

from dataclasses import dataclass

from bcipress.errors import raise_any
from bcipress.render.content import directives
from bcipress.render.content.draft import Draft
from bcipress.render.content.front_matter import Header
from bcipress.render.content.parsing import Parser
from bcipress.render.content.typed_figures import stale_figures
from bcipress.render.document.tree import Page, nodes, section
from bcipress.render.report import credits
from bcipress.render.report.cards import Card, small, tags
from bcipress.render.report.published import pick
from bcipress.render.sources import Source


@dataclass(frozen=True)
class Story:
    """What the rest of the build needs to know of an author's page."""

    header: Header
    card: Card
    results: list[str]
    links: list[tuple[str, str]]
    warnings: list[str]


def authored_page(source: Source, draft: Draft) -> tuple[Page, Story]:
    header, front = draft.header, draft.header.settings
    group = None
    if front.group:
        with draft.at(header.lines["group"]):
            groups = {each.id: each.title for each in draft.settings.groups}
            group = pick(front.group, groups, "site.toml has no [[groups]] entry with the id")
    for reference, decimals in front.decimals.items():
        with draft.at(header.lines["decimals"]):
            result_id, _, metric = reference.partition(":")
            published = draft.adjusted.get(result_id) or draft.catalog.result(result_id)
            draft.adjusted[result_id] = published.with_decimals(decimals, [published.metric(metric)])
    parser = Parser(draft)
    text = "\n".join(source.text.split("\n")[header.length :])
    body = nodes(parser.parse(text, header.length + 1), parser.footnotes())
    draft.finish()
    results = list(draft.results.values())
    for name in sorted(draft.adjusted.keys() - draft.results.keys()):
        draft.problems.append((header.lines["decimals"], f"decimals: the page does not show {name}."))
    uncredited = [each for each in results if f"credits {each.result.id}" not in draft.placed]
    closing = section("Credits", "credits", credits.credit_section(uncredited, 3))
    if "related" not in draft.placed and (header.is_topic or front.related):
        with draft.at(header.lines.get("related", 1)):
            closing += section("Related questions", "related", directives.related(draft, front.related))
    if "cite" not in draft.placed and results and header.address != "/":
        closing += section("Cite this page", "cite", directives.citation(draft, results))
    raise_any(draft.located(draft.problems))

    draft.prose += [(header.lines.get("title", header.length), header.title)]
    draft.prose += [(header.lines.get("description", 1), front.description or "")]
    warnings = draft.located([*draft.warnings, *stale_figures(draft.prose, results)])
    opening = nodes(
        None if "measured-on" in draft.placed else credits.measured_on(results), credits.notices(results)
    )
    page = Page(
        header.address, header.title, opening + body + closing, front.description, group, tags=tags(results)
    )
    answer = (
        draft.answer
        or front.description
        or (draft.catalog.summary(results[0].result.id).card.answer if len(results) == 1 else "")
    )
    card = Card(header.address, header.title, answer, tags(results), draft.figure and small(draft.figure))
    return page, Story(header, card, list(draft.results), draft.links, warnings)
