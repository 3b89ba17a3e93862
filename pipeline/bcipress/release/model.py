"""The release: one typed model, from which its JSON Schema is generated.

Docstrings here are the schema's descriptions. A field that has no meaning for an entry is null.
"""

from datetime import date
from enum import Enum, auto
from typing import Annotated, Any, Final, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from bcipress.release.fields import Count, Id, MetricId, Sha256, Text, Url
from bcipress.release.key import Key
from bcipress.release.metrics import METRICS

SCHEMA_VERSION: Final = "bcipress-release-v1"


Share = Annotated[float, Field(ge=0, le=1)]


class Kind(Enum):
    """What a field's numbers are. Unmarked, a float under a metric is on that metric's scale."""

    OTHER = auto()
    """A figure on a scale of its own."""
    BY_NAME = auto()
    """Counts whose names are wording."""
    SETTING = auto()
    """It describes what was run, and is no figure."""
    INCIDENTAL = auto()
    """It may differ between two runs of the same work."""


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
    short_name: Text | None = None
    """For lists and headings."""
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
    seed: Annotated[int | Text, Kind.SETTING]
    mean: float


class PermutationTest(Part):
    """The whole cohort was relabelled `count` times, and every fold refitted."""

    count: Annotated[Count, Field(ge=1)]
    p_value: Annotated[Share, Kind.OTHER]
    """One-sided: (1 + permutations at least as good) / (1 + count)."""


class Uncertain(Part):
    interval_95: tuple[float, float] | None
    no_interval_reason: Text | None = None
    """Given exactly when the interval is null. It completes "no interval: …"."""


class Estimate(Uncertain):
    """An equal-weight mean over the cohort. Scores are proportions; errors are in the target's units."""

    mean: float
    shuffles: ShuffleRange | None = None
    per_seed_means: list[SeedMean] | None = None


class ArmEstimate(Estimate):
    """An equal-weight mean over the cohort, with what else is known of the people's scores."""

    sd: Annotated[float | None, Kind.OTHER] = Field(default=None, ge=0)
    """The standard deviation over people."""
    permutation: PermutationTest | None = None
    majority_rate: float | None = None
    """Beside accuracy: the score of always answering the commonest class of the scored trials."""


class Encoder(Part):
    """The network behind an arm."""

    name: Text
    weights: Literal["pretrained", "random"]
    weights_sha256: Sha256 | None = None
    parameters: Count | None = None
    channels_left_out: list[Text] = []
    channel_mapping: dict[Text, Text] = {}
    """The network's own name for each channel that it knows by another."""
    pretraining_differences: list[Text] = []
    """Sentences on where the study's preprocessing differs from that of the pretraining."""
    pretraining_overlap: Text | None = None
    """Whether these recordings were in the pretraining data. Null for random weights."""


class Training(Part):
    """What fitting cost, for this implementation on this device."""

    fits: Count
    seconds: Annotated[float, Kind.INCIDENTAL] = Field(ge=0)
    device: Annotated[Text, Kind.INCIDENTAL]
    epochs: tuple[Count, Count] | None = None
    """With early stopping: the earliest and the latest epoch that a fit kept."""


def _name_each_metric(schema: dict[str, Any]) -> None:
    estimate = schema["additionalProperties"]
    schema["properties"] |= dict.fromkeys(METRICS, estimate)
    schema["additionalProperties"] = False


class Confusion(Part):
    classes: list[Text] = Field(min_length=2)
    rows: Annotated[list[list[Share]], Kind.OTHER]
    """A row a true class: the mean over people of the share that was given each class."""


class Tuned(Part):
    """One combination of the settings that were tried."""

    values: Annotated[dict[Text, Any], Kind.SETTING]
    folds: Count
    """In how many fits it won, on training people alone."""


class Arm(Part):
    """One decoder or control in one condition, with an estimate under each metric's id."""

    model_config = ConfigDict(extra="allow", json_schema_extra=_name_each_metric)
    __pydantic_extra__: dict[str, ArmEstimate | None] = Field(init=False)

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
    confusion: Confusion | None = None
    tuning: list[Tuned] | None = None
    test_data_used: Text | None = None
    """A sentence on which unlabelled test data the arm used. Every page that shows the arm prints it."""

    @property
    def key(self) -> str:
        return str(Key(self.id, self.condition))

    @property
    def estimates(self) -> dict[str, ArmEstimate]:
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
    p_value: Annotated[Share | None, Kind.OTHER] = None
    """Two-sided, from the interval's own statistic."""
    p_adjusted: Annotated[Share | None, Kind.OTHER] = None
    """By Holm's method, over the result's contrasts in this metric."""
    margin: Annotated[float | None, Kind.OTHER] = Field(default=None, gt=0)
    """The declared difference below which the two sides count as the same."""


class Condition(Part):
    """A way of training and testing, such as from one language to another."""

    id: Id
    label: Text
    group: Text | None = None
    """Conditions of one group share a colour and a marker."""
    description: Text | None = None
    held_out: Text | None = None
    """In place of the design's, where the conditions hold out different things."""
    value: Annotated[float | None, Kind.OTHER] = None
    """Its place on a curve, in the result's `condition_unit`."""


