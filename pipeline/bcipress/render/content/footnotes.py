"""A page's footnotes, numbered in the order in which they are cited."""

from bcipress.render.content.context import PageContext
from bcipress.render.document.tree import Element, el
from bcipress.render.report.published import pick


class Footnotes:
    def __init__(self, context: PageContext) -> None:
        self.context = context
        self._defined: dict[str, tuple[int, Element]] = {}
        self._cited: dict[str, int] = {}
        """The line on which each is first cited."""

    def define(self, label: str, note: Element, line: int) -> None:
        first, kept = self._defined.setdefault(label, (line, note))
        if kept is not note:
            advice = "so this text is left out. Give it a label of its own"
            self.context.warn(line, f"the footnote [^{label}] is already defined on line {first}, {advice}.")

    def cite(self, label: str, line: int) -> Element:
        is_first = label not in self._cited
        self._cited.setdefault(label, line)
        number = list(self._cited).index(label) + 1
        anchor = {"id": f"cited-{number}"} if is_first else {}
        return el("a", str(number), href=self.context.here(f"note-{number}"), role="doc-noteref", **anchor)

    def listed(self) -> Element | None:
        for label, (line, _) in self._defined.items():
            if label not in self._cited:
                advice = f"so it is left out. Put [^{label}] in the text, or delete it"
                self.context.warn(line, f"the footnote [^{label}] is never cited, {advice}.")
        items = []
        for number, (label, line) in enumerate(self._cited.items(), 1):
            with self.context.at(line):
                _, note = pick(label, self._defined, "there is no footnote")
                target = self.context.here(f"cited-{number}")
                back = el("a", " ↩", href=target, role="doc-backlink", title="Back to the text")
                last = note.children[-1] if note.children else None
                (last if isinstance(last, Element) and last.tag == "p" else note).children.append(back)
                items.append(el("li", note.children, id=f"note-{number}"))
        return el("ol", items, kind="footnotes") if items else None
