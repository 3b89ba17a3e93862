"""An author's Markdown as a tree, with its roles and directives filled in from the releases."""

import re
from functools import cache
from itertools import takewhile
from typing import Any
from urllib.parse import urljoin, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.myst_role import myst_role_plugin

from bcipress.errors import InputError
from bcipress.render.content.context import PageContext
from bcipress.render.content.directives import DIRECTIVES, Use
from bcipress.render.content.front_matter import page_address
from bcipress.render.content.options import OPTION, read_options
from bcipress.render.content.roles import ROLES
from bcipress.render.document.links import address_of, file_at, is_internal
from bcipress.render.document.tree import HEADINGS, Content, Element, Node, el, nodes, p, slug
from bcipress.render.report.published import UnknownName, pick

_DIRECTIVE = re.compile(r"\{([\w-]+)\}(.*)")
_NAME = re.compile(r"\{([\w-]+)\}")
_ANCHOR = re.compile(r"\s*\{#([^\s{}]+)\}$")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
# Stands for code or a role in the text that is searched for typed figures.
_OPAQUE = "\ufffc"


@cache
def _markdown() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(myst_role_plugin)
    return parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)


class Parser:
    def __init__(self, context: PageContext) -> None:
        self.context = context
        self._shared: dict[str, Any] = {}
        self._notes: dict[str, Element] = {}
        self._cited: dict[str, int] = {}
        """The line on which each footnote is first cited, in the order of their numbers."""

    def parse(self, text: str, first: int) -> list[Node]:
        """Parse Markdown that starts on line `first` of the file."""
        open_: list[Element] = [Element("")]
        line = first
        for token in _markdown().parse(text, self._shared):
            line = first + token.map[0] if token.map else line
            if token.nesting == 1:
                open_.append(self._open(token, open_[-1]))
            elif token.nesting == -1:
                open_.pop()
            elif token.type == "inline":
                self._inline(token.children or [], line, open_[-1])
            else:
                open_[-1].children += nodes(self._leaf(token, line))
        return open_[0].children

    def footnotes(self) -> Element | None:
        items = []
        for number, (label, line) in enumerate(self._cited.items(), 1):
            with self.context.at(line):
                note = pick(label, self._notes, "there is no footnote")
                back = el(
                    "a",
                    " ↩",
                    href=self._here(f"cited-{number}"),
                    role="doc-backlink",
                    title="Back to the text",
                )
                last = note.children[-1] if note.children else None
                (last if isinstance(last, Element) and last.tag == "p" else note).children.append(back)
                items.append(el("li", note.children, id=f"note-{number}"))
        return el("ol", items, kind="footnotes") if items else None

    def _open(self, token: Token, parent: Element) -> Element:
        element = Element(
            "" if token.hidden else token.tag, [], {name: str(value) for name, value in token.attrs.items()}
        )
        if token.type == "footnote_reference_open":
            self._notes[token.meta["label"]] = element
            return element
        if token.tag in HEADINGS:
            # The title is the page's one first-level heading.
            self.context.level = max(2, int(token.tag[1]))
            element.tag = f"h{self.context.level}"
        parent.children.append(_scrolling(element, "Table") if token.tag == "table" else element)
        return element

    def _leaf(self, token: Token, line: int) -> Content:
        if token.type == "hr":
            return el("hr")
        if token.type == "html_block":
            return p(shown) if (shown := self._html(token.content, line).strip()) else None
        if token.type == "fence" and (directive := _DIRECTIVE.fullmatch(token.info.strip())):
            with self.context.at(line):
                return self._directive(
                    directive[1], directive[2].replace(",", " ").split(), token.content, line
                )
            return None
        language = token.info.replace("`", "").strip().partition(" ")[0]
        return el(
            "pre",
            el("code", token.content, kind=language and f"language-{language}"),
            tabindex="0",
        )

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
        try:
            return directive.make(Use(self.context, line, arguments, choice, body))
        except UnknownName as error:
            holds = (at for at, text in enumerate(options, 1) if error.name in re.split(r"[\s,:]+", text))
            self.context.problems.append((line + next(holds, 0), str(error)))
            return None

    def _inline(self, tokens: list[Token], line: int, parent: Element) -> None:
        if parent.tag in HEADINGS:
            self._anchor(tokens, parent)
        open_, first, typed = [parent], line, ""
        for token in tokens:
            made: Content = None
            match token.type:
                case "text":
                    made, typed = token.content, typed + token.content
                case "softbreak" | "hardbreak":
                    made, typed, line = (
                        "\n" if token.type == "softbreak" else el("br"),
                        typed + "\n",
                        line + 1,
                    )
                case _ if token.nesting == -1:
                    open_.pop()
                case _ if token.nesting == 1:
                    open_[-1].children.append(opened := Element(token.tag, [], self._attributes(token, line)))
                    open_.append(opened)
                case _:
                    typed += _OPAQUE
                    with self.context.at(line):
                        made = self._atom(token, line)
            open_[-1].children += nodes(made)
        self.context.prose.append((first, typed))
        if parent.tag == "p" and re.match("#+\xa0", typed):
            self.context.warnings.append(
                (first, "this is no heading, because a no-break space follows the #. Retype it.")
            )
        for found in _NAME.finditer(typed):
            if found[1] in ROLES or found[1] in DIRECTIVES:
                usage = (
                    f"{found[0]}`…`, with no space"
                    if found[1] in ROLES
                    else f"```{found[0]} on a line of its own"
                )
                at = first + typed.count("\n", 0, found.start())
                self.context.warnings.append((at, f"{found[0]} is shown as text. Write {usage}."))

    def _atom(self, token: Token, line: int) -> Content:
        match token.type:
            case "myst_role":
                return pick(token.meta["name"], ROLES, "there is no role")(self.context, token.content)
            case "code_inline":
                return el("code", token.content)
            case "footnote_ref":
                label = token.meta["label"]
                first = label not in self._cited
                self._cited.setdefault(label, line)
                number = list(self._cited).index(label) + 1
                anchor = {"id": f"cited-{number}"} if first else {}
                return el("a", str(number), href=self._here(f"note-{number}"), role="doc-noteref", **anchor)
            case "image":
                source, alt = (
                    self._attributes(token, line),
                    "".join(part.content for part in token.children or []),
                )
                if is_internal(source["src"]) or source["src"].startswith("data:"):
                    return Element("img", [], source | {"alt": alt})
                advice = "is on another host, so it is shown as a link. Put a copy beside the page"
                self.context.warnings.append((line, f"the image {source['src']} {advice}."))
                return el("a", alt or source["src"], href=source["src"])
        return self._html(token.content, line)

    def _html(self, markup: str, line: int) -> str:
        if (shown := _COMMENT.sub("", markup)).strip():
            advice = "Write Markdown, or put it in backticks"
            self.context.warnings.append(
                (line, f"HTML such as {shown.split()[0]} is shown as text. {advice}.")
            )
        return shown

    def _anchor(self, tokens: list[Token], heading: Element) -> None:
        if tokens and tokens[-1].type == "text" and (own := _ANCHOR.search(tokens[-1].content)):
            tokens[-1].content, heading.attributes["id"] = tokens[-1].content[: own.start()], own[1]
        else:
            # Roles are left out, so that an anchor outlives a change of figures.
            words = (token.content for token in tokens if token.type in ("text", "code_inline"))
            heading.attributes["id"] = slug("".join(words))

    def _attributes(self, token: Token, line: int) -> dict[str, str]:
        attributes = {name: str(value) for name, value in token.attrs.items()}
        for name in attributes.keys() & {"href", "src"}:
            attributes[name] = self._address(attributes[name])
            if is_internal(attributes[name]):
                self.context.links.append((attributes[name], f"{self.context.path}:{line}"))
        return attributes

    def _address(self, href: str) -> str:
        """Resolve a link to a file from the Markdown file's folder, and any other from the page."""
        if re.match(r"[A-Za-z][\w+.-]*:|/", href):
            return href
        path = urlsplit(href).path
        is_file = bool(re.search(r"[^/.]\.\w+$", path))
        target = urljoin(
            f"http://site{address_of(self.context.name) if is_file else self.context.header.address}", href
        )
        target = target.removeprefix("http://site")
        if is_file and path.lower().endswith(".md"):
            return page_address(file_at(target)) + "".join(href.partition("#")[1:])
        return target

    def _here(self, anchor: str) -> str:
        return f"{self.context.header.address}#{anchor}"


def _scrolling(table: Element, label: str) -> Element:
    return Element("div", [table], {"class": "scroll", "role": "group", "aria-label": label, "tabindex": "0"})
