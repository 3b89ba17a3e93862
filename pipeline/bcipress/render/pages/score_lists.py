"""The scores on a dataset's page and on a method's, from what the cache keeps of each result."""

from collections.abc import Collection, Sequence

from bcipress.prose import capital
from bcipress.render.benchmark.columns import intervals_are
from bcipress.render.benchmark.matrix import ScoreList
from bcipress.render.catalog import Catalog, ListedResult
from bcipress.render.document.tree import Content, p
from bcipress.render.report import captions
from bcipress.render.report.cards import narrow_notice
from bcipress.render.report.published import RANDOM_WEIGHTS

# An arm's own label says if its weights are random.
_NOT_MARKED = (captions.ORIGIN_TAGS["evaluated"], capital(RANDOM_WEIGHTS))


def score_list(catalog: Catalog, results: Sequence[ListedResult], methods: Collection[str] = ()) -> Content:
    """List every arm's score or, with the results' cautions, those of the arms that use one of `methods`."""
    columns = []
    for result in sorted(results, key=lambda each: bool(catalog.newer[each.id])):
        tags = [tag for tag in catalog.card(result).tags if tag not in _NOT_MARKED]
        dataset = catalog.homes[result.id].head.datasets[result.dataset]
        where = dataset.short_name or dataset.name
        name = f"{where}: {result.title}" if methods and where not in result.title else result.title
        for column in result.columns:
            scores = [
                each for each in column.scores if not methods or any(key in methods for key in each.methods)
            ]
            marks = [*dict.fromkeys(tags + column.marks)]
            columns += [column._replace(name=name, marks=marks, scores=scores)] * bool(scores)
    if not columns:
        return None
    # A dataset's page has given them already, in its list of results.
    cautions = dict.fromkeys(text for each in results for text in each.card.cautions if methods)
    return [
        [p(each, kind="notice") for each in cautions],
        narrow_notice(each.card for each in results),
        ScoreList(columns),
        p(kinds, kind="aside") if (kinds := intervals_are(columns)) else None,
    ]
