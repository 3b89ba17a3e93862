"""The tree that every page is made of. A string in it is always text, never markup."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeAlias

from bcipress.prose import full_stop


@dataclass(slots=True)
class Element:
    """An HTML element. Its links are site addresses, such as `/results/`, until they are written."""

    tag: str
    children: "list[Node]" = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class Formula(Element):
    """Its text is the author's TeX, which the Markdown copy keeps."""

    mathml: str = ""


class Widget:
    """A part that the theme lays out with a template of its own."""

    template: ClassVar[str]

    def plain(self) -> "list[Node]":
        """Return the same content in ordinary elements, for the Markdown copy."""
        raise NotImplementedError


Node: TypeAlias = str | Element | Widget
Content: TypeAlias = "Node | Iterable[Content] | None"
INLINE = frozenset({"a", "br", "code", "em", "img", "s", "span", "strong", "sub", "sup"})
_SCRIPTS = {
    "sup": ("^", str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")),
    "sub": ("_", str.maketrans("0123456789+-−", "₀₁₂₃₄₅₆₇₈₉₊₋₋")),
}
HEADINGS = frozenset(f"h{level}" for level in range(1, 7))


@dataclass(frozen=True)
class Page:
    address: str
    title: str
    body: list[Node]
    description: str | None = None
    eyebrow: str | None = None
    """A few words above the title."""
    layout: str = "article"
    """An `article` has a contents list and is searched, an `index` lists other pages, a `tool` is neither."""
    json_ld: dict[str, Any] | None = None
    tags: Sequence[str] = ()
    """What must be said wherever the page is listed, such as that its data are simulated."""
    keywords: Sequence[str] = ()
    """Further words by which a search finds it."""
    details: Sequence[str] = ()
    """Lines that a search hit shows: date, dataset, methods, score."""
    meta: Sequence[tuple[str, str]] = ()
    """Names and contents of further `<meta>` tags."""


def nodes(*content: Content) -> list[Node]:
    """Flatten nested content, leaving out what is empty."""
    flat: list[Node] = []
    for part in content:
        if not part:
            continue
        if type(part) is str or isinstance(part, (Element, Widget)):
            flat.append(part)
        else:
            flat += nodes(*part)
    return flat


def el(tag: str, *content: Content, kind: str | None = None, **attributes: str) -> Element:
    """Make an element. `kind` is its CSS class."""
    if kind:
        attributes["class"] = kind
    return Element(tag, nodes(*content), attributes)


def link(href: str | None, *content: Content) -> Element:
    return el("a", *content, href=href) if href else el("", *content)


def p(*content: Content, kind: str | None = None) -> Element:
    return el("p", *content, kind=kind)


def heading(level: int, text: Content, anchor: str | None = None) -> Element:
    return Element(f"h{min(level, 6)}", nodes(text), {"id": anchor} if anchor else {})


def section(title: str, anchor: str, *content: Content) -> list[Node]:
    """Put a second-level heading over content, if there is any."""
    body = nodes(*content)
    return [heading(2, title, anchor), *body] if body else []


def lead(head: str, *content: Content) -> Element:
    """A paragraph that opens with a bold run-in heading."""
    return p(el("strong", full_stop(head)), " ", *content)


def bullets(items: Iterable[Content], kind: str | None = None) -> Element | None:
    listed = [el("li", item) for item in items]
    return el("ul", listed, kind=kind) if listed else None


def facts(*pairs: tuple[str, Content]) -> Element:
    """A list of terms, leaving out those with nothing to say."""
    return el("dl", [[el("dt", term), el("dd", said)] for term, given in pairs if (said := nodes(given))])


def joined(separator: str, parts: Iterable[Content]) -> list[Node]:
    return nodes([separator, said] for part in parts if (said := nodes(part)))[1:]


def text_of(*content: Content) -> str:
    """Return the words alone, such that no footnote mark or exponent runs into a number."""
    return "".join(map(_text, nodes(*content)))


def _text(node: Node) -> str:
    if isinstance(node, str):
        return node
    if not isinstance(node, Element) or node.attributes.get("role") == "doc-noteref":
        return ""
    text = text_of(node.children)
    if node.tag in _SCRIPTS:
        mark, script = _SCRIPTS[node.tag]
        return text.translate(script) if set(map(ord, text)) <= script.keys() else f"{mark}({text})"
    return " " if node.tag == "br" else text


def quoted(node: Node) -> list[Node]:
    """Return a block's words and inline marks for another page, where its footnotes become links."""
    if not isinstance(node, Element):
        return [node] if isinstance(node, str) else []
    if isinstance(node, Formula):
        return [node]
    inner = nodes(map(quoted, node.children))
    if node.attributes.get("role") == "doc-noteref":
        return [link(node.attributes["href"], el("sup", inner))]
    if node.tag in INLINE:
        return [Element(node.tag, inner, node.attributes)]
    return [*inner, " "] if node.tag == "li" else inner


def slug(text: str) -> str:
    """Make an anchor of letters, digits and combining marks, without which Hindi loses its vowels."""
    folded = unicodedata.normalize("NFC", text).lower()
    kept = (each for each in folded if each in "-_" or unicodedata.category(each)[0] in "LMNZ")
    return "-".join("".join(kept).split()) or "section"