class Cohort(Part):
    id: Id
    """The same wherever the same people are used, so that they are counted once."""
    people: Annotated[Count, Field(ge=1)]
    unit: Text = "people"
    """What `people` counts, in the plural: a source's fields or folders are not proven to be people."""
    trials: Count | None = None
    trial_unit: Text = "trials"
    counts: Annotated[dict[Text, Count], Kind.BY_NAME] = {}
    """Further totals by name, such as runs, channels or the trials of each class."""
    exclusions: Annotated[dict[Text, Count], Kind.BY_NAME] = {}
    """What was left out, by reason."""
    exclusions_by_class: Annotated[dict[Text, Count], Kind.BY_NAME] = {}
    """How many labelled trials of each class were rejected or left out."""
    notes: list[Text] = []


class DesignKind(Part):
    """A design in fields that a program can compare."""

    apart: list[Text]
    """What no scored trial shares with its model's training trials, such as "person" or "session"."""
    shared_training: bool
    """Whether scored people trained each other's models, which makes their scores dependent."""
    one_label_each: bool = False
    """Whether each person has one label, so that a score is a share of people."""


class Design(Part):
    """What was kept out of training."""

    held_out: Text
    """It completes "tested on …": "people not used in training"."""
    description: Text
    folds: Annotated[Count | None, Kind.SETTING] = None
    kind: DesignKind | None = None
    leakage_allowed: bool = False
    """Windows of one event or one-label recording lie on both sides, so no score shows decoding."""


class Uncertainty(Part):
    method: Literal["corrected", "t", "percentile", "wilson", "none"]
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
    condition_unit: Text | None = None
    """What the conditions' values count, such as "calibration trials of each class"."""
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
    supersedes: list[Id] | None = None
    """Ids of every earlier result that this one replaces. Null leaves that to the release's `supersedes`."""
    self_check: Annotated[Audit | None, Kind.INCIDENTAL] = None
    """What every `evaluate` verifies."""
    audit: Annotated[Audit | None, Kind.INCIDENTAL] = None
    """What `audit`, or the original publisher, verified."""


class PooledContrast(Uncertain):
    """A contrast's random-effects mean over several datasets."""

    id: Id
    label: Text
    mean_change: float
    results: list[Id] = Field(min_length=3)
    tau: Annotated[float, Kind.OTHER] = Field(ge=0)
    """The standard deviation between the datasets' true differences, by Paule and Mandel's method."""
    p_value: Annotated[Share | None, Kind.OTHER] = None
    p_adjusted: Annotated[Share | None, Kind.OTHER] = None
    """By Holm's method, over the pooled contrasts in this metric."""
    left_out: dict[Id, Text] = {}
    """Why each other result with this contrast is not pooled. It completes "not pooled: …"."""


class Unpooled(Part):
    """A declared contrast that has no pooled difference."""

    id: Id
    label: Text
    reason: Text
    """It completes "not pooled: …"."""


class MeanRank(Uncertain):
    """An arm's mean place over results, in each one's primary metric. The best place is 1."""

    arm: Text
    mean_rank: float = Field(ge=1)


class Overview(Part):
    """What several results say together. Scores are never averaged across them."""

    pooled_contrasts: dict[MetricId, list[PooledContrast]] = {}
    not_pooled: list[Unpooled] = []
    contrasts: list[Id] = []
    """The ids of both kinds, in the order in which they were declared."""
    ranks: list[MeanRank] = []
    """Of the arms that ran everywhere."""
    method: list[Note] = []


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


class Bundle(Part):
    """What a reader needs, besides the data, to run the study again."""

    study: Text
    """The name of the study file, which is one of `files`."""
    files: dict[Text, str]
    """The text of the study and of its own Python modules, by path within the study's folder."""
    other_files: dict[Text, Sha256] = {}
    """Files that the study names and the bundle leaves out, such as weights."""


class Provenance(Part):
    inputs_sha256: Sha256 | None = None
    """One hash over every input file."""
    study: Annotated[dict[str, Any] | None, Kind.SETTING] = None
    """The study's settings, without paths or people's ids."""
    software: Annotated[dict[Text, Text], Kind.INCIDENTAL] = {}
    bundle: Annotated[Bundle | None, Kind.SETTING] = None
    """Given where the study has `share = true`."""


class Release(Part):
    """Aggregate results, with all that is needed to read and credit them."""

    schema_version: Literal["bcipress-release-v1"]
    release_id: Id
    generated_at: Annotated[date, Kind.INCIDENTAL]
    written_at: Annotated[AwareDatetime | None, Kind.INCIDENTAL] = None
    """It orders the releases of one day."""
    title: Text
    question: Text
    scope: Text | None = None
    keywords: list[Text] = []
    """Further words by which a search finds its results."""
    origin: Literal["evaluated", "predictions", "scores", "carried_over", "simulated"]
    publisher: Publisher | None = None
    """Given exactly when the figures were carried over."""
    supersedes: list[Id] = []
    """Ids of the releases that this one corrects or replaces."""
    datasets: dict[Id, Dataset]
    methods: dict[Id, Method] = {}
    results: dict[Id, Result] = Field(min_length=1)
    overview: Overview | None = None
    """Given where one study has several protocols or datasets."""
    not_evaluated: list[Pending] = []
    not_published: list[Text] = []
    provenance: Provenance = Field(default_factory=Provenance)
