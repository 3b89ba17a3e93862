"""What the words of a header or a cell suggest. They only ever add to checks of the data themselves."""

import re
import unicodedata
from collections.abc import Sequence

from bcipress.release.metrics import METRICS

_ALSO_CALLED = {
    "auroc": ("roc_auc", "auc"),
    "accuracy": ("acc",),
    "balanced_accuracy": ("balanced_acc", "bacc", "bal_acc"),
    "cohen_kappa": ("kappa",),
    "macro_f1": ("f1_macro",),
}
METRIC_WORDS = {name: (name, *_ALSO_CALLED.get(name, ())) for name in METRICS}
_TRAINING = (
    r"(train(ing)?|entrainement|apprentissage|entrenamiento|trein(ament)?o|addestramento|insample|"
    r"обучение|обучающая|训练集?|訓練|学習|학습|훈련)s?(set|data|daten|split)?[0-9]*"
)
_JOINED = re.compile(r"(test|val(id)?|train)(?=acc|auc|bacc|kappa|score|pred)|(acc(uracy)?|auc)(?=[0-9])")
_NO_SCORE = {"std", "stdev", "sd", "se", "sem", "stderr", "var", "variance", "ci", "ci95", "low", "high"}
_NO_SCORE |= {"lower", "upper", "p", "pval", "pvalue", "n", "num", "count", "time", "seconds", "ms"}
_NO_SCORE |= {"duration", "latency", "loss", "age", "rank", "year", "years", "params", "parameters", "lr"}
_HELD_OUT = {"test", "testing", "holdout", "heldout"}
_VALIDATION = {"val", "valid", "validation", "dev", "cv"}
_AROUND_A_FLAG = {"is", "in", "was", "used", "for", "set", "data", "flag", "mask"}
SUMMARIES = {"mean", "average", "avg", "median", "total", "overall", "all", "std", "stdev", "summary"}
"""Nobody is called by these."""


def words_of(text: str) -> list[str]:
    """`valAcc (%)` is val and acc, as `valacc` is. Accents go."""
    letters = unicodedata.normalize("NFKD", re.sub("(?<=[a-z])(?=[A-Z][a-z])", " ", text))
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.findall(r"[^\W_]+", _JOINED.sub(r"\g<0> ", unicodedata.normalize("NFC", bare).casefold()))


def metric_in(header: str) -> str | None:
    """Return the metric that a header mentions: balanced accuracy, and not accuracy, for `val_bal_acc`."""
    text = f"_{'_'.join(words_of(header))}_"
    found = [(len(word), name) for name, own in METRIC_WORDS.items() for word in own if f"_{word}_" in text]
    return max(found)[1] if found else None


def qualifiers(header: str) -> set[str]:
    """Return a header's words besides the name of a metric."""
    own = METRIC_WORDS.get(metric_in(header) or "", ())
    return set(words_of(header)) - {"score", "s", *(part for word in own for part in word.split("_"))}


def plain_metric(header: str) -> str | None:
    """Return the metric whose held-out score a header names, and nothing more."""
    return metric_in(header) if qualifiers(header) <= {"test"} else None


def means_training(text: str) -> bool:
    return bool(re.fullmatch(_TRAINING, "".join(words_of(text))))


def training_among(values: Sequence[str]) -> list[str]:
    """Return the values that mark training data. `fit` or `train_fold` does only beside its opposite."""
    words = [words_of(value) for value in values]
    is_paired = any({*own} & {*_HELD_OUT, *_VALIDATION, "te", "tst", "eval", "evaluation"} for own in words)
    return [
        value
        for value, own in zip(values, words, strict=True)
        if means_training(value)
        or (is_paired and any(means_training(word) or word in ("fit", "tr", "trn") for word in own))
    ]


def is_split_flag(header: str) -> bool:
    """Such as `is_train`, `in_test_set` or `held_out`, but not `musical_training`."""
    core = "".join(word for word in words_of(header) if word not in _AROUND_A_FLAG)
    return means_training(core) or core in _HELD_OUT


def is_no_result(header: str) -> bool:
    """Whether a header names a spread, a count, a cost, or a score on the training data."""
    return any(word in _NO_SCORE or means_training(word) for word in words_of(header))


def is_of_test(header: str) -> bool:
    return not _HELD_OUT.isdisjoint(words_of(header))


def is_of_validation(header: str) -> bool:
    return not _VALIDATION.isdisjoint(words_of(header))
