"""A page written in Markdown, with the notices and credits that no author should have to remember."""

from dataclasses import dataclass, replace

from bcipress.errors import raise_any
from bcipress.render.content import directives, slips
from bcipress.render.content.context import PageContext
from bcipress.render.content.front_matter import Header
from bcipress.render.content.parsing import Parser
from bcipress.render.content.typed_figures import stale_figures
from bcipress.render.content.typed_numbers import Prose
from bcipress.render.document.tree import Node, Page, joined, link, nodes, p, section, text_of
from bcipress.render.inputs import InputFile
from bcipress.render.report import citing, credits
from bcipress.render.report.cards import SUPERSEDED, Card, card_of
from bcipress.render.report.published import Published, pick

QUOTES_SUPERSEDED = "Quotes superseded figures"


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
    for key, words in (("title", header.title), ("description", front.description or "")):
        with context.at(line := header.lines.get(key, header.length)):
            context.warn_all(line, slips.in_plain_text(words, key))
        context.prose.append(Prose(line, words))
    text = "\n".join(source.text.split("\n")[header.length :])
    body = Parser(context).page(text, header.length + 1)
    context.finish()
    results = list(context.results.values())
    for name in sorted(context.adjusted.keys() - context.results.keys()):
        context.problems.append((header.lines["decimals"], f"decimals: the page does not show {name}."))
    closing = _closing(context, results)
    raise_any(context.located(context.problems))

    warnings = context.located([*context.warnings, *stale_figures(context.prose, results)])
    opening = nodes(
        None if "measured-on" in context.placed else credits.measured_on(results), credits.notices(results)
    )
    card = _card(context, results)
    cited = results if SUPERSEDED in card.tags else [replace(each, superseded_by=()) for each in results]
    page = Page(
        header.address,
        header.title,
        opening + body + closing,
        front.description,
        group,
        tags=card.tags,
        keywords=front.keywords,
        details=card.details,
        meta=citing.citation_tags(context.settings, header.title, header.address, cited),
    )
    return page, AuthoredPage(header, card, list(context.results), context.links, warnings)


def _closing(context: PageContext, results: list[Published]) -> list[Node]:
    header, related = context.header, context.header.settings.related
    uncredited = [each for each in results if f"credits {each.result.id}" not in context.placed]
    if header.address == "/":
        pages = joined("; ", (link(f"{each.address}#limits", each.result.title) for each in uncredited))
        closing = nodes(pages and p("Limits and credits: ", pages, ".", kind="aside"))
    else:
        closing = section("Credits", "credits", credits.credit_section(uncredited, 3))
    if "related" not in context.placed and (header.is_topic or related):
        with context.at(header.lines.get("related", 1)):
            closing += section("Related questions", "related", directives.related(context, related))
    if "cite" not in context.placed and results and header.address != "/":
        closing += section("Cite this page", "cite", directives.citation(context, results))
    return closing


def _card(context: PageContext, results: list[Published]) -> Card:
    header = context.header
    # A page that only quotes an old figure, or shows its correction too, is not itself superseded.
    is_outdated = any(
        each.superseded_by and not any(newer.result in context.results for newer in each.superseded_by)
        for each in results
        if context.featured & {each.result.id, each.release.release_id}
    )
    # An erratum must not be summed up by the finding that it corrects.
    has_own_finding = len(results) == 1 and (is_outdated or not results[0].superseded_by)
    answer = (
        text_of(context.answer)
        or header.settings.description
        or (context.catalog.summary(results[0].result.id).card.answer if has_own_finding else "")
    )
    card = card_of(header.address, header.title, answer, results, context.figure)
    tags = [QUOTES_SUPERSEDED if tag == SUPERSEDED and not is_outdated else tag for tag in card.tags]
    return replace(card, tags=tags, marked_up=context.answer)
