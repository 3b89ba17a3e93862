"""Turning pages and files into bytes in the output, skipping those whose inputs have not changed."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from markupsafe import Markup

from bcipress.errors import collected
from bcipress.render.cache import Cache, digest, key_of
from bcipress.render.document.html import HtmlWriter
from bcipress.render.document.links import NOT_FOUND, copy_of, file_at
from bcipress.render.document.markdown import MarkdownWriter
from bcipress.render.document.theme import Theme
from bcipress.render.document.tree import Content, Page, heading, link, nodes, p
from bcipress.render.forking import ahead
from bcipress.render.output import Staging, Stamp
from bcipress.render.settings import MenuItem, SiteSettings

LONG_PAGE_SECTIONS = 4
MakeFiles = Callable[[], Mapping[str, bytes | str]]
"""Returns files by their path."""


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


@dataclass(frozen=True)
class PagePlan:
    """A page that is a function of `inputs`, the settings, the theme, and what it looks up as it is made."""

    owner: str
    inputs: object
    make: Callable[[], tuple[Page, Any]]
    """Return the page, and what it found."""
    looked_up: Callable[[Any], object]
    """Return the present state of what it found."""

    @classmethod
    def of(cls, owner: str, inputs: object, make: Callable[[], Page]) -> "PagePlan":
        """Plan a page that looks nothing up."""
        return cls(owner, inputs, lambda: (make(), None), lambda _: None)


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
        self.add_pages([PagePlan.of(owner, inputs, make)])

    def add_pages(self, plans: Sequence[PagePlan], problems: list[str] | None = None) -> list[Any]:
        """Return what each page found. Mistakes are added to `problems`, if that is given, or else raised."""
        before, found = [self._unchanged(plan) for plan in plans], []
        stale = [
            partial(self._print, plan.make) for plan, kept in zip(plans, before, strict=True) if not kept
        ]
        with closing(ahead(stale)) as printers:
            for plan, written in zip(plans, before, strict=True):
                with nullcontext() if problems is None else collected(problems):
                    if not (written and self.staging.keep(written.stamps, plan.owner)):
                        written, files = self._print(plan.make) if written else next(printers)()
                        written = replace(written, stamps=self._write(plan.owner, files))
                    state = written, plan.looked_up(written.found)
                    self.cache.put(f"page:{plan.owner}", (self._look, plan.inputs), state)
                    self.pages[written.address] = written
                    found.append(written.found)
        return found

    def _unchanged(self, plan: PagePlan) -> WrittenPage | None:
        written, state = self.cache.get(f"page:{plan.owner}", (self._look, plan.inputs)) or (None, None)
        return written if written and state == plan.looked_up(written.found) else None

    def files(self, owner: str, inputs: object, make: MakeFiles) -> None:
        self.add_files([(owner, inputs, make)])

    def add_files(self, plans: Sequence[tuple[str, object, MakeFiles]]) -> None:
        """Add each owner's files, which are a function of its inputs alone."""
        before = [self.cache.get(f"files:{owner}", inputs) for owner, inputs, _ in plans]
        stale = [make for (_, _, make), stamps in zip(plans, before, strict=True) if not stamps]
        with closing(ahead(stale)) as makers:
            for (owner, inputs, make), stamps in zip(plans, before, strict=True):
                if not (stamps and self.staging.keep(stamps, owner)):
                    stamps = self._write(owner, make() if stamps else next(makers)())
                self.cache.put(f"files:{owner}", inputs, stamps)

    def file(self, path: str, content: bytes | str, owner: str | None = None) -> None:
        encoded = content.encode() if isinstance(content, str) else content
        self.files(owner or f"the generated {path}", digest(encoded), lambda: {path: encoded})

    def _print(self, make: Callable[[], tuple[Page, Any]]) -> tuple[WrittenPage, dict[str, bytes]]:
        """It changes nothing, so that it can run in another process."""
        page, found = make()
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
        written = WrittenPage(
            page.address,
            page.title,
            page.description or "",
            page.layout,
            page.tags,
            [*writer.links],
            writer.anchors,
            digest(b"".join(files.values())),
            {},
            found,
        )
        return written, files

    def _write(self, owner: str, files: Mapping[str, bytes | str]) -> dict[str, Stamp]:
        return {
            path: self.staging.write(path, content.encode() if isinstance(content, str) else content, owner)
            for path, content in files.items()
        }
