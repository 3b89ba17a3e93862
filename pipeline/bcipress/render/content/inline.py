"""What a paragraph, a heading or a cell holds: text, links, images, roles, formulas and citations."""

import re
from urllib.parse import unquote, urljoin, urlsplit

from markdown_it.token import Token

from bcipress.render.content import slips
from bcipress.render.content.citations import Citations
from bcipress.render.content.context import PageContext
from bcipress.render.content.footnotes import Footnotes
from bcipress.render.content.front_matter import page_address
from bcipress.render.content.mathematics import Formulas
from bcipress.render.content.roles import ROLES
from bcipress.render.content.typed_numbers import OPAQUE, Prose
from bcipress.render.document.links import WEB_IMAGE, address_of, file_at, is_internal
from bcipress.render.document.tree import Content, Element, el, nodes, text_of
from bcipress.render.report.published import pick

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
# A formula that is only a figure, such as $77\%$, goes stale as any typed figure does.
_ONLY_A_FIGURE = re.compile(r"[-+\d.]+(?:\\?%)?")


class InlineReader:
    def __init__(self, context: PageContext) -> None:
        self.context = context
        self.link_labels: set[str] = set()
        """Those of the `[label]: address` lines that a link uses."""
        self.footnotes, self.citations, self.formulas = (
            Footnotes(context),
            Citations(context),
            Formulas(context),
        )

    def read(self, inline: Token, line: int, parent: Element) -> str:
        """Fill `parent`, and return the author's own words."""
        open_, typed = [parent], ""
        for token in inline.children or []:
            made: Content = None
            at = line + typed.count("\n")
            match token.type:
                case "text" | "text_special":
                    made, typed = token.content, typed + token.content
                case "softbreak" | "hardbreak":
                    made, typed = "\n" if token.type == "softbreak" else el("br"), typed + "\n"
                case _ if token.nesting == -1:
                    open_.pop()
                case _ if token.nesting == 1:
                    open_[-1].children.append(opened := Element(token.tag, [], self._attributes(token, at)))
                    open_.append(opened)
                case _:
                    is_figure = token.type == "math_inline" and _ONLY_A_FIGURE.fullmatch(token.content)
                    typed += token.content.replace("\\", "") if is_figure else OPAQUE
                    typed += "\n" * token.content.count("\n")
                    with self.context.at(at):
                        made = self._atom(token, at)
            open_[-1].children += nodes(made)
        self.context.warn_all(line, slips.in_text(typed, inline.content))
        self.citations.warn_of_bare_keys(typed, line)
        return typed

    def html(self, markup: str, line: int) -> str:
        if "<!--" in markup and "-->" not in markup.rpartition("<!--")[2]:
            self.context.warn(
                line, "this comment is never closed, so all that follows is left out. End it with -->."
            )
        if (shown := _COMMENT.sub("", markup)).strip():
            advice = "Write Markdown, or put it in backticks"
            self.context.warn(line, f"HTML such as {shown.split()[0]} is shown as text. {advice}.")
        return shown

    def _atom(self, token: Token, line: int) -> Content:
        match token.type:
            case "myst_role":
                return pick(token.meta["name"], ROLES, "there is no role")(self.context, token.content)
            case "code_inline":
                self.context.warn_all(line, slips.in_code_span(token))
                return el("code", token.content)
            case "math_inline" | "math_inline_double":
                return self.formulas.formula(token.content, line, display=token.markup == "$$")
            case "citation":
                return self.citations.cite(token.content, line)
            case "footnote_ref":
                return self.footnotes.cite(token.meta["label"], line)
            case "image":
                return self._image(token, line)
        return self.html(token.content, line)

    def _image(self, token: Token, line: int) -> Element:
        attributes, described = self._attributes(token, line), Element("")
        self.context.prose.append(Prose(line, self.read(token, line, described)))
        source, alt = attributes["src"], text_of(described)
        if source.startswith("data:") or (is_internal(source) and WEB_IMAGE.search(urlsplit(source).path)):
            return Element("img", [], attributes | {"alt": alt})
        cause, advice = (
            ("is not of a kind that browsers draw", "Save it as SVG or PNG")
            if is_internal(source)
            else ("is on another host", "Put a copy beside the page")
        )
        self.context.warn(line, f"the image {unquote(source)} {cause}, so it is shown as a link. {advice}.")
        return el("a", alt or unquote(source), href=source)

    def _attributes(self, token: Token, line: int) -> dict[str, str]:
        attributes = {name: str(value) for name, value in token.attrs.items()}
        self.link_labels.add(token.meta.get("label", ""))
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
