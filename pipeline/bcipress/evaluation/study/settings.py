"""The study file's tables and keys."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, PrivateAttr, model_validator

from bcipress.evaluation.core.outline import DatasetCredit, NamedArm, Outline
from bcipress.evaluation.core.setting_types import OneOrMore, Positive
from bcipress.evaluation.imported.settings import PredictionFiles, ScoredDataset, ScoreFiles
from bcipress.evaluation.models.built_in import Lda, Logistic, Lookup, Majority, Mean, Prior, Ridge
from bcipress.evaluation.models.cca import Cca
from bcipress.evaluation.models.deep.settings import Adapt, FrozenEncoder
from bcipress.evaluation.models.estimators import ScikitLearn
from bcipress.evaluation.recordings.files import Recordings
from bcipress.evaluation.recordings.moabb_datasets import Moabb
from bcipress.evaluation.recordings.simulation import Simulation
from bcipress.evaluation.scoring.settings import Permutations, Scoring, Shuffles
from bcipress.evaluation.signals import features, spectra
from bcipress.evaluation.signals.source import SignalSource
from bcipress.evaluation.signals.steps import ArmStep
from bcipress.evaluation.signals.trials import Trials
from bcipress.evaluation.splits.settings import ConditionSettings, PlannedCondition, Split, plan_conditions
from bcipress.release.fields import Id, MetricId, Text
from bcipress.release.model import Pending, Reference
from bcipress.settings import Settings, SettingsFile, check_settings, read_settings

SOURCES = ("recordings", "predictions", "scores", "moabb", "simulation")
Place = tuple[str | int, ...]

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
    Ridge | Logistic | Lda | Cca | ScikitLearn | Majority | Prior | Mean | Lookup | Adapt,
    Field(discriminator="kind"),
]


class ArmSettings(NamedArm):
    channels: OneOrMore[str] = []
    without_channels: OneOrMore[str] = []
    steps: list[ArmStep] = []
    features: OneOrMore[AnyFeature] = []
    model: AnyModel | None = None
    tune: dict[str, Annotated[list[JsonValue], Field(min_length=1)]] = {}
    train_on: Literal["calibration"] | None = None
    shuffles: Shuffles | None = None
    permutations: Permutations | None = None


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


class _PerProtocol(Settings):
    """What a study says once, or each of its protocols for itself."""

    task: Text | None = None
    configuration: Text | None = None
    limitations: OneOrMore[Text] = []
    recordings: Recordings | None = None
    moabb: Moabb | None = None
    predictions: PredictionFiles | None = None
    scores: ScoreFiles | None = None
    simulation: Simulation | None = None
    trials: Trials | None = None
    references: list[ReferenceSettings] = []


class ProtocolSettings(_PerProtocol):
    id: Id
    title: Text
    unit: Text | None = None
    dataset: DatasetCredit | None = None
    split: Split | None = None
    conditions: list[ConditionSettings] = []
    metrics: OneOrMore[MetricId] = []
    seconds_per_trial: Positive | None = None
    error_unit: Text | None = None
    arms: OneOrMore[str] = []


class Study(_PerProtocol, Outline):
    question: Text
    keywords: OneOrMore[Text] = []
    claims_not_supported: OneOrMore[Text] = []
    prior_exposure: Text | None = None
    not_evaluated: OneOrMore[PendingSettings] = []
    not_published: OneOrMore[Text] = []
    share: bool | None = None
    supersedes: OneOrMore[Id] = []
    acknowledge_one_person_difference: OneOrMore[Id] = []

    datasets: list[ScoredDataset] = []
    split: Split = Field(default_factory=Split)
    conditions: list[ConditionSettings] = []
    scoring: Scoring = Field(default_factory=Scoring)
    arms: list[ArmSettings] = []
    protocols: list[ProtocolSettings] = []

    _places: dict[Place, Place] = PrivateAttr(default={})
    """In a study that stands for one protocol: where its keys are in the file."""

    @model_validator(mode="before")
    @classmethod
    def _shared_with_protocols(cls, given: Any) -> Any:
        """A source or `[trials]` at the top gives defaults for the keys of each protocol's own."""
        if not (
            isinstance(given, dict) and isinstance(protocols := given.get("protocols"), list) and protocols
        ):
            return given
        shared = {key: table for key in (*SOURCES, "trials") if isinstance(table := given.get(key), dict)}

        def filled(own: Any) -> Any:
            if not isinstance(own, dict):
                return own
            keys = [key for key in shared if key in own or key == "trials" or own.keys().isdisjoint(SOURCES)]
            return own | {
                key: shared[key] | table for key in keys if isinstance(table := own.get(key, {}), dict)
            }

        return {key: given[key] for key in given if key not in shared} | {
            "protocols": list(map(filled, protocols))
        }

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
        own = next((size for size in (2, 1, 0) if key[:size] in self._places and (size or not key)), None)
        return super().at(*key) if own is None else super().at(*self._places[key[:own]], *key[own:])

    def standing_for(self, changes: dict[str, Any], places: dict[Place, Place]) -> Self:
        copy = self.model_copy(update=changes | {"protocols": []})
        copy._places = places
        return copy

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
    def origin(self) -> str:
        credited = [*self.datasets, *filter(None, [self.dataset])]
        if (self.signal_source and self.signal_source.simulated) or any(each.simulated for each in credited):
            return "simulated"
        return next((name for name in ("predictions", "scores") if name in self.sources), "evaluated")

    @property
    def planned_conditions(self) -> list[PlannedCondition]:
        return plan_conditions(self.split, self.conditions, not (self.trials and self.trials.targets))

    @property
    def splits(self) -> list[Split]:
        """One for each condition that the file names."""
        return [condition.split or self.split for condition in self.conditions] or [self.split]
