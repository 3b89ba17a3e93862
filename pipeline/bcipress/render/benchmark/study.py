"""The results of one study, with the release's overview of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from bcipress.prose import series
from bcipress.release.model import Contrast, Overview, Release
from bcipress.render.benchmark.sentences import STALE
from bcipress.render.report.published import Published, result_address


@dataclass(frozen=True)
class Benchmark:
    results: Sequence[Published]

    @property
    def release(self) -> Release:
        return self.results[0].release

    @property
    def id(self) -> str:
        return self.release.release_id

    @property
    def address(self) -> str:
        return result_address(self.id)

    @cached_property
    def overview(self) -> Overview:
        """An older release has none, and the build computes none."""
        return self.release.overview or Overview()

    @cached_property
    def contrasts(self) -> dict[str, list[tuple[Published, Contrast, str]]]:
        """Each declared contrast, in order, in every result and metric that has it."""
        overview = self.overview
        pooled = (each.id for listed in overview.pooled_contrasts.values() for each in listed)
        found: dict[str, list[tuple[Published, Contrast, str]]] = {
            name: [] for name in (*overview.contrasts, *pooled, *(each.id for each in overview.not_pooled))
        }
        for each in self.results:
            for metric in each.result.metrics:
                for name, contrast in each.contrasts(metric).items():
                    if name in found:
                        found[name].append((each, contrast, metric))
        return {name: holders for name, holders in found.items() if holders}

    @property
    def shared_limits(self) -> list[str]:
        first, *others = (each.result.limitations for each in self.results)
        return [text for text in first if all(text in own for own in others)]


def stale(results: Iterable[Published]) -> str:
    """A correction of one result does not reach the figures that were made from it."""
    titles = [f"“{each.short_title}”" for each in results if each.superseded_by]
    return STALE.format(titles=series(titles)) if titles else ""
