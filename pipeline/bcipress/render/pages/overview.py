"""The page of a study with several results."""

from collections.abc import Sequence
from dataclasses import replace

from bcipress.render.benchmark import sentences as said
from bcipress.render.benchmark.answer import study_answer, study_card
from bcipress.render.benchmark.forest import forests
from bcipress.render.benchmark.matrix import score_matrix
from bcipress.render.benchmark.ranks import rank_figure
from bcipress.render.benchmark.study import Benchmark
from bcipress.render.document.tree import Content, Page, bullets, lead, link, nodes, p, section
from bcipress.render.pages.rerun import rerun
from bcipress.render.pages.result import data_facts
from bcipress.render.report import captions, credits, notes, wording
from bcipress.render.report.citing import citation_tags, cite
from bcipress.render.report.folding import MOST_OPEN_ROWS, folded
from bcipress.render.settings import SiteSettings

MOST_OPEN_DATASETS = 3


def overview_page(
    study: Benchmark, settings: SiteSettings, csv: str, topics: Sequence[tuple[str, str]]
) -> Page:
    card, release, results = study_card(study), study.release, study.results
    shown = Benchmark([replace(each, on_own_page=True) for each in results])
    # A study of which one result is replaced is not itself superseded.
    cited = (
        results if captions.SUPERSEDED in card.tags else [replace(each, superseded_by=()) for each in results]
    )
    credited = credits.credit_section(results, 3, elsewhere=False)
    body = nodes(
        credits.measured_on(results),
        credits.notices(shown.results),
        notes.answer_box(p(study_answer(study))),
        section("Scores", "scores", score_matrix(shown.results)),
        section("Differences across protocols", "differences", _differences(shown)),
        section("Mean ranks", "ranks", rank_figure(shown) if study.overview.ranks else None),
        section(
            "Method",
            "method",
            [lead(note.topic, note.text) for note in study.overview.method],
            p(said.OWN_PAGES),
            bullets((link(each.address, each.short_title) for each in results), kind="related"),
        ),
        section(
            "Limits",
            "limits",
            notes.limits(results),
            p(said.THESE_DATASETS),
            release.scope and lead("Scope", release.scope),
        ),
        section("Not yet evaluated, or withheld", "not-evaluated", notes.not_evaluated([release])),
        section(
            "Credits",
            "credits",
            folded("Each dataset and method", credited, when=len(release.datasets) > MOST_OPEN_DATASETS),
        ),
        section("Discussed in", "topics", bullets((link(*topic) for topic in topics), kind="related")),
        section("Data", "data", data_facts(results[0], csv, of_result=False)),
        section("Run it again", "reproduce", rerun(release)),
        section("Cite this page", "cite", cite(settings, release.question, study.address, results)),
    )
    return Page(
        study.address,
        release.question,
        body,
        release.title,
        f"{said.OVERVIEW.format(count=len(results))} · {wording.origin_tag(release)}",
        tags=card.tags,
        keywords=release.keywords,
        details=card.details,
        meta=citation_tags(settings, release.question, study.address, cited),
    )


def _differences(study: Benchmark) -> Content:
    """Of many long plots, those of the first contrast stay open."""
    by_contrast = [forests(study, name) for name in study.contrasts]
    many = sum(len(each.holders) for own in by_contrast for each in own) > MOST_OPEN_ROWS
    return [
        folded(own[0].label, [each.figure() for each in own], when=many and own is not by_contrast[0])
        for own in by_contrast
    ]
