"""Turning pages and files into bytes in the output, skipping those whose inputs have not changed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

from bcipress.render.cache import Cache, digest, key_of
from bcipress.render.document.html import HtmlWriter
from bcipress.render.document.links import NOT_FOUND, copy_of, file_at
from bcipress.render.document.markdown import MarkdownWriter
from bcipress.render.document.theme import Theme
from bcipress.render.document.tree import Content, Page, heading, link, nodes, p
from bcipress.render.output import Staging, Stamp
from bcipress.render.settings import MenuItem, SiteSettings

LONG_PAGE_SECTIONS = 4


@dataclass(frozen=True)
class WrittenPage:
    """A page as it stands in the output."""

    address: str
    title: str
    description: str
    layout: str
    tags: Sequence[str]
    links: list[str]
    anchors: set[str]
    sha256: str
    stamps: dict[str, Stamp]
    found: Any


@dataclass
class SiteWriter:
    settings: SiteSettings
    menu: list[MenuItem]
    theme: Theme
    cache: Cache
    staging: Staging
    pages: dict[str, WrittenPage] = field(default_factory=dict)

    def __post_init__(self) -> None:
        templates = {name: digest(content) for name, (_, content) in self.theme.files.items()}
        self._look = key_of(self.settings, self.menu, templates)

    def page(self, owner: str, inputs: object, make: Callable[[], Page]) -> None:
        """Add a page that is a function of `inputs`, the settings and the theme."""
        self.page_that_looks_up(owner, inputs, lambda: (make(), None), lambda _: None)

    def page_that_looks_up(
        self,
        owner: str,
        inputs: object,
        make: Callable[[], tuple[Page, Any]],
        looked_up: Callable[[Any], object],
    ) -> Any:
        """Add a page that finds some inputs as it is made. `looked_up` gives their present state."""
        name, key = f"page:{owner}", (self._look, inputs)
        written, state = self.cache.get(name, key) or (None, None)
        if not (written and state == looked_up(written.found) and self.staging.keep(written.stamps, owner)):
            written = self._print(owner, *make())
        self.cache.put(name, key, (written, looked_up(written.found)))
        self.pages[written.address] = written
        return written.found

    def files(self, owner: str, inputs: object, make: Callable[[], Mapping[str, bytes | str]]) -> None:
        """Add files, by their path, that are a function of `inputs` alone."""
        stamps = self.cache.get(f"files:{owner}", inputs)
        if not (stamps and self.staging.keep(stamps, owner)):
            stamps = self._write(owner, make())
        self.cache.put(f"files:{owner}", inputs, stamps)

    def file(self, path: str, content: bytes | str, owner: str | None = None) -> None:
        encoded = content.encode() if isinstance(content, str) else content
        self.files(owner or f"the generated {path}", digest(encoded), lambda: {path: encoded})

    def _print(self, owner: str, page: Page, found: object) -> WrittenPage:
        settings, lost = self.settings, page.address == NOT_FOUND
        # A 404 page is shown at any depth, so it can have no relative link.
        writer = HtmlWriter(self.theme, page.address, settings.base_path if lost else None)
        body = writer.html(page.body)
        html = writer.template(
            "page.html",
            site=settings,
            menu=self.menu,
            page=page,
            body=body,
            contents=writer.contents
            if page.layout == "article" and len(writer.contents) >= LONG_PAGE_SECTIONS
            else [],
            canonical=None if lost else settings.url(page.address),
            copy=copy_of(page.address),
            inline_style=Markup(self.theme.stylesheet) if lost else None,
        )
        source: Content = [
            "Markdown copy of ",
            link(page.address, settings.url(page.address) or page.address),
            ". ",
        ]
        copy = nodes(
            heading(1, page.title),
            [p(text) for text in (page.eyebrow, page.description) if text],
            page.body,
            p(source, link("/data-use/", "Terms of use"), "."),
        )
        markdown = MarkdownWriter(page.address, settings.base_url).markdown(copy)
        files = {
            file_at(page.address): f"{html}\n".encode(),
            file_at(copy_of(page.address)): f"{markdown}\n".encode(),
        }
        stamps, sha256 = self._write(owner, files), digest(b"".join(files.values()))
        return WrittenPage(
            page.address,
            page.title,
            page.description or "",
            page.layout,
            page.tags,
            [*writer.links],
            writer.anchors,
            sha256,
            stamps,
            found,
        )

    def _write(self, owner: str, files: Mapping[str, bytes | str]) -> dict[str, Stamp]:
        return {
            path: self.staging.write(path, content.encode() if isinstance(content, str) else content, owner)
            for path, content in files.items()
        }
