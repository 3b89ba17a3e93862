"""Parts of a long page that open on a click. They need no script, and appear in print and in Markdown."""

from bcipress.render.document.tree import Content, el, nodes

MOST_OPEN_ROWS = 12


def folded(title: str, *content: Content, when: bool = True) -> Content:
    if not when or not (body := nodes(*content)):
        return content
    return el("details", el("summary", el("strong", title)), body, kind="fold")
