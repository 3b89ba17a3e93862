"""Canonical correlation with sines and cosines, for steady-state responses. It needs no training."""

from collections.abc import Iterator
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from bcipress.errors import InputError, some
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.setting_types import Positive, Span
from bcipress.evaluation.models.interface import Fitted, FoldData, Model
from bcipress.evaluation.signals.features import Raw
from bcipress.evaluation.signals.recording import Windows
from bcipress.evaluation.signals.steps import Filter
from bcipress.prose import counted, series
from bcipress.release.model import Link, Method


def _basis(signals: Floats) -> Floats:
    """Return (…, samples, rows) orthonormal columns. A row that the others determine gives a zero column."""
    vectors, sizes, _ = np.linalg.svd((signals - signals.mean(-1, keepdims=True)).mT, full_matrices=False)
    return np.asarray(vectors * (sizes > 1e-9 * sizes[..., :1])[..., None, :])


def correlations(windows: Floats, hz: float, frequencies: list[float], harmonics: int) -> Floats:
    """Return (trials, frequencies): the largest canonical correlation of each centred window with each."""
    cycles = np.outer(frequencies, np.arange(1, harmonics + 1))[..., None] * np.arange(windows.shape[-1]) / hz
    references = _basis(np.concatenate([np.sin(2 * np.pi * cycles), np.cos(2 * np.pi * cycles)], axis=1))
    return np.asarray(np.linalg.svd(_basis(windows).mT[:, None] @ references, compute_uv=False)[..., 0])


class Cca(Model):
    takes_features: ClassVar[bool] = False
    vectorised: ClassVar[bool] = True
    shuffled: ClassVar[bool] = False
    learns: ClassVar[bool] = False

    kind: Literal["cca"]
    frequencies: dict[str, Positive] = Field(min_length=2)
    harmonics: int = Field(default=1, ge=1, le=50)
    bands: list[Span] = []

    def own_features(self) -> Raw:
        return Raw(kind="raw")

    def problems(self, classes: tuple[str, ...]) -> Iterator[str]:
        if set(self.frequencies) != set(classes):
            yield (
                f"frequencies names {some(self.frequencies)}, and needs one for each class: {some(classes)}."
            )
        elif len(set(self.frequencies.values())) < len(classes):
            yield "two classes have the same frequency, so CCA cannot tell them apart."

    def fit_predict(self, fold: FoldData) -> Fitted:
        frequencies = [self.frequencies[name] for name in fold.class_names]
        if (highest := max(frequencies) * self.harmonics) >= fold.hz / 2:
            raise InputError(f"signals at {fold.hz:g} Hz hold no {highest:g} Hz. Use fewer harmonics.")
        if fold.test.shape[-1] <= fold.test.shape[1] + 2 * self.harmonics:
            raise InputError("the windows have too few samples for so many channels and harmonics.")
        scores = (
            np.zeros((len(fold.test), fold.classes))
            if self.bands
            else self._of(fold.test, fold.hz, frequencies)
        )
        for number, band in enumerate(self.bands, 1):
            filtered = (
                Filter(kind="filter", band=band).apply(Windows(fold.test, fold.hz, fold.channels)).signals
            )
            scores += (number**-1.25 + 0.25) * self._of(filtered, fold.hz, frequencies) ** 2
        return Fitted.from_values(np.repeat(scores[None], len(fold.labels), axis=0), fold)

    def _of(self, windows: Floats, hz: float, frequencies: list[float]) -> Floats:
        pieces = np.array_split(windows, 1 + windows.size // 2_000_000)
        return np.concatenate(
            [correlations(each, hz, frequencies, self.harmonics) for each in pieces if len(each)]
        )

    def describe(self) -> str:
        rates = series(f"{hz:g} Hz for “{name}”" for name, hz in self.frequencies.items())
        plain = (
            f"canonical correlation with sines and cosines at {rates}, with "
            f"{counted(self.harmonics, 'harmonic')}"
        )
        if not self.bands:
            return f"{plain} and no training"
        bands = series(f"{low:g}–{high:g}" for low, high in self.bands)
        return (
            f"{plain} and no training, in the bands {bands} Hz (zero-phase Butterworth filters of "
            "order 4), whose squared correlations are added with the weights n^−1.25 + 0.25"
        )

    def credits(self) -> dict[str, Method]:
        name, paper, doi = (
            ("Filter-bank CCA", "Chen et al. (2015)", "10.1088/1741-2560/12/4/046008")
            if self.bands
            else ("CCA", "Lin et al. (2006)", "10.1109/TBME.2006.886577")
        )
        description = "Canonical correlation between a window and each flicker rate’s sines and cosines."
        link = Link(label=paper, url=f"https://doi.org/{doi}")
        method = Method(name=name, description=description, code_license="MIT", links=[link])
        return {name.lower().replace(" ", "-"): method}
