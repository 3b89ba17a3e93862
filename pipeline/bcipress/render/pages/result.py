"""The complete page that every result gets, with no Markdown written."""

from collections.abc import Sequence
from dataclasses import replace

from bcipress.release.metrics import METRICS
from bcipress.render.document.tree import (
    Content,
    Node,
    Page,
    bullets,
    el,
    facts,
    joined,
    lead,
    link,
    nodes,
    p,
    section,
)
from bcipress.render.exports.linked_data import result_json_ld
from bcipress.render.pages import text
from bcipress.render.pages.rerun import rerun
from bcipress.render.report import controls, credits, notes, tables, wording
from bcipress.render.report.answer import short_answer
from bcipress.render.report.cards import card_of
from bcipress.render.report.choice import Choice
from bcipress.render.report.citing import citation_tags, cite
from bcipress.render.report.confusion import confusion_matrix
from bcipress.render.report.curve import curve_figure, has_curve
from bcipress.render.report.differences import difference_figure
from bcipress.render.report.figures import score_figures
from bcipress.render.report.folding import MOST_OPEN_ROWS, folded
from bcipress.render.report.published import Published, result_address
from bcipress.render.report.score_table import score_table
from bcipress.render.report.wording import fill
from bcipress.render.settings import SiteSettings

Links = Sequence[tuple[str, str]]


def result_page(
    published: Published,
    settings: SiteSettings,
    csv: str,
    topics: Links,
    same_cohort: Links,
    in_study: bool = False,
) -> Page:
    published = replace(published, on_own_page=True)
    result, release, alone = published.result, published.release, [published]
    datasets = [result.dataset] if len(release.datasets) > 1 else []
    others = joined("; ", (link(*other) for other in same_cohort))
    overview = link(result_address(release.release_id), text.ITS_OVERVIEW)
    body = nodes(
        credits.measured_on(alone),
        credits.notices(alone),
        notes.answer_box(p(short_answer(published))),
        p(fill(text.PART_OF, count=str(len(release.results)), overview=overview), kind="aside")
        if in_study
        else None,
        notes.design(published),
        section("Scores", "scores", _scores(published)),
        section("Against the controls", "controls", controls.findings(published)),
        section("Paired differences", "differences", _differences(published, result.metrics[0])),
        section("More scores", "more", _other_metrics(published), _confusions(published)),
        section(
            "Reading", "reading", result.reading and [p(result.reading), p(text.OWN_WORDS, kind="aside")]
        ),
        section(
            "Figures set apart", "apart", [notes.set_apart(published, each) for each in result.references]
        ),
        section("Tuning", "tuning", _tuning(published)),
        section("Seeds and training", "training", _training(published)),
        section("Counts", "counts", [tables.count_table(published, each) for each in result.count_tables]),
        section("Method", "method", notes.method(published)),
        section(
            "Limits",
            "limits",
            notes.limits(alone),
            p(fill(text.SAME_PEOPLE, people=published.people, others=others)) if others else None,
            release.scope and lead("Scope", release.scope),
        ),
        section("What was checked", "audit", notes.audit(alone)),
        section("Not yet evaluated, or withheld", "not-evaluated", notes.not_evaluated([release], datasets)),
        section("Not published here", "not-published", notes.not_published([release])),
        section("Credits", "credits", credits.credit_section(alone, 3, elsewhere=False)),
        section("Discussed in", "topics", bullets((link(*topic) for topic in topics), kind="related")),
        section("Data", "data", data_facts(published, csv)),
        section("Run it again", "reproduce", rerun(release)),
        section("Cite this page", "cite", cite(settings, published.heading, published.address, alone)),
    )
    card = card_of(published.address, published.heading, "", alone, None)
    return Page(
        published.address,
        published.heading,
        body,
        result.title,
        f"Result · {wording.origin_tag(release)}",
        json_ld=result_json_ld(published, settings, csv),
        tags=card.tags,
        keywords=release.keywords,
        details=card.details,
        meta=citation_tags(settings, published.heading, published.address, alone),
    )


def _scores(published: Published) -> Content:
    result, metric = published.result, published.result.metrics[0]
    estimates = [arm.estimates[metric] for arm in result.arms]
    more = any(each.shuffles or each.sd is not None for each in estimates)
    columns = "conditions" if not more and 2 <= len(result.conditions) <= 4 else "metrics"
    table = score_table([published], Choice(metrics=[metric], columns=columns))
    if has_curve(published):
        # The curve leaves out a condition that has no value.
        is_whole = all(each.value is not None for each in result.conditions)
        return [
            curve_figure(published),
            folded("A figure for each condition", score_figures([published]), when=is_whole),
            folded("The scores as a table", table, when=_is_large(published)),
        ]
    # Of many long figures, that of the short answer's condition stays open.
    main = published.conditions.get(published.main_arm.condition or "")
    many = len(result.arms) > 2 * MOST_OPEN_ROWS
    figures = [
        folded(each.condition, each, when=many and each.condition not in ("", main and main.label))
        for each in score_figures([published])
    ]
    return [figures, folded("The scores as a table", table, when=_is_large(published))]


def _differences(published: Published, metric: str) -> Content:
    if not (contrasts := published.contrasts(metric).values()):
        return None
    choice = Choice(metrics=[metric])
    counted = any(contrast.helped is not None for contrast in contrasts)
    table = tables.change_table(published, choice) if counted else None
    return [difference_figure(published, choice), folded("How many were helped or harmed", table)]


def _other_metrics(published: Published) -> Content:
    return [
        folded(
            METRICS[metric].label,
            score_table([published], Choice(metrics=[metric])),
            difference_figure(published, Choice(metrics=[metric])) if published.contrasts(metric) else None,
        )
        for metric in published.result.metrics[1:]
        if published.contrasts(metric) or any(metric in arm.estimates for arm in published.result.arms)
    ]


def _confusions(published: Published) -> Content:
    matrices = [confusion_matrix(published, arm) for arm in published.result.arms if arm.confusion]
    return folded("Confusion matrices", el("div", matrices, kind="matrices")) if matrices else None


def _tuning(published: Published) -> Content:
    grids = nodes(tables.tuning_table(published, arm) for arm in published.result.arms)
    rows = sum(len(arm.tuning or ()) for arm in published.result.arms)
    return folded("The settings tried, and how often each won", grids, when=rows > MOST_OPEN_ROWS)


def _is_large(published: Published) -> bool:
    return len(published.result.arms) > MOST_OPEN_ROWS


def _training(published: Published) -> Content:
    # A linear model's parameter count is of interest only beside a network's.
    networks = any(arm.training or arm.encoder for arm in published.result.arms)
    cost = tables.training_table(published) if networks else None
    return folded(
        "Each arm’s seeds and training", tables.seed_table(published), cost, when=_is_large(published)
    )


def data_facts(published: Published, csv: str, *, of_result: bool = True) -> list[Node]:
    provenance, replaced = published.release.provenance, published.result.supersedes if of_result else None
    return [
        facts(
            ("Download", joined(" · ", [link(published.file, "Release (JSON)"), link(csv, "Figures (CSV)")])),
            (
                "Release",
                [credits.release_link(published.release.release_id), f", {published.release.generated_at}"],
            ),
            ("Supersedes", ", ".join(published.release.supersedes if replaced is None else replaced)),
            ("Result id", el("code", published.result.id) if of_result else None),
            ("Inputs’ SHA-256", provenance.inputs_sha256 and notes.digest(provenance.inputs_sha256)),
            ("Software", ", ".join(f"{name} {version}" for name, version in provenance.software.items())),
        )
    ]
