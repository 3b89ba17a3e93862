"""Links within the site that lead nowhere."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from urllib.parse import unquote

from bcipress.errors import suggest
from bcipress.render.document.links import file_at
from bcipress.render.writer import WrittenPage


def broken_links(
    pages: Mapping[str, WrittenPage], files: Collection[str], written: Sequence[tuple[str, str]]
) -> Iterator[str]:
    """Check every link. `written` gives the file and line of those that a person typed."""
    typed = {target for target, _ in written}
    generated = dict.fromkeys(
        target for page in pages.values() for target in page.links if target not in typed
    )
    by_file = {file_at(address): page for address, page in pages.items()}
    for target, where in [*written, *((target, "templates") for target in generated)]:
        path, anchor = file_at(target), unquote(target.partition("#")[2])
        # Servers redirect a folder's name to the folder.
        path = path if path in files else f"{path}/index.html"
        if path not in files:
            known = [*pages, *(f"/{name}" for name in files if not name.endswith((".html", ".md")))]
            advice = suggest(target.partition("#")[0], known)
            advice = advice if advice.startswith("Did") else "Fix it, or add the file to site/static/."
            yield f"{where}: the link to {unquote(target)} leads nowhere. {advice}"
        elif anchor and path in by_file and anchor not in by_file[path].anchors:
            page = by_file[path]
            yield f"{where}: {page.address} has no anchor #{anchor}. {suggest(anchor, sorted(page.anchors))}"
