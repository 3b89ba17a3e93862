"""The release: one typed model, from which its JSON Schema is generated.

Docstrings here are the schema's descriptions. A field that has no meaning for an entry is null.
"""

from datetime import date
from typing import Annotated, Any, Final, Literal

from pydantic import BaseModel, ConfigDict, Field

from bcipress.release.fields import Count, Id, MetricId, Sha256, Text, Url
from bcipress.release.metrics import METRICS

SCHEMA_VERSION: Final = "bcipress-release-v1"


class Part(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )


class Link(Part):
    label: Text
    url: Url


class Note(Part):
    """A paragraph under a short heading."""

    topic: Text
    text: Text


class Dataset(Part):
    """Whose recordings these are, and on what terms."""

    name: Text
    description: Text | None = None
    version: Text | None = None
    source: Url | None = None
    license: Text
    license_url: Url | None = None
    attribution: Text
    ethics: Text | None = None
    """What the source says of ethics approval. Null is printed as a gap."""
    consent: Text | None = None
    """What the source says of consent. Null is printed as a gap."""
    notes: list[Text] = []
    """Such as where a missing statement was looked for, or the privacy review."""
    links: list[Link] = []
    reviewed_at: date | None = None


class Method(Part):
    """A feature, classifier or pretrained model, with its credit."""

    name: Text
    description: Text | None = None
    code_license: Text | None = None
    """Null where it was not established."""
    pretrained: bool = False
    weights_license: Text | None = None
    """Of a pretrained model's weights; null where it was not established."""
    notes: list[Text] = []
    links: list[Link] = []


class ShuffleRange(Part):
    """Means after fitting to shuffled training labels. It shows what chance produces, and is no interval."""

    replicates: Annotated[Count, Field(ge=1)]
    shuffled_mean: float
    lowest_replicate: float
    highest_replicate: float


class SeedMean(Part):
    seed: int | Text
    mean: float


class Uncertain(Part):
    interval_95: tuple[float, float] | None
    no_interval_reason: Text | None = None
    """Given exactly when the interval is null. It completes "no interval: …"."""


class Estimate(Uncertain):
    """An equal-weight mean over the cohort. Scores are proportions; errors are in the target's units."""

    mean: float
    shuffles: ShuffleRange | None = None
    per_seed_means: list[SeedMean] | None = None


class Encoder(Part):
    """The network behind an arm."""

    name: Text
    weights: Literal["pretrained", "random"]
    weights_sha256: Sha256 | None = None
    parameters: Count | None = None
    channels_left_out: list[Text] = []
    pretraining_overlap: Text | None = None
    """Whether these recordings were in the pretraining data. Null for random weights."""


class Training(Part):
    """What fitting cost, for this implementation on this device."""

    fits: Count
    seconds: float = Field(ge=0)
    device: Text


def _name_each_metric(schema: dict[str, Any]) -> None:
    estimate = schema["additionalProperties"]
    schema["properties"] |= dict.fromkeys(METRICS, estimate)
    schema["additionalProperties"] = False


def entry_key(arm: str, condition: str | None) -> str:
    """How contrasts and pages refer to an arm in a condition."""
    return f"{arm}@{condition}" if condition else arm


class Arm(Part):
    """One decoder or control in one condition, with an estimate under each metric's id."""

    model_config = ConfigDict(extra="allow", json_schema_extra=_name_each_metric)
    __pydantic_extra__: dict[str, Estimate | None] = Field(init=False)

    id: Id
    label: Text
    role: Literal["decoder", "control"]
    condition: Id | None = None
    description: Text | None = None
    methods: list[Id] = []
    """Keys of the release's `methods`."""
    trainable_parameters: Count | None = None
    encoder: Encoder | None = None
    training: Training | None = None

    @property
    def key(self) -> str:
        return entry_key(self.id, self.condition)

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {metric: estimate for metric, estimate in self.__pydantic_extra__.items() if estimate}


class Contrast(Uncertain):
    """The mean over people of one side's score minus the other's."""

    id: Id
    label: Text
    arm: list[Text] = Field(min_length=1)
    """Entries as `arm` or `arm@condition`. Several are averaged within each person."""
    minus: list[Text] = Field(min_length=1)
    mean_change: float
    helped: Count | None = None
    """People with a higher score, or a lower error, on the first side."""
    harmed: Count | None = None
    tied: Count | None = None


