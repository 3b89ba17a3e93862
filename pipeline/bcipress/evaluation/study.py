"""The study file's tables and keys."""

from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from bcipress.evaluation.deep.settings import Adapt, FrozenEncoder
from bcipress.evaluation.fitting.estimators import Lda, ScikitLearn
from bcipress.evaluation.fitting.models import Logistic, Lookup, Majority, Mean, Prior, Ridge
from bcipress.evaluation.signals import features, spectra
from bcipress.evaluation.signals.source import SignalSource
from bcipress.evaluation.signals.steps import Step
from bcipress.evaluation.signals.trials import Trials
from bcipress.evaluation.sources.moabb_datasets import Moabb
from bcipress.evaluation.sources.recordings import Recordings
from bcipress.evaluation.sources.result_settings import PredictionFiles, ScoreFacts, ScoreFiles
from bcipress.evaluation.sources.simulation import Simulation
from bcipress.evaluation.vocabulary import OneOrMore, Selection
from bcipress.release.fields import Id, MetricId, Text
from bcipress.release.model import Condition, Dataset, Pending, Reference
from bcipress.settings import Settings, SettingsFile, check_settings, read_settings

MAX_SHUFFLES = 10_000
MAX_DRAWS = 1_000_000

AnyFeature = Annotated[
    spectra.Spectrum
    | spectra.BandPower
    | spectra.BandRatio
    | features.Amplitude
    | features.Raw
    | features.Mask
    | features.Columns
    | features.Time
    | FrozenEncoder,
    Field(discriminator="kind"),
]
AnyModel = Annotated[
    Ridge | Logistic | Lda | ScikitLearn | Majority | Prior | Mean | Lookup | Adapt,
    Field(discriminator="kind"),
]
Shuffles = Annotated[int, Field(ge=0, le=MAX_SHUFFLES)]


class DatasetCredit(Settings, Dataset):
    id: Id
    simulated: bool = False


class ScoredDataset(DatasetCredit, ScoreFacts):
    pass


class Split(Settings):
    hold_out: OneOrMore[str] = Field(default=["person"], min_length=1)
    folds: Annotated[int, Field(ge=2)] | None = None
    """How many groups the last of `hold_out` is dealt into."""
    gap: float = Field(default=0, ge=0)

    def makes_blocks(self, columns: Collection[str]) -> bool:
        """An experiment's own blocks come first: contiguous ones would cut through them."""
        return self.hold_out == ["block"] and "block" not in columns


class ConditionSettings(Settings):
    id: Id
    label: Text | None = None
    group: Text | None = None
    description: Text | None = None
    train: Selection = {}
    test: Selection = {}
    split: Split | None = None

    def published(self) -> Condition:
        return Condition(
            id=self.id, label=self.label or self.id, group=self.group, description=self.description
        )


class Scoring(Settings):
    metrics: OneOrMore[MetricId] = []
    interval: Literal["t", "percentile"] = "t"
    draws: int = Field(default=10_000, ge=1_000, le=MAX_DRAWS)
    seed: int = Field(default=0, ge=0)
    shuffles: Shuffles = 0
    shuffle_within: OneOrMore[str] = ["person"]
    error_unit: Text | None = None

    def metrics_for(self, classes: int, targets: int) -> list[str]:
        return self.metrics or [
            "balanced_accuracy" if classes else "equal_axis_mae" if targets > 1 else "mae"
        ]


class ArmSettings(Settings):
    id: Id
    label: Text | None = None
    description: Text | None = None
    role: Literal["decoder", "control"] | None = None
    channels: OneOrMore[str] = []
    without_channels: OneOrMore[str] = []
    steps: list[Step] = []
    features: OneOrMore[AnyFeature] = []
    model: AnyModel | None = None
    shuffles: Shuffles | None = None


class ContrastSettings(Settings):
    id: Id | None = None
    label: Text | None = None
    arm: OneOrMore[str] = Field(min_length=1)
    minus: OneOrMore[str] = Field(min_length=1)


