"""A page written in Markdown, with the notices and credits that no author should have to remember."""

from dataclasses import dataclass

from bcipress.errors import raise_any
from bcipress.render.content import directives
from bcipress.render.content.context import PageContext
from bcipress.render.content.front_matter import Header
from bcipress.render.content.parsing import Parser
from bcipress.render.content.typed_figures import stale_figures
from bcipress.render.document.tree import Page, nodes, section
from bcipress.render.inputs import InputFile
from bcipress.render.report import credits
from bcipress.render.report.cards import Card, small, tags
from bcipress.render.report.published import pick


@dataclass(frozen=True)
class AuthoredPage:
    """What the rest of the build needs to know of an author's page."""

    header: Header
    card: Card
    results: list[str]
    links: list[tuple[str, str]]
    warnings: list[str]


def authored_page(source: InputFile, context: PageContext) -> tuple[Page, AuthoredPage]:
    header, front = context.header, context.header.settings
    group = None
    if front.group:
        with context.at(header.lines["group"]):
            groups = {each.id: each.title for each in context.settings.groups}
            group = pick(front.group, groups, "site.toml has no [[groups]] entry with the id")
    for reference, decimals in front.decimals.items():
        with context.at(header.lines["decimals"]):
            result_id, _, metric = reference.partition(":")
            published = context.adjusted.get(result_id) or context.catalog.result(result_id)
            context.adjusted[result_id] = published.with_decimals(decimals, [published.metric(metric)])
    parser = Parser(context)
    text = "\n".join(source.text.split("\n")[header.length :])
    body = nodes(parser.parse(text, header.length + 1), parser.footnotes())
    context.finish()
    results = list(context.results.values())
    for name in sorted(context.adjusted.keys() - context.results.keys()):
        context.problems.append((header.lines["decimals"], f"decimals: the page does not show {name}."))
    uncredited = [each for each in results if f"credits {each.result.id}" not in context.placed]
    closing = section("Credits", "credits", credits.credit_section(uncredited, 3))
    if "related" not in context.placed and (header.is_topic or front.related):
        with context.at(header.lines.get("related", 1)):
            closing += section("Related questions", "related", directives.related(context, front.related))
    if "cite" not in context.placed and results and header.address != "/":
        closing += section("Cite this page", "cite", directives.citation(context, results))
    raise_any(context.located(context.problems))

    context.prose += [(header.lines.get("title", header.length), header.title)]
    context.prose += [(header.lines.get("description", 1), front.description or "")]
    warnings = context.located([*context.warnings, *stale_figures(context.prose, results)])
    opening = nodes(
        None if "measured-on" in context.placed else credits.measured_on(results), credits.notices(results)
    )
    page = Page(
        header.address,
        header.title,
        opening + body + closing,
        front.description,
        group,
        tags=tags(results),
        keywords=front.keywords,
    )
    answer = (
        context.answer
        or front.description
        or (context.catalog.summary(results[0].result.id).card.answer if len(results) == 1 else "")
    )
    card = Card(header.address, header.title, answer, tags(results), context.figure and small(context.figure))
    return page, AuthoredPage(header, card, list(context.results), context.links, warnings)
