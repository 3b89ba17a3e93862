"""The complete page that every result gets, with no Markdown written."""

from collections.abc import Sequence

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
from bcipress.render.report import credits, notes, tables, wording
from bcipress.render.report.cards import tags
from bcipress.render.report.choice import Choice
from bcipress.render.report.citing import cite
from bcipress.render.report.claims import short_answer, verdict
from bcipress.render.report.controls import Controls
from bcipress.render.report.differences import difference_figure
from bcipress.render.report.figures import score_figures
from bcipress.render.report.published import Published
from bcipress.render.report.score_table import score_table
from bcipress.render.settings import SiteSettings

Links = Sequence[tuple[str, str]]


def result_page(
    published: Published, settings: SiteSettings, csv: str, topics: Links, same_cohort: Links
) -> Page:
    result, release, alone = published.result, published.release, [published]
    controls = Controls(published)
    datasets = [result.dataset] if len(release.datasets) > 1 else []
    again = same_cohort and p(
        f"The same {published.people} are also in ",
        joined("; ", (link(*other) for other in same_cohort)),
        ". Those results are not independent evidence.",
    )
    body = nodes(
        credits.measured_on(alone),
        credits.notices(alone),
        notes.answer_box(p(short_answer(published, controls))),
        notes.design(published),
        section("Scores", "scores", score_figures(alone), score_table(alone, _layout(published))),
        section("Against the controls", "controls", controls.findings()),
        section("Paired differences", "differences", _differences(published)),
        section("Reading", "reading", result.reading and [p(result.reading), p(_OWN_WORDS, kind="aside")]),
        section(
            "Figures set apart", "apart", [notes.set_apart(published, each) for each in result.references]
        ),
        section("Seeds and training", "training", tables.seed_table(published), _training(published)),
        section("Counts", "counts", [tables.count_table(published, each) for each in result.count_tables]),
        section("Method", "method", notes.method(published)),
        section(
            "Limits",
            "limits",
            notes.limits(alone),
            again or None,
            release.scope and lead("Scope", release.scope),
        ),
        section("What was checked", "audit", notes.audit(alone)),
        section("Not yet evaluated, or withheld", "not-evaluated", notes.not_evaluated([release], datasets)),
        section("Not published here", "not-published", notes.not_published([release])),
        section("Credits", "credits", credits.credit_section(alone, 3, elsewhere=False)),
        section("Discussed in", "topics", bullets((link(*topic) for topic in topics), kind="related")),
        section("Data", "data", _data(published, csv)),
        section("Cite this page", "cite", cite(settings, result.question, published.address, alone)),
    )
    eyebrow = f"Result · {wording.origin_tag(release)}"
    json_ld = result_json_ld(published, settings, csv)
    return Page(
        published.address, result.question, body, result.title, eyebrow, json_ld=json_ld, tags=tags(alone)
    )


_OWN_WORDS = "These are the release’s own words. The short answer is worded from its figures."


def _layout(published: Published) -> Choice:
    result = published.result
    one_figure_each = len(result.metrics) == 1 and not any(
        arm.estimates[result.metrics[0]].shuffles for arm in result.arms
    )
    return Choice(columns="conditions" if one_figure_each and 2 <= len(result.conditions) <= 4 else "metrics")


def _differences(published: Published) -> Content:
    said: list[Content] = []
    for metric in published.result.metrics:
        if not (contrasts := published.contrasts(metric).values()):
            continue
        choice = Choice(metrics=[metric])
        said.append(difference_figure(published, choice))
        if metric == published.result.metrics[0]:
            said.append([p(verdict(published, contrast, metric)) for contrast in contrasts])
            if any(contrast.helped is not None for contrast in contrasts):
                said.append(tables.change_table(published, choice))
    return said


def _training(published: Published) -> Content:
    # A linear model's parameter count is of interest only beside a network's.
    networks = any(arm.training or arm.encoder for arm in published.result.arms)
    return tables.training_table(published) if networks else None


def _data(published: Published, csv: str) -> list[Node]:
    provenance = published.release.provenance
    return [
        facts(
            ("Download", joined(" · ", [link(published.file, "Release (JSON)"), link(csv, "Figures (CSV)")])),
            (
                "Release",
                [credits.release_link(published.release.release_id), f", {published.release.generated_at}"],
            ),
            ("Supersedes", ", ".join(published.release.supersedes)),
            ("Result id", el("code", published.result.id)),
            ("Inputs’ SHA-256", provenance.inputs_sha256 and el("code", provenance.inputs_sha256)),
            ("Software", ", ".join(f"{name} {version}" for name, version in provenance.software.items())),
        )
    ]