class PendingSettings(Settings, Pending):
    pass


class ReferenceSettings(Settings, Reference):
    interval_95: tuple[float, float] | None = None

    @model_validator(mode="before")
    @classmethod
    def _say_why_not(cls, given: Any) -> Any:
        if isinstance(given, dict) and "interval_95" not in given:
            return {"no_interval_reason": "none was reported", **given}
        return given


class Study(Settings):
    id: Id
    title: Text
    question: Text
    task: Text | None = None
    configuration: Text | None = None
    unit: Text = "person"
    limitations: OneOrMore[Text] = []
    claims_not_supported: OneOrMore[Text] = []
    prior_exposure: Text | None = None
    not_evaluated: OneOrMore[PendingSettings] = []
    not_published: OneOrMore[Text] = []
    supersedes: OneOrMore[Id] = []
    acknowledge_one_person_difference: OneOrMore[Id] = []

    dataset: DatasetCredit | None = None
    datasets: list[ScoredDataset] = []
    recordings: Recordings | None = None
    moabb: Moabb | None = None
    predictions: PredictionFiles | None = None
    scores: ScoreFiles | None = None
    simulation: Simulation | None = None

    trials: Trials | None = None
    split: Split = Field(default_factory=Split)
    conditions: list[ConditionSettings] = []
    scoring: Scoring = Field(default_factory=Scoring)
    arms: list[ArmSettings] = []
    contrasts: list[ContrastSettings] = []
    references: list[ReferenceSettings] = []

    _file: SettingsFile = PrivateAttr()

    @model_validator(mode="before")
    @classmethod
    def _sentences_as_pending(cls, given: Any) -> Any:
        """`not_evaluated` takes plain sentences as well as tables."""
        if not isinstance(given, dict) or "not_evaluated" not in given:
            return given
        listed = (
            given["not_evaluated"] if isinstance(given["not_evaluated"], list) else [given["not_evaluated"]]
        )
        tables = [
            {"title": entry, "reason": "It was not run."} if isinstance(entry, str) else entry
            for entry in listed
        ]
        named = [
            {"id": f"not-evaluated-{number}", **table} if isinstance(table, dict) else table
            for number, table in enumerate(tables, 1)
        ]
        return {**given, "not_evaluated": named}

    @model_validator(mode="after")
    def _datasets_are_for_scores(self) -> Self:
        if self.datasets and not self.scores:
            raise ValueError("[[datasets]] is for a file of [scores]. Any other study has one [dataset].")
        return self

    @classmethod
    def read(cls, given: str | PathLike[str] | Mapping[str, Any]) -> Self:
        """Read a study file, or the same tables given as a dictionary."""
        if isinstance(given, Mapping):
            file = SettingsFile(Path("study"), "")
            study = check_settings(dict(given), file, cls)
        else:
            study, file = read_settings(Path(given), cls)
        study._file = file
        return study

    def at(self, *key: str | int) -> str:
        """Return `file:line: key`, to start a message with."""
        return self._file.at(*key)

    @property
    def folder(self) -> Path:
        return self._file.path.parent

    @property
    def sources(self) -> dict[str, Settings]:
        named = {name: getattr(self, name, None) for name in SOURCES}
        return {name: source for name, source in named.items() if source is not None}

    @property
    def signal_source(self) -> SignalSource | None:
        return next((source for source in self.sources.values() if isinstance(source, SignalSource)), None)

    @property
    def condition_ids(self) -> list[str | None]:
        """A study that names no condition has one, which is None."""
        return [condition.id for condition in self.conditions] or [None]

    @property
    def splits(self) -> list[Split]:
        """One for each of `condition_ids`."""
        return [condition.split or self.split for condition in self.conditions] or [self.split]

    @property
    def people(self) -> str:
        """What this study calls its people, in the plural."""
        return "people" if self.unit == "person" else f"{self.unit}s"


SOURCES = ("recordings", "predictions", "scores", "moabb", "simulation")
