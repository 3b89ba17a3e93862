"""Citations such as `[see @key, p. 3; @other]`, numbered in the order of the page."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

from bcipress.errors import suggest
from bcipress.render.content.context import PageContext
from bcipress.render.document.tree import Content, Element, el, link

# As in Pandoc, punctuation belongs to a key only inside it.
KEY = re.compile(r"(?<![^\s\[(;])-?@(\w+(?:[:.#$%&+?/-]\w+)*)")
_BRACKETS = re.compile(r"\[[^\[\]`*]*@[^\[\]`*]*\]")


def citation_plugin(parser: MarkdownIt) -> None:
    # A link such as [@name](https://…) comes first.
    parser.inline.ruler.after("link", "citation", _citation)


def _citation(state: StateInline, silent: bool) -> bool:
    found = _BRACKETS.match(state.src, state.pos, state.posMax)
    if silent or state.linkLevel or not (found and KEY.search(found[0])):
        return False
    state.push("citation", "", 0).content = found[0]
    state.pos = found.end()
    return True


class Citations:
    def __init__(self, context: PageContext) -> None:
        self.context, self.works = context, context.bibliography
        self._cited: list[str] = []

    def cite(self, typed: str, line: int) -> Content:
        parts = KEY.split(typed)
        words, keys = parts[::2], parts[1::2]
        if not self.works.files:
            if not words[0].strip("[ "):
                self.context.warn(
                    line, f"{typed} is shown as text. Put a BibTeX file in content/, named *.bib."
                )
            return typed
        if unknown := [key for key in keys if key not in self.works.entries]:
            for key in unknown:
                self.context.warn(
                    line, f"no .bib file has the key {key!r}. {suggest(key, self.works.entries)}"
                )
            return typed
        self._cited += [key for key in dict.fromkeys(keys) if key not in self._cited]
        numbers = [self._cited.index(key) + 1 for key in keys]
        links = [link(self.context.here(f"reference-{number}"), str(number)) for number in numbers]
        after = [", " if text.strip() == ";" else text for text in words[1:]]
        return el("span", words[0], zip(links, after, strict=True), kind="cited")

    def warn_of_bare_keys(self, text: str, line: int) -> None:
        for found in KEY.finditer(text) if self.works.files else ():
            if found[1] in self.works.entries:
                at = line + text.count("\n", 0, found.start())
                self.context.warn(at, f"@{found[1]} is shown as text. To cite it, write [@{found[1]}].")

    def listed(self) -> Element | None:
        items = [
            el("li", self.works.reference(key), id=f"reference-{number}")
            for number, key in enumerate(self._cited, 1)
        ]
        return el("ol", items, kind="references") if items else None
