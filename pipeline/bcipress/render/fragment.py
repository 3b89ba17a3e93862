"""A release as a piece of HTML that needs nothing else, for notebooks."""

from bcipress.release.model import Release
from bcipress.render.benchmark.answer import study_answer
from bcipress.render.benchmark.forest import forests
from bcipress.render.benchmark.matrix import score_matrix
from bcipress.render.benchmark.study import Benchmark
from bcipress.render.document.html import HtmlWriter
from bcipress.render.document.theme import Theme
from bcipress.render.document.tree import Content, el, nodes, p
from bcipress.render.report import credits, notes
from bcipress.render.report.answer import short_answer
from bcipress.render.report.curve import curve_figure, has_curve
from bcipress.render.report.differences import difference_figure
from bcipress.render.report.figures import score_figures
from bcipress.render.report.published import Published, has_overview
from bcipress.render.report.score_table import score_table


def release_html(release: Release) -> str:
    """Return each result's short answer, figures, table and limits, with styles that reach nothing else."""
    theme = Theme()
    results = [Published(release, result, on_own_page=True) for result in release.results.values()]
    content = nodes(
        credits.notices(results),
        _overview(Benchmark(results)) if has_overview(release) else None,
        [
            [
                p(el("strong", each.result.title)),
                p(short_answer(each)),
                curve_figure(each) if has_curve(each) else score_figures([each]),
                difference_figure(each) if each.contrasts(each.result.metrics[0]) else None,
                score_table([each]),
                p(el("strong", "Limits")),
                notes.limits([each]),
                p(credits.standalone_credit([each])),
            ]
            for each in results
        ],
    )
    style = "".join(map(theme.text, ["figures.css", "overview.css", "fragment.css"]))
    body = HtmlWriter(theme, "/").html(content)
    return f'<div class="bcipress bcipress-report"><style>{style}</style>{body}</div>'


def _overview(study: Benchmark) -> Content:
    return [
        p(el("strong", study.release.title)),
        p(study_answer(study)),
        score_matrix(study.results).without_links(),
        [each.figure() for name in study.contrasts for each in forests(study, name)],
    ]
