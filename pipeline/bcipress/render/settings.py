"""`site/site.toml`: what the site is called, whose it is and where it lives."""

import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, model_validator

from bcipress.errors import InputError
from bcipress.release.fields import Id, Text, Url
from bcipress.release.reading import release_folder
from bcipress.render.document.links import WEB_IMAGE, address_of
from bcipress.settings import Settings, SettingsFile, read_settings


def _site_address(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s<>\"/?#]+(/[^\s<>\"?#]*)?", url):
        raise ValueError(f"{url!r} is not a site's address. Write one like https://example.org/reports/.")
    return url.rstrip("/") + "/"


def _bare_doi(doi: str) -> str:
    bare = re.sub(r"(?i)^(https?://(dx\.)?doi\.org/|doi:\s*)", "", doi.strip())
    if not re.fullmatch(r"10\.\d{4,9}(\.\d+)?/[A-Za-z0-9:/_;.()\[\]\\-]+", bare):
        raise ValueError(f"{doi!r} is not a DOI. One looks like 10.1234/abcd.")
    return bare


def _orcid_address(orcid: str) -> str:
    if not (found := re.fullmatch(r"(?:https?://orcid\.org/)?((?:\d{4}-){3}\d{3}[\dX])", orcid)):
        raise ValueError(f"{orcid!r} is not an ORCID iD, which has four groups of four digits.")
    return f"https://orcid.org/{found[1]}"


def _menu_link(link: str) -> str:
    if not re.fullmatch(r"(https?://|mailto:|/(?!/))\S*", link):
        raise ValueError(f"{link!r} is not a link. Start with / for a page of this site, or with https://.")
    return link


def _static_file(path: str) -> str:
    if not WEB_IMAGE.search(path) or re.search(r"[:\\]|\.\./|//", path):
        raise ValueError(
            f"{path!r} is not an image in site/static/. Name an SVG or PNG file there, as logo.svg."
        )
    return address_of(path.removeprefix("site/").removeprefix("static/").removeprefix("/"))


def _name_alone(given: Any) -> Any:
    return {"name": given} if isinstance(given, str) else given


class Author(Settings):
    """A person, by given and family name, or a lab or institution, by name."""

    name: Text | None = None
    given: Text | None = None
    family: Text | None = None
    orcid: Annotated[str, AfterValidator(_orcid_address)] | None = None

    @model_validator(mode="after")
    def _named_once(self) -> Self:
        if bool(self.name) == bool(self.family) or (self.name and self.given):
            raise ValueError("give `family` and `given` for a person, or else `name` for a group.")
        return self

    @property
    def full_name(self) -> str:
        return self.name or " ".join(filter(None, [self.given, self.family]))


class MenuItem(Settings):
    label: Text
    link: Annotated[str, AfterValidator(_menu_link)]


class Group(Settings):
    """A heading on /topics/, which a page joins through its front matter."""

    id: Id
    title: Text
    description: Text | None = None


class SiteSettings(Settings):
    title: Text
    description: Text | None = None
    authors: list[Annotated[Author, BeforeValidator(_name_alone)]] = []
    base_url: Annotated[str, AfterValidator(_site_address)] | None = None
    doi: Annotated[str, AfterValidator(_bare_doi)] | None = None
    license: Text | None = None
    license_url: Url | None = None
    logo: Annotated[str, AfterValidator(_static_file)] | None = None
    search: bool = True
    navigation: list[MenuItem] | None = None
    groups: list[Group] = []

    @property
    def credited(self) -> list[Author]:
        """Citations and feeds need an author, so a site that names none is credited by its title."""
        return self.authors or [Author(name=self.title)]

    @property
    def base_path(self) -> str:
        return urlsplit(self.base_url or "/").path

    def menu(self, has_topics: bool) -> list[MenuItem]:
        if self.navigation is not None:
            return self.navigation
        names = ["Topics"] * has_topics + ["Results", "Datasets", "Methods", "Releases"]
        usual = {name: f"/{name.lower()}/" for name in names} | {"Data": "/api/"}
        return [MenuItem(label=name, link=address) for name, address in usual.items()]

    def url(self, address: str) -> str | None:
        return self.base_url and self.base_url + address.removeprefix("/")


def require_site(root: Path) -> Path:
    """Return the path of `site.toml`. A folder with releases is a site even without it."""
    path = root / "site" / "site.toml"
    if not (path.exists() or release_folder(root).is_dir()):
        raise InputError(
            f"{path}: there is no site here. Start one with `bcipress new DIR`, or name one with --root."
        )
    return path


def read_site_settings(root: Path, base_url: str | None) -> tuple[SiteSettings, SettingsFile]:
    if (path := require_site(root)).exists():
        settings, file = read_settings(path, SiteSettings)
    else:
        settings, file = SiteSettings(title="Evaluation reports"), SettingsFile(path, "")
    for name, count in Counter(group.id for group in settings.groups).items():
        if count > 1:
            raise InputError(f"{file.at('groups')}: the id {name!r} is used {count} times.")
    if base_url:
        try:
            settings = settings.model_copy(update={"base_url": _site_address(base_url)})
        except ValueError as error:
            raise InputError(f"--base-url: {error}") from None
    return settings, file
