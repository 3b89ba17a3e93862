"""Euclidean alignment (He and Wu, 2020). It needs all of a person's windows, so it runs after reading."""

from typing import Literal

import numpy as np

from bcipress.evaluation.core.arrays import Floats
from bcipress.release.model import Link, Method
from bcipress.settings import Settings


def whitener(windows: Floats) -> Floats:
    """Return R^(−1/2), where R is the mean of X · Xᵀ / samples over (trials, channels, samples).

    A direction with no signal, such as the one that an average reference removes, stays zero.
    """
    sizes, directions = np.linalg.eigh((windows @ windows.mT).mean(0) / windows.shape[-1])
    kept = sizes > 1e-10 * sizes[-1]
    return np.asarray(directions[:, kept] / np.sqrt(sizes[kept]) @ directions[:, kept].T)


class Align(Settings):
    kind: Literal["align"]
    using: Literal["all", "calibration"]
    by: Literal["person", "session"] = "person"

    def describe(self) -> str:
        which = "all their windows" if self.using == "all" else "their windows before the scored ones"
        return f"Euclidean alignment of each {self.by}, computed from {which} without labels"

    def credits(self) -> dict[str, Method]:
        link = Link(label="He and Wu (2020)", url="https://doi.org/10.1109/TBME.2019.2913914")
        description = "Whitens each person’s or session’s windows by their own mean covariance."
        method = Method(name="Euclidean alignment", description=description, code_license="MIT", links=[link])
        return {"euclidean-alignment": method}
