"""A study's private files: sealed predictions, and per-trial and per-person tables for the researcher."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from bcipress.errors import AuditError
from bcipress.evaluation.core.arrays import Labels
from bcipress.evaluation.core.predictions import OUTPUTS, LabelSets, Predictions
from bcipress.evaluation.core.trial_set import TrialSet, Truth
from bcipress.evaluation.scoring.scores import Scores
from bcipress.files import private_folder, sha256_of
from bcipress.release.key import Key
from bcipress.release.model import Training

SEAL, SEALED = "seal.json", "sealed.npz"
PREDICTIONS, SCORES, TRIALS = "predictions.csv", "scores.csv", "trials.csv"
ARRAYS = ("rows", "folds", *OUTPUTS)


@dataclass(frozen=True)
class PrivateRun:
    folder: Path

    @classmethod
    def of(cls, root: Path, study_id: str, among: str = "runs") -> "PrivateRun":
        return cls(private_folder(root) / among / study_id)

    @contextmanager
    def staged(self) -> Iterator["PrivateRun"]:
        """Yield a scratch run, so that one that fails or is refused leaves this one as it was."""
        self.folder.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{self.folder.name}.", dir=self.folder.parent) as scratch:
            yield PrivateRun(Path(scratch))

    def take_over(self, staged: "PrivateRun") -> None:
        self.folder.mkdir(exist_ok=True)
        for name in (SEALED, PREDICTIONS, SCORES, TRIALS, SEAL):
            if (staged.folder / name).exists():
                (staged.folder / name).replace(self.folder / name)
            else:
                (self.folder / name).unlink(missing_ok=True)

    def hashes(self) -> dict[str, str]:
        try:
            return dict(json.loads((self.folder / SEAL).read_bytes())["sha256"])
        except (OSError, ValueError, KeyError, TypeError):
            raise AuditError(f"{self.folder / SEAL}: the seal is missing or damaged.") from None

    def verify(self, *names: str) -> None:
        """Check the named files against the seal, or else all of them."""
        hashes = self.hashes()
        for path in (self.folder / name for name in names or hashes):
            if not path.is_file() or sha256_of(path) != hashes.get(path.name):
                raise AuditError(f"{path}: this file is missing, or has changed since it was sealed.")

    def seal(self, predictions: list[Predictions]) -> None:
        arrays: dict[str, Labels] = {}

        def facts_of(each: Predictions, place: str) -> dict[str, object]:
            own = dict(vars(each))
            arrays.update({name + place: array for name in ARRAYS if (array := own.pop(name)) is not None})
            del own["sets"]
            return own | {
                "key": str(each.key),
                "seeds": each.sets.seeds,
                "training": each.training and each.training.model_dump(),
                "permuted": each.permuted and facts_of(each.permuted, f"{place}-permuted"),
            }

        facts = [facts_of(each, str(index)) for index, each in enumerate(predictions)]
        np.savez(self.folder / SEALED, allow_pickle=False, facts=json.dumps(facts), **arrays)
        self._add_to_seal(SEALED)

    def unseal(self) -> list[Predictions]:
        def unsealed(facts: dict[str, Any], place: str) -> Predictions:
            facts |= {name: arrays.get(name + place) for name in ARRAYS}
            seeds, training, permuted = tuple(facts.pop("seeds")), facts["training"], facts.get("permuted")
            facts["sets"] = LabelSets(seeds, len(facts["predicted"]) - (len(seeds) or 1))
            facts["permuted"] = permuted and unsealed(permuted, f"{place}-permuted")
            facts["key"], facts["training"] = Key.parse(facts["key"]), training and Training(**training)
            return Predictions(**facts)

        self.verify(SEALED)
        with np.load(self.folder / SEALED) as arrays:
            return [
                unsealed(each, str(index)) for index, each in enumerate(json.loads(arrays["facts"].item()))
            ]

    def write(self, name: str, table: pl.DataFrame) -> None:
        table.write_csv(self.folder / name)
        self._add_to_seal(name)

    def _add_to_seal(self, name: str) -> None:
        hashes = self.hashes() if (self.folder / SEAL).exists() else {}
        seal = {"format": "bcipress-seal-v1", "sha256": hashes | {name: sha256_of(self.folder / name)}}
        (self.folder / SEAL).write_text(json.dumps(seal, indent=2) + "\n", encoding="utf-8")


def _naming(key: Key, seed: object) -> dict[str, pl.Expr]:
    named = {"arm": key.arm, "condition": key.condition, "seed": None if seed is None else str(seed)}
    return {name: pl.lit(value, pl.String) for name, value in named.items()}


def _without_empty(table: pl.DataFrame) -> pl.DataFrame:
    return table.drop(name for name in ("condition", "seed") if table[name].null_count() == table.height)


def trial_rows(truth: Truth, predictions: Predictions, label_set: int, seed: object) -> pl.DataFrame:
    """Set one label set's predictions beside the truth, in the columns that `[predictions]` reads."""
    true, predicted = truth.labels[predictions.rows], predictions.predicted[label_set]
    columns: dict[str, object] = {
        "fold": predictions.folds[label_set if predictions.folds.ndim == 2 else ...] + 1
    }
    if truth.classes:
        names = pl.Series(truth.classes, dtype=pl.Enum(truth.classes))
        columns |= {"truth": names.gather(true), "predicted": names.gather(predicted)}
        for kind, given in (("score", predictions.scores), ("probability", predictions.probabilities)):
            if given is not None:
                by_class = zip(truth.classes, given[label_set].astype(float).T, strict=True)
                columns |= {f"{kind}_{name}": values for name, values in by_class}
    for number, name in enumerate(truth.targets):
        columns |= {f"truth_{name}": true[:, number], f"predicted_{name}": predicted[:, number]}
    return (
        truth.ids[predictions.rows]
        .with_columns(**_naming(predictions.key, seed))
        .hstack(pl.DataFrame(columns))
    )


def predictions_table(truth: Truth, predictions: list[Predictions]) -> pl.DataFrame:
    parts = [
        trial_rows(truth, each, label_set, seed)
        for each in predictions
        for label_set, seed in enumerate(each.sets.seeds or [None])
    ]
    return _without_empty(pl.concat(parts, how="diagonal"))


def scores_table(by_result: dict[str, Scores]) -> pl.DataFrame:
    parts = [
        pl.DataFrame(
            {"result": result, "person": scores.people, "metric": metric, "score": values[label_set]}
        )
        .with_columns(**_naming(key, seed))
        .select("result", "person", "arm", "condition", "seed", "metric", "score")
        for result, scores in by_result.items()
        for key, by_metric in scores.values.items()
        for metric, values in by_metric.items()
        for label_set, seed in enumerate(scores.sets[key].seeds or [None])
        if scores.is_per_person(metric)
    ]
    return _without_empty(pl.concat(parts)) if parts else pl.DataFrame({"person": []})


def trials_table(trials: TrialSet) -> pl.DataFrame:
    """Let the researcher trace a trial's number back to its file and event."""
    theirs = trials.columns.drop("person").rename(lambda name: "source_" * (name in ("trial", "file")) + name)
    return trials.ids.select("person", "trial", file=trials.file).hstack(theirs)
