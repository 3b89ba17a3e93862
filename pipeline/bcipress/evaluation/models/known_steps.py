"""What is known of some estimators from scikit-learn, MNE and pyRiemann, so that work can be saved."""

from collections.abc import Iterable
from typing import Any

import numpy as np

EACH_TRIAL_ALONE = {"pyriemann": {"BlockCovariances", "Covariances"}}
"""They learn nothing, so they can run once, as a recording is read."""
LABEL_FREE = {
    "mne": {"Scaler", "Vectorizer"},
    "pyriemann": {*EACH_TRIAL_ALONE["pyriemann"], "Shrinkage", "TangentSpace"},
    "sklearn": {"MinMaxScaler", "PCA", "RobustScaler", "StandardScaler"},
}
"""They ignore labels, so they are fitted once a fold. xDAWN and CSP do not."""
_DIRECT = {*LABEL_FREE["sklearn"], "LinearDiscriminantAnalysis"}
THREAD_SAFE = (
    {
        "pyriemann": {
            *LABEL_FREE["pyriemann"],
            "CSP",
            "ERPCovariances",
            "FgMDM",
            "MDM",
            "Xdawn",
            "XdawnCovariances",
        },
        "sklearn": {*_DIRECT, "LogisticRegression", "Ridge", "RidgeClassifier"},
    },
    {"mne": {*LABEL_FREE["mne"], "CSP"}, "sklearn": _DIRECT},
)
"""The steps of one group can be fitted in several threads at once.

They draw from no global random generator, unless `has_unsafe_option`; libsvm and liblinear do. MNE silences
all warnings at times, so its group has no solver that could warn that it did not converge.
"""


def has_unsafe_option(values: Iterable[object]) -> bool:
    """Two draw from a global generator, and one turns a warning into an error for the whole process."""
    return any(value in ("liblinear", "mcd", "newton-cholesky") for value in values)


def package_and_name(step: Any) -> tuple[str, str]:
    return type(step).__module__.partition(".")[0], type(step).__name__


def with_known_rank(step: Any, rows: Any) -> Any:
    """Tell MNE's CSP that the windows have full rank, where that is beyond doubt. Its result is the same.

    Otherwise it finds the rank from an SVD of all samples, which is most of its fit.
    """
    from sklearn.base import clone

    if package_and_name(step) != ("mne", "CSP") or step.rank is not None or step.info is not None:
        return step
    if not isinstance(rows, np.ndarray) or rows.ndim != 3 or rows.dtype != float:
        return step
    gram = (rows @ rows.mT).sum(axis=0)
    # Singular values this far apart are a billion times closer than those at which MNE drops one.
    if not np.isfinite(gram).all() or not 0 < np.linalg.cond(gram) < 1e10:
        return step
    # CSP reads its settings only as it is made.
    return clone(step.set_params(rank={"eeg": len(gram)}))
