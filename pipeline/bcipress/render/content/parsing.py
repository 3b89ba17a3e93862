"""An author's Markdown as a tree, with its roles and directives filled in from the releases."""

import re
from functools import cache
from itertools import takewhile
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.myst_role import myst_role_plugin

from bcipress.errors import InputError
from bcipress.render.content import slips
from bcipress.render.content.citations import citation_plugin
from bcipress.render.content.colouring import code_block
from bcipress.render.content.context import PageContext
from bcipress.render.content.directives import DIRECTIVES, Use
from bcipress.render.content.inline import InlineReader
from bcipress.render.content.mathematics import mathematics_plugin
from bcipress.render.content.options import OPTION, read_options
from bcipress.render.content.typed_numbers import Prose
from bcipress.render.document.tree import HEADINGS, Content, Element, Node, el, nodes, p, section, slug
from bcipress.render.report.published import UnknownName, pick

_DIRECTIVE = re.compile(r"\{([\w-]+)\}(.*)")
_ANCHOR = re.compile(r"\s*\{#([^\s{}]+)\}$")


@cache
def _markdown() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"store_labels": True, "inline_definitions": True}).enable(
        ["table", "strikethrough"]
    )
    parser.use(myst_role_plugin).use(mathematics_plugin).use(citation_plugin)
    return parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)


class Parser:
    def __init__(self, context: PageContext) -> None:
        self.context, self._inline = context, InlineReader(context)
        self._shared: dict[str, Any] = {}
        self._definitions: list[tuple[int, Token]] = []

    def page(self, text: str, first: int) -> list[Node]:
        """Parse a page's body, and end it with its footnotes and references."""
        body = self.parse(text, first)
        self._inline.formulas.finish()
        self.context.warn_all(0, slips.in_link_definitions(self._definitions, self._inline.link_labels))
        footnotes, references = self._inline.footnotes.listed(), self._inline.citations.listed()
        # An author may end with a heading of their own for the list, as in Pandoc.
        if references and body and isinstance(last := body[-1], Element) and last.tag in HEADINGS:
            return nodes(body[:-1], footnotes, last, references)
        return nodes(body, footnotes, section("References", "references", references))

    def parse(self, text: str, first: int) -> list[Node]:
        """Parse Markdown that starts on line `first` of the file."""
        open_: list[Element] = [Element("")]
        line, lines = first, text.split("\n")
        heads, row = list[str](), list[str]()
        for token in _markdown().parse(text, self._shared):
            line = first + token.map[0] if token.map else line
            if token.type == "tr_open":
                row = []
                if open_[-1].tag == "thead":
                    heads = row
                else:
                    self.context.warn_all(line, slips.in_table_row(lines[line - first], len(heads)))
            if token.nesting == 1:
                open_.append(self._open(token, open_[-1], line))
            elif token.nesting == -1:
                open_.pop()
            elif token.type == "inline":
                parent = open_[-1]
                if parent.tag in HEADINGS:
                    _anchor(token.children or [], parent)
                typed = self._inline.read(token, line, parent)
                named_by = [heads[len(row)], *row[:1]] if parent.tag == "td" else []
                self.context.prose.append(Prose(line, typed, *named_by))
                if parent.tag in ("th", "td"):
                    row.append(typed)
            else:
                with self.context.at(line):
                    open_[-1].children += nodes(self._leaf(token, line))
        return open_[0].children

    def _open(self, token: Token, parent: Element, line: int) -> Element:
        element = Element(
            "" if token.hidden else token.tag, [], {name: str(value) for name, value in token.attrs.items()}
        )
        if token.type == "footnote_reference_open":
            self._inline.footnotes.define(token.meta["label"], element, line)
            return element
        if token.tag in HEADINGS:
            # The title is the page's one first-level heading.
            self.context.level = max(2, int(token.tag[1]))
            element.tag = f"h{self.context.level}"
        parent.children.append(_scrolling(element, "Table") if token.tag == "table" else element)
        return element

    def _leaf(self, token: Token, line: int) -> Content:
        match token.type:
            case "definition":
                self._definitions.append((line, token))
                return None
            case "hr":
                return el("hr")
            case "html_block":
                return p(shown) if (shown := self._inline.html(token.content, line).strip()) else None
            case "math_block":
                return self._inline.formulas.formula(token.content, line, display=True, block=True)
            case "fence":
                self.context.warn_all(line, slips.in_fence(token))
        if directive := _DIRECTIVE.fullmatch(token.info.strip()):
            return self._directive(directive[1], directive[2].replace(",", " ").split(), token.content, line)
        language = token.info.replace("`", "").strip().partition(" ")[0]
        if language == "math":
            return self._inline.formulas.formula(f"\n{token.content}", line, display=True, block=True)
        return code_block(token.content, language)

    def _directive(self, name: str, arguments: list[str], content: str, line: int) -> Content:
        directive = pick(name, DIRECTIVES, "there is no directive")
        lines = content.split("\n")
        options = list(takewhile(OPTION.match, lines))
        choice = read_options(self.context, name, directive.options, options, line + 1)
        rest = "\n".join(lines[len(options) :])
        if rest.strip() and not directive.has_body:
            raise InputError(
                f"{{{name}}} takes no text, but has {rest.split()[0]!r}. Write options as "
                "`:name: value` on the lines right after it, and close the block with ```."
            )
        body = self.parse(rest, line + 1 + len(options)) if rest.strip() else []
        self.context.placed.add(name)
        self.context.featured.update(argument.partition("/")[0] for argument in arguments)
        try:
            return directive.make(Use(self.context, line, arguments, choice, body))
        except UnknownName as error:
            holds = (at for at, text in enumerate(options, 1) if error.name in re.split(r"[\s,:]+", text))
            self.context.problems.append((line + next(holds, 0), str(error)))
            return None


def _anchor(tokens: list[Token], heading: Element) -> None:
    if tokens and tokens[-1].type == "text" and (own := _ANCHOR.search(tokens[-1].content)):
        tokens[-1].content, heading.attributes["id"] = tokens[-1].content[: own.start()], own[1]
    else:
        # Roles are left out, so that an anchor outlives a change of figures.
        words = (token.content for token in tokens if token.type in ("text", "code_inline", "math_inline"))
        heading.attributes["id"] = slug("".join(words))


def _scrolling(table: Element, label: str) -> Element:
    return Element("div", [table], {"class": "scroll", "role": "group", "aria-label": label, "tabindex": "0"})
