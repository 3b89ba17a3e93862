"""From a study's one source to per-person scores. `evaluate` and `audit` both go this way."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from bcipress.errors import InputError, raise_any
from bcipress.evaluation.assembly import Measured
from bcipress.evaluation.cache import Cache
from bcipress.evaluation.description import describe
from bcipress.evaluation.experiment import Experiment, prepare
from bcipress.evaluation.protocol import Protocol
from bcipress.evaluation.scoring import private_run
from bcipress.evaluation.scoring.private_run import PrivateRun
from bcipress.evaluation.scoring.records import Predictions, Truth
from bcipress.evaluation.scoring.scorer import score
from bcipress.evaluation.study import Study
from bcipress.evaluation.study_checks import study_problems
from bcipress.evaluation.workshop import Progress, Workshop
from bcipress.files import private_folder

StrPath = str | PathLike[str]


@dataclass(frozen=True)
class Job:
    """A checked study, with where its data lie and where its work is done."""

    study: Study
    root: Path
    data: Path | None
    epochs: Any
    workshop: Workshop

    @classmethod
    def open(
        cls,
        given: StrPath | Mapping[str, Any],
        *,
        data: StrPath | None,
        root: StrPath,
        epochs: Any,
        jobs: int | None,
        scheduler: str | None,
        progress: Progress | None,
    ) -> "Job":
        study = Study.read(given)
        problems = list(study_problems(study, has_epochs=epochs is not None))
        problems += [
            f"{folder}: there is no such folder."
            for folder in (root, data)
            if folder and not Path(folder).is_dir()
        ]
        if jobs == 0:
            problems.append("jobs cannot be 0. Give a number of processes, or -1 for one a core.")
        raise_any(problems)
        workshop = Workshop(
            Cache(private_folder(Path(root)) / "cache" / "evaluation"), jobs, scheduler, progress
        )
        return cls(study, Path(root), Path(data) if data else None, epochs, workshop)

    @cached_property
    def folder(self) -> Path:
        """Where the study's files are looked for."""
        if self.data is None and (recordings := self.study.recordings) and self.study.dataset:
            return (
                recordings.fetch(private_folder(self.root) / "data" / self.study.dataset.id)
                or self.study.folder
            )
        return self.data or self.study.folder

    @cached_property
    def experiment(self) -> Experiment | None:
        source = self.study.signal_source
        if self.epochs is not None:
            from bcipress.evaluation.sources.epochs import entries_from_epochs

            entries = entries_from_epochs(self.epochs, self.study.recordings)
        elif source:
            entries = source.entries(self.folder)
        else:
            return None
        return prepare(self.study, entries, source.reading_key() if source else "", self.workshop)

    def measure(self, run: PrivateRun, predict: Callable[[Experiment], list[Predictions]]) -> list[Measured]:
        if "scores" in self.study.sources:
            from bcipress.evaluation.sources.scores import read_scores

            measured = [
                Measured(protocol, scores) for protocol, scores in read_scores(self.study, self.folder)
            ]
        elif experiment := self.experiment:
            protocol = describe(experiment)
            run.seal(predict(experiment))
            measured = [self._scored(protocol, experiment.truth, run)]
            run.write(private_run.TRIALS, _trials_table(experiment.table))
        else:
            from bcipress.evaluation.sources.predictions import read_predictions

            protocol, truth, predictions = read_predictions(self.study, self.folder)
            run.seal(predictions)
            measured = [self._scored(protocol, truth, run)]
        run.write(
            private_run.SCORES, private_run.scores_table({each.protocol.id: each.scores for each in measured})
        )
        return measured

    def _scored(self, protocol: Protocol, truth: Truth, run: PrivateRun) -> Measured:
        """Score what the seal holds, and nothing that is still in memory."""
        predictions = run.unseal()
        try:
            scores = score(truth, predictions, protocol.metrics)
        except InputError as error:
            raise InputError(
                *(f"{self.study.at('scoring', 'metrics')}: {cause}" for cause in error.problems)
            ) from None
        run.write(private_run.PREDICTIONS, private_run.predictions_table(truth, predictions))
        return Measured(protocol, scores, truth, predictions)


def _trials_table(table: pl.DataFrame) -> pl.DataFrame:
    """Let the researcher trace a trial's number back to its file and event."""
    ours = {"person": "person", "trial": "_trial", "file": "_file"}
    theirs = (
        pl.col(name).alias(f"source_{name}" if name in ours else name)
        for name in table.columns
        if name[:1] != "_" and name != "person"
    )
    return table.select(*(pl.col(column).alias(name) for name, column in ours.items()), *theirs)