class Condition(Part):
    """A way of training and testing, such as from one language to another."""

    id: Id
    label: Text
    group: Text | None = None
    """Conditions of one group share a colour and a marker."""
    description: Text | None = None


class Cohort(Part):
    id: Id
    """The same wherever the same people are used, so that they are counted once."""
    people: Annotated[Count, Field(ge=1)]
    unit: Text = "people"
    """What `people` counts, in the plural: a source's fields or folders are not proven to be people."""
    trials: Count | None = None
    trial_unit: Text = "trials"
    counts: dict[Text, Count] = {}
    """Further totals by name, such as runs, channels or the trials of each class."""
    exclusions: dict[Text, Count] = {}
    """What was left out, by reason."""
    notes: list[Text] = []


class Design(Part):
    """What was kept out of training."""

    held_out: Text
    """It completes "scored in …": "a person left out of training"."""
    description: Text
    folds: Count | None = None


class Uncertainty(Part):
    method: Literal["t", "percentile", "wilson", "none"]
    description: Text
    """How the intervals were made, and what they leave out."""


class CountTable(Part):
    id: Id
    title: Text
    columns: list[Text] = Field(min_length=2)
    rows: list[list[Count | Text]] = Field(min_length=1)
    note: Text | None = None


class Reference(Estimate):
    """A figure that stands apart from the arms and is never paired with them."""

    id: Id
    label: Text
    kind: Literal["unpaired", "other_party"]
    """The publisher's own figure from another analysis, or one that someone else reported."""
    metric: MetricId
    chance: float | None = None
    note: Text
    """Why it cannot be compared directly."""
    reported_by: Text | None = None
    source: Link | None = None


class Audit(Part):
    by: Literal["second_implementation", "publisher"]
    """bcipress's separate scoring code, or an audit that the original publisher reports."""
    checked: list[Text]
    not_checked: list[Text]
    largest_difference: float | None = Field(default=None, ge=0)


class Result(Part):
    """One protocol on one cohort of one dataset."""

    id: Id
    title: Text
    question: Text
    dataset: Id
    task: Text | None = None
    configuration: Text | None = None
    """Tells apart results on one cohort, such as "58 channels"."""
    cohort: Cohort
    design: Design
    metrics: list[MetricId] = Field(min_length=1)
    """The first is the primary one."""
    chance: dict[MetricId, float] = {}
    error_unit: Text | None = None
    conditions: list[Condition] = []
    arms: list[Arm] = Field(min_length=1)
    paired_contrasts: dict[MetricId, list[Contrast]] = {}
    """In the order in which they were declared."""
    uncertainty: Uncertainty
    shuffle_design: Text | None = None
    count_tables: list[CountTable] = []
    references: list[Reference] = []
    method: list[Note] = []
    reading: Text | None = None
    """The author's own reading of the figures."""
    prior_exposure: Text | None = None
    limitations: list[Text] = []
    claims_not_supported: list[Text] = []
    self_check: Audit | None = None
    """What every `evaluate` verifies."""
    audit: Audit | None = None
    """What `audit`, or the original publisher, verified."""


class Pending(Part):
    """An analysis with no figure."""

    id: Id
    title: Text
    status: Literal["not_run", "withheld"] = "not_run"
    reason: Text
    dataset: Id | None = None


class Publisher(Part):
    """Who first published figures that were carried over."""

    name: Text
    url: Url
    citation: Text
    doi: Text | None = None
    license: Text
    license_url: Url | None = None
    release_id: Text | None = None


class Provenance(Part):
    inputs_sha256: Sha256 | None = None
    """One hash over every input file."""
    study: dict[str, Any] | None = None
    """The study's settings, without paths or people's ids."""
    software: dict[Text, Text] = {}


class Release(Part):
    """Aggregate results, with all that is needed to read and credit them."""

    schema_version: Literal["bcipress-release-v1"]
    release_id: Id
    generated_at: date
    title: Text
    question: Text
    scope: Text | None = None
    origin: Literal["evaluated", "predictions", "scores", "carried_over", "simulated"]
    publisher: Publisher | None = None
    """Given exactly when the figures were carried over."""
    supersedes: list[Id] = []
    """Ids of the releases that this one corrects or replaces."""
    datasets: dict[Id, Dataset]
    methods: dict[Id, Method] = {}
    results: dict[Id, Result] = Field(min_length=1)
    not_evaluated: list[Pending] = []
    not_published: list[Text] = []
    provenance: Provenance = Field(default_factory=Provenance)
