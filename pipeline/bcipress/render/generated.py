"""The generated pages and files of a site, each with the inputs that it is a function of."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from bcipress.files import read_bytes
from bcipress.release.bundle import bundle_name, bundle_zip
from bcipress.release.schema import SCHEMA_FILE
from bcipress.render.cache import key_of
from bcipress.render.catalog import Catalog, Listing
from bcipress.render.document.links import copy_of, file_at
from bcipress.render.document.tree import Page
from bcipress.render.exports import citation, data, feeds
from bcipress.render.inputs import InputFiles
from bcipress.render.pages import directories, lists, service
from bcipress.render.pages.authored import AuthoredPage
from bcipress.render.pages.overview import overview_page
from bcipress.render.pages.result import Links, result_page
from bcipress.render.report.credits import method_address
from bcipress.render.report.published import result_address
from bcipress.render.writer import PagePlan, SiteWriter

MOST_OF_ONE_COHORT = 8


def add_result_pages(site: SiteWriter, catalog: Catalog, authored_pages: Sequence[AuthoredPage]) -> None:
    def make(name: str, listing: Listing, told: Links, others: Links) -> Page:
        in_study = listing.id in catalog.overviews
        return result_page(catalog.result(name), site.settings, listing.csv, told, others, in_study)

    def make_overview(listing: Listing, told: Links) -> Page:
        return overview_page(catalog.study(listing.id), site.settings, listing.csv, told)

    told, cohorts = defaultdict(list), defaultdict(list)
    for authored in authored_pages:
        for name in authored.results if authored.header.title else ():
            told[name].append((authored.header.address, authored.header.title))
    results = [(listing, result) for listing in catalog.listings for result in listing.results]
    for _, result in results:
        if not catalog.newer[result.id]:
            cohorts[result.dataset, result.cohort.id].append((result.card.address, result.title))
    plans = []
    for listing, result in results:
        same_people = cohorts[result.dataset, result.cohort.id][:MOST_OF_ONE_COHORT]
        links = told[result.id], [each for each in same_people if each[0] != result.card.address]
        inputs = catalog.state(listing), links, listing.id in catalog.overviews
        plans.append(
            PagePlan.of(f"the result {result.id}", inputs, partial(make, result.id, listing, *links))
        )
    site.add_pages(plans)
    for name, listing in catalog.overviews.items():
        if result_address(name) in site.pages:
            continue  # An author's own page at this address takes its place, as for a method.
        topics = [*dict.fromkeys(topic for each in listing.results for topic in told[each.id])]
        site.page(
            f"the overview {name}", (catalog.state(listing), topics), partial(make_overview, listing, topics)
        )


def add_directories(site: SiteWriter, catalog: Catalog) -> None:
    for name, listings in directories.releases_by_dataset(catalog).items():
        inputs = [catalog.state(each) for each in listings]
        site.page(f"the dataset {name}", inputs, partial(directories.dataset_page, catalog, name, listings))
    for name, listings in directories.releases_by_method(catalog).items():
        inputs = [catalog.state(each) for each in listings]
        if method_address(name) not in site.pages:
            site.page(f"the method {name}", inputs, partial(directories.method_page, catalog, name, listings))
    releases = catalog.whole_state
    site.page("the list of results", releases, partial(lists.results_page, catalog))
    site.page("the list of releases", releases, partial(lists.releases_page, catalog))
    site.page("the list of datasets", releases, partial(directories.datasets_page, catalog))
    site.page("the list of methods", releases, partial(directories.methods_page, catalog))
    site.page("the data page", releases, partial(service.api_page, site.settings, catalog))
    site.page("the 404 page", None, service.not_found_page)
    if site.settings.search:
        site.page("the search page", None, service.search_page)


def add_copied_files(site: SiteWriter, catalog: Catalog, sources: InputFiles, linked: Iterable[str]) -> None:
    def release_files(listing: Listing) -> dict[str, bytes | str]:
        release, stored = catalog.release(listing.name), sources.releases[listing.name].content
        table = data.release_csv(release, catalog.newer)
        files: dict[str, bytes | str] = {file_at(listing.file): stored, file_at(listing.csv): table}
        if release.provenance.bundle:
            files[f"data/{bundle_name(release)}"] = bundle_zip(release, stored)
        return files

    site.add_files(
        [
            (str(sources.releases[each.name].path), catalog.state(each), partial(release_files, each))
            for each in catalog.listings
        ]
    )
    wanted = set(map(file_at, linked))
    beside = [(name, path) for name, path in sources.beside_pages.items() if name in wanted]
    for name, path in [*sources.static.items(), *beside]:
        site.file(name, read_bytes(path), str(path))
    site.file("style.css", site.theme.stylesheet)
    for name in ("site.js", "icon.svg"):
        site.file(name, site.theme.text(name))
    site.file(file_at(data.SCHEMA), SCHEMA_FILE.read_bytes())


def add_files_for_programs(site: SiteWriter, catalog: Catalog) -> None:
    settings = site.settings
    pages = [page for _, page in sorted(site.pages.items()) if page.layout != "tool"]
    site.file(file_at(data.INDEX), data.release_index(settings, catalog))
    site.file("feed.xml", feeds.atom_feed(settings, catalog))
    site.file("CITATION.cff", citation.citation_cff(settings, catalog))
    site.file("llms.txt", feeds.llms_txt(settings, pages))
    if settings.base_url:
        site.file("sitemap.xml", feeds.sitemap(settings.base_url, (page.address for page in pages)))
    copies = (site.staging.read(file_at(copy_of(page.address))) for page in pages)
    inputs = key_of([page.sha256 for page in pages])
    site.files("the site's full text", inputs, lambda: {"llms-full.txt": b"\n---\n\n".join(copies)})
