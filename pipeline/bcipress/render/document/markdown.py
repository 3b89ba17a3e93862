"""A tree as Markdown: CommonMark, with tables, footnotes and TeX."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from textwrap import indent

from bcipress.render.document.links import href_from
from bcipress.render.document.tree import HEADINGS, INLINE, Element, Formula, Node, Widget, text_of

_MARKS = {"em": "*", "strong": "**", "s": "~~"}
# A plain set of characters is searched several times faster than a pattern with alternatives.
_SPECIAL = re.compile(r"[\\`*\[\]<|~&_\n\r$]")
# These are markup only as an entity, or where they could close a formula.
_ONLY_AS = {"&": re.compile(r"&#?\w+;"), "$": re.compile(r"(?<! )\$(?!\d)")}
_OPENS_A_BLOCK = re.compile(r"\d+(?=[.)](?:\s|$))|(?=[>=]|(?:#+|\+|-+)(?:\s|$))")
_ALIGNMENT = {"text-align:right": "---:", "text-align:center": ":---:"}


@dataclass
class Grid(Widget):
    """Rows of plain text, the first being the head: the quick way to a Markdown table."""

    rows: Sequence[Sequence[str]]

    def plain(self) -> list[Node]:
        return [self]


@dataclass
class Lines(Widget):
    """Items of plain text: the quick way to a Markdown list."""

    items: Sequence[str]

    def plain(self) -> list[Node]:
        return [self]


def escape(text: str) -> str:
    """Keep text from being read as markup."""
    return _SPECIAL.sub(_escaped, text)


def _escaped(found: re.Match[str]) -> str:
    text, at, character = found.string, found.start(), found[0]
    if character in "\n\r":
        return " "
    inside_word = character == "_" and text[at - 1 : at].isalnum() and text[at + 1 : at + 2].isalnum()
    only_as = _ONLY_AS.get(character)
    harmless = inside_word or (only_as and not only_as.match(text, at))
    return character if harmless else f"\\{character}"


@dataclass(frozen=True)
class MarkdownWriter:
    address: str
    base: str | None = None

    def markdown(self, content: Iterable[Node]) -> str:
        return "\n\n".join(self._blocks(content))

    def _blocks(self, content: Iterable[Node]) -> Iterator[str]:
        run: list[Node] = []
        after_list = False
        for node in _opened(content):
            if isinstance(node, str) or (isinstance(node, Element) and node.tag in INLINE):
                run.append(node)
                continue
            if run:
                yield self._paragraph(run)
                run, after_list = [], False
            is_list = node.tag in ("ul", "ol", "dl") if isinstance(node, Element) else isinstance(node, Lines)
            if is_list and after_list:
                yield "<!-- -->"  # Without it, the two would be read as one list.
            after_list = is_list
            if isinstance(node, Grid):
                yield _table([[escape(cell) for cell in row] for row in node.rows], [])
            elif isinstance(node, Lines):
                yield "\n".join([f"- {_guarded(escape(item))}" for item in node.items])
            elif isinstance(node, Element) and (block := self._block(node)):
                yield block
        if run:
            yield self._paragraph(run)

    def _block(self, node: Element) -> str:
        match node.tag:
            case _ if isinstance(node, Formula):
                return text_of(node)
            case tag if tag in HEADINGS:
                return f"{'#' * int(tag[1])} {re.sub('#$', r'&#35;', self._inline(node.children))}"
            case "ul" | "ol":
                return self._list(node)
            case "dl":
                terms, meanings = _elements(node)[::2], _elements(node)[1::2]
                return "\n".join(
                    f"- **{self._inline(term.children)}:** {self._inline(meaning.children)}"
                    for term, meaning in zip(terms, meanings, strict=True)
                )
            case "blockquote":
                return indent(self.markdown(node.children), "> ", lambda _: True)
            case "pre":
                code = text_of(node)
                language = _elements(node)[0].attributes.get("class", "").removeprefix("language-")
                fence = _ticks(code, 3)
                return f"{fence}{language}\n{code.removesuffix(chr(10))}\n{fence}"
            case "hr":
                return "---"
            case "table":
                rows = [_elements(row) for part in _elements(node) for row in _elements(part)]
                cells = [[self._inline(cell.children, in_table=True) for cell in row] for row in rows]
                return _table(cells, [cell.attributes.get("style", "") for cell in rows[0]])
            case _:
                return self.markdown(node.children)

    def _list(self, node: Element) -> str:
        loose = any(child.tag == "p" for item in _elements(node) for child in _elements(item))
        items, gap = [], "\n\n" if loose else "\n"
        for number, item in enumerate(_elements(node), int(node.attributes.get("start", 1))):
            marker = "- " if node.tag == "ul" else f"{number}. "
            width = len(marker)
            if node.attributes.get("class") == "footnotes":
                marker, width = f"[^{number}]: ", 4
            text = gap.join(self._blocks(item.children))
            items.append(marker + (indent(text, " " * width).lstrip() if "\n" in text else text))
        return gap.join(items)

    def _paragraph(self, run: Iterable[Node]) -> str:
        return "\n".join(map(_guarded, self._inline(run).split("\n")))

    def _inline(self, content: Iterable[Node], in_table: bool = False) -> str:
        written = ""
        for node in content:
            if isinstance(node, str):
                written += escape(node)
            elif isinstance(node, Element):
                span = self._span(node, in_table)
                # An exclamation mark before a link would turn it into an image.
                written = (
                    f"{written[:-1]}\\!" if span[:1] == "[" and written[-1:] == "!" else written
                ) + span
        return written

    def _span(self, node: Element, in_table: bool) -> str:
        attributes = node.attributes
        if isinstance(node, Formula):
            tex = text_of(node).replace("\n", " ")
            return tex.replace("|", "\\|") if in_table else tex
        if node.tag == "code":
            code = text_of(node).replace("\n", " ")
            ticks, gap = _ticks(code, 1), " " * ("`" in code)
            return ticks + gap + (code.replace("|", "\\|") if in_table else code) + gap + ticks
        inner = self._inline(node.children, in_table)
        match node.tag:
            case "a" if attributes.get("role") == "doc-noteref":
                return f"[^{inner}]"
            case "a" if attributes.get("role") == "doc-backlink":
                return ""
            case "a":
                return f"[{inner}]({self._target(attributes['href'])})"
            case "img":
                return f"![{escape(attributes['alt'])}]({self._target(attributes['src'])})"
            case "span" if attributes.get("class") == "cited":
                # Escaped brackets would open a formula in many Markdown readers.
                return f"[{inner[2:-2]}]"
            case "br":
                return "\\\n"
            case "sub" | "sup":
                return f"<{node.tag}>{inner}</{node.tag}>"
            case tag:
                return f"{_MARKS[tag]}{inner.strip()}{_MARKS[tag]}" if tag in _MARKS else inner

    def _target(self, href: str) -> str:
        return re.sub(r"[\\()|]", r"\\\g<0>", href_from(self.address, href, self.base))


def _guarded(line: str) -> str:
    line = line.strip()
    return f"{line[: found.end()]}\\{line[found.end() :]}" if (found := _OPENS_A_BLOCK.match(line)) else line


def _opened(content: Iterable[Node]) -> Iterator[Node]:
    for node in content:
        if isinstance(node, Element) and not node.tag:
            yield from _opened(node.children)
        elif isinstance(node, Widget) and not isinstance(node, Grid | Lines):
            yield from _opened(node.plain())
        else:
            yield node


def _elements(node: Element) -> list[Element]:
    return [child for child in node.children if isinstance(child, Element)]


def _ticks(code: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", code))])


def _table(rows: list[list[str]], styles: list[str]) -> str:
    rule = [_ALIGNMENT.get(style, "---") for style in styles] or ["---"] * len(rows[0])
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], rule, *rows[1:]])
