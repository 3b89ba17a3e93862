"""Shrinkage LDA as scikit-learn's `lsqr` solver defines it, without ever forming a wide covariance."""

import numpy as np
from scipy.linalg import solve

from bcipress.evaluation.core.arrays import Bools, Floats


def lda(train: Floats, members: Bools, test: Floats, shrinkage: float | None, balanced: bool) -> Floats:
    """Return (classes, test rows) logits. `members` is (classes, rows), and no `shrinkage` is Ledoit and
    Wolf's.

    The pooled covariance is diag(diagonal) + spreadᵀ · spread, where `spread` has a row a training row.
    """
    priors = np.full(len(members), 1 / len(members)) if balanced else members.mean(axis=1)
    means = members @ train / members.sum(axis=1, keepdims=True)
    spread, diagonal = np.empty_like(train), np.zeros(train.shape[1])
    for own, mean, prior in zip(members, means, priors, strict=True):
        centred = train[own] - mean
        variances = np.einsum("ij,ij->j", centred, centred) / len(centred)
        if shrinkage is None:
            scales = np.where(variances > (len(centred) * np.finfo(float).eps * mean) ** 2, variances, 1)
            share, target = _ledoit_wolf(centred / np.sqrt(scales)), scales * (variances / scales).mean()
        else:
            share, target = shrinkage, variances.mean()
        spread[own] = centred * np.sqrt(prior * (1 - share) / len(centred))
        diagonal += prior * share * target
    weights = _solved(diagonal, spread, means.T)
    return np.asarray((test @ weights - (means.T * weights).sum(axis=0) / 2 + np.log(priors)).T)


def _smaller_gram(rows: Floats) -> Floats:
    return rows @ rows.T if len(rows) < rows.shape[1] else rows.T @ rows


def _ledoit_wolf(centred: Floats) -> float:
    (rows, width), lengths = centred.shape, np.einsum("ij,ij->i", centred, centred)
    squared = float((_smaller_gram(centred) ** 2).sum()) / rows**2
    distance, noise = (
        squared - (lengths.sum() / rows) ** 2 / width,
        ((lengths**2).sum() / rows - squared) / rows,
    )
    return float(min(noise / distance, 1)) if width > 1 and noise > 0 and distance > 0 else 0


def _solved(diagonal: Floats, spread: Floats, right: Floats) -> Floats:
    if diagonal.min() <= 1e-10 * np.einsum("ij,ij->j", spread, spread).max():
        # With next to no shrinkage the covariance may be singular, and the shortest solution is taken.
        inverse = np.linalg.pinv(spread, rtol=1e-7)
        return np.asarray(inverse @ (inverse.T @ right))
    root = np.sqrt(diagonal)[:, None]
    spread, right = spread / root.T, right / root
    gram = _smaller_gram(spread)
    gram[np.diag_indices_from(gram)] += 1
    if len(gram) == len(right):
        return np.asarray(solve(gram, right, assume_a="pos") / root)
    # Woodbury's identity.
    return np.asarray((right - spread.T @ solve(gram, spread @ right, assume_a="pos")) / root)
