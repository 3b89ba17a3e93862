"""One methods section for a study of several results. What they share is said once."""

import re
from collections.abc import Iterable, Iterator, Sequence

from bcipress.prose import full_stop, series
from bcipress.render.benchmark.study import Benchmark
from bcipress.render.manuscript import methods
from bcipress.render.report.published import Published

# A sentence that leans on the one before it stays with that one.
_NEW_STATEMENT = re.compile(r"(?<=[a-z)]{3}\.) (?=The |Every |A score |Standard )")


def study_methods(study: Benchmark) -> list[str]:
    results, topics = study.results, (methods.signals, methods.design, methods.scoring)
    said = [[[*_statements(topic(each))] for topic in topics] for each in results]
    shared = [
        [text for text in first if all(text in own for own in others)]
        for first, *others in zip(*said, strict=True)
    ]
    protocols = (
        [
            full_stop(f"Protocol {number}: {each.short_title}"),
            *methods.data(each),
            *(
                text
                for texts, common in zip(own, shared, strict=True)
                for text in texts
                if text not in common
            ),
            *_fitting(each),
        ]
        for number, (each, own) in enumerate(zip(results, said, strict=True), 1)
    )
    in_all = [text for common in shared for text in common if text]
    return methods.paragraphs_of(
        [
            [f"The study had {len(results)} protocols: {_named(results)}."],
            _arms(study),
            ["The following held in every protocol.", *in_all] if in_all else [],
            *protocols,
            [*methods.comparisons(results, study.contrasts), *(note.text for note in study.overview.method)],
            dict.fromkeys(text for each in results for text in methods.software(each)),
            methods.warnings(results),
        ]
    )


def _statements(texts: Iterable[str]) -> Iterator[str]:
    return (statement for text in texts for statement in _NEW_STATEMENT.split(text))


def _arms(study: Benchmark) -> Iterator[str]:
    """Describe each arm once for each way in which it ran."""
    yield methods.evaluated(study.results)
    ways: dict[str, dict[str, list[Published]]] = {}
    for each in study.results:
        for name, entries in methods.arms_by_id(each).items():
            text = " ".join(methods.description(each, entries))
            ways.setdefault(name, {}).setdefault(text, []).append(each)
    for name, own in ways.items():
        for text, results in own.items():
            yield text * methods.are_described(study.results)
            if len(results) < len(study.results):
                label = results[0].label(methods.arms_by_id(results[0])[name][0])
                yield f"“{label}” ran {'in this way ' * (len(own) > 1)}only in {_named(results)}."


def _fitting(published: Published) -> Iterator[str]:
    for entries in methods.arms_by_id(published).values():
        if text := " ".join(filter(None, methods.fitting(published, entries))):
            label = f"“{published.label(entries[0])}”"
            yield (
                label + text.removeprefix("It")
                if text.startswith("It ")
                else f"For {label}, {text[0].lower()}{text[1:]}"
            )


def _named(results: Sequence[Published]) -> str:
    return series(f"“{each.short_title}”" for each in results)
