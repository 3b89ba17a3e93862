"""A tree as HTML."""

from collections.abc import Iterable
from html import escape
from typing import Any, NamedTuple

from markupsafe import Markup

from bcipress.render.document.links import href_from, is_internal
from bcipress.render.document.theme import Theme
from bcipress.render.document.tree import HEADINGS, INLINE, Element, Formula, Node, slug, text_of

_VOID = frozenset({"br", "hr", "img"})


class Section(NamedTuple):
    anchor: str
    title: str


class HtmlWriter:
    """Writes one page, and notes its links, its anchors and its second-level headings."""

    def __init__(self, theme: Theme, address: str, base: str | None = None) -> None:
        self.theme, self.address, self.base = theme, address, base
        self.links: dict[str, None] = {}
        self.anchors = {"main"}
        self.contents: list[Section] = []

    def link(self, target: str) -> str:
        if is_internal(target):
            self.links[target] = None
        return href_from(self.address, target, self.base)

    def html(self, content: Iterable[Node]) -> Markup:
        return Markup(self._all(content))

    def template(self, name: str, **values: Any) -> str:
        return self.theme.render(name, html=self.html, link=self.link, **values)

    def _all(self, content: Iterable[Node]) -> str:
        return "".join(
            [escape(node, False) if isinstance(node, str) else self._one(node) for node in content]
        )

    def _one(self, node: Any) -> str:
        if not isinstance(node, Element):
            return self.template(f"{node.template}.html", **{node.template: node})
        tag, attributes = node.tag, node.attributes
        if not tag:
            return self._all(node.children)
        if tag in HEADINGS:
            attributes = attributes | {"id": self._anchor(node)}
        elif "id" in attributes:
            self.anchors.add(attributes["id"])
        opening = tag
        for name, value in attributes.items():
            opening += f' {name}="{escape(self.link(value) if name in ("href", "src") else value)}"'
        inner = node.mathml if isinstance(node, Formula) else self._all(node.children)
        written = f"<{opening}>" if tag in _VOID else f"<{opening}>{inner}</{tag}>"
        # Without the line break, the search index would run a term into its meaning.
        return written if tag in INLINE else f"{written}\n"

    def _anchor(self, heading: Element) -> str:
        title = text_of(heading)
        anchor = wanted = heading.attributes.get("id") or slug(title)
        repeats = 0
        while anchor in self.anchors:
            repeats += 1
            anchor = f"{wanted}-{repeats}"
        self.anchors.add(anchor)
        if heading.tag == "h2":
            self.contents.append(Section(anchor, title))
        return anchor
