"""How a rerun's figures compare with the published ones."""

from dataclasses import dataclass
from pathlib import Path

from bcipress.errors import some
from bcipress.prose import counted
from bcipress.release.figures import changed_figures, comparable, numbers_in
from bcipress.release.model import Release

TOLERANCE = 1e-5
"""Figures are stored to six decimals, and another processor may round the last one differently."""


@dataclass(frozen=True, repr=False)
class Reproduction:
    """What `reproduce` returns."""

    published: Release
    rerun: Release
    folder: Path

    @property
    def differences(self) -> list[float]:
        """One for each published figure. It is infinite where the rerun has no such figure."""
        again = {each.names: each.value for each in numbers_in(comparable(self.rerun, self.published))}
        return [abs(each.value - again.get(each.names, float("inf"))) for each in numbers_in(self.published)]

    @property
    def largest_difference(self) -> float:
        return max(self.differences)

    @property
    def agrees(self) -> bool:
        return self.largest_difference <= TOLERANCE

    def __repr__(self) -> str:
        differences, name = self.differences, self.published.release_id
        figures, differing = (
            counted(len(differences), "figure"),
            sum(each > TOLERANCE for each in differences),
        )
        largest = max((each for each in differences if each < float("inf")), default=0)
        verdict = f"Not reproduced: {differing:,} of the {figures} of {name} differ"
        lines = [
            f"{verdict if differing else f'Reproduced: all {figures} of {name} agree'}. "
            f"The largest difference is {largest:g}.",
            *(f"  {change}" for change in changed_figures(self.published, self.rerun)[:5] if differing),
            "The data match the release's hash.",
        ]
        theirs, ours = self.published.provenance.software, self.rerun.provenance.software
        if other := [
            f"{key} {ours.get(key)} (was {was})" for key, was in theirs.items() if ours.get(key) != was
        ]:
            lines.append(f"Other versions: {some(other, 20)}. See {self.folder / 'requirements.txt'}.")
        return "\n".join([*lines, f"The rerun's own files are in {self.folder}."])
