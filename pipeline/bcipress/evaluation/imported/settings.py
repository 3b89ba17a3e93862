"""The `[predictions]` and `[scores]` tables, for work that was done elsewhere."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from bcipress.errors import suggest
from bcipress.evaluation.core.outline import DatasetCredit
from bcipress.evaluation.core.phrases import within_one
from bcipress.evaluation.core.setting_types import Label, OneOrMore, Selection
from bcipress.evaluation.tables.patterns import Patterns
from bcipress.release.designs import DECLARED
from bcipress.release.fields import MetricId, Text
from bcipress.release.metrics import METRICS
from bcipress.release.model import Design
from bcipress.settings import Settings

_DESIGNS = {
    "cross-person": (
        "{people} not used in training",
        "no model was trained on the {person} that it was tested on",
    ),
    "cross-dataset": (
        "{people} from a dataset not used in training",
        "the models were trained on other datasets",
    ),
    "cross-session": (
        "sessions of the same {person} not used in training",
        "each session was scored by a model trained on that {person}’s other sessions",
    ),
    "cross-run": (
        "runs of the same {person} not used in training",
        "each run was scored by a model trained on that {person}’s other runs",
    ),
    "within-session": (
        "trials of the same session not used in training",
        "trials were scored by a model trained on other trials of the same session",
    ),
    "within-person": (
        "trials of the same {person} not used in training",
        "trials were scored by a model trained on other trials of the same {person}",
    ),
}
DESIGNS = tuple(_DESIGNS)
DesignName = Literal[
    "cross-person", "cross-dataset", "cross-session", "cross-run", "within-session", "within-person"
]
CrossSubjectMode = Literal[
    "train",
    "train_trialwise",
    "train_and_target_unlabeled_20p",
    "train_and_target_unlabeled_50p",
    "train_and_target_unlabeled_full",
    "train_and_target_labeled_20p",
    "train_and_target_labeled_50p",
]
"""As MOABB names them."""


class OwnDesign(Settings):
    held_out: Text
    description: Text


def _name_or_table(given: Any) -> str:
    return "table" if isinstance(given, dict | OwnDesign) else "name"


_Declared = Annotated[
    Annotated[DesignName, Tag("name")] | Annotated[OwnDesign, Tag("table")], Discriminator(_name_or_table)
]


class ResultFiles(Settings):
    # Files, sheets and ignored columns may be named after people, so a release does not record them.
    files: Patterns = Field(min_length=1, exclude=True)
    sheet: OneOrMore[Label] = Field(default=[], exclude=True)
    ignore: OneOrMore[str] = Field(default=[], exclude=True)
    design: _Declared | None = None
    folds: int | None = Field(default=None, ge=2)
    arm_columns: list[str] = []
    keep: Selection = {}
    drop: Selection = {}

    @field_validator("design", mode="before")
    @classmethod
    def _in_our_words(cls, given: Any) -> Any:
        return given.replace("-subject", "-person") if isinstance(given, str) else given

    @property
    def named_columns(self) -> dict[str, str]:
        """Headers by role."""
        return dict(getattr(self, "columns", {}))

    @property
    def levels(self) -> list[str]:
        """What the header rows name, in a table as papers print it."""
        return list(getattr(self, "across", []))

    def worded_design(self, person: str, people: str, one_label_each: bool = False) -> Design:
        assert self.design
        if isinstance(self.design, OwnDesign):
            return Design(held_out=self.design.held_out, description=self.design.description)
        held_out, description = (text.format(person=person, people=people) for text in _DESIGNS[self.design])
        kind = DECLARED[self.design].model_copy(update={"one_label_each": one_label_each})
        declared = f"The authors declare that {description}."
        return Design(held_out=held_out, description=declared, folds=self.folds, kind=kind)

    def limitations(self, what: str, person: str) -> list[str]:
        found = [
            f"bcipress {what} but did not see the training, so it cannot confirm the "
            "design or rule out leakage."
        ]
        if self.design in DESIGNS[2:]:
            found.append(within_one(person))
        return found


_Shared = Literal["person", "arm", "condition", "seed", "session", "run", "fold", "dataset"]


class PredictionFiles(ResultFiles):
    design: _Declared
    columns: dict[Literal[_Shared, "trial", "truth", "predicted", "score"], str] = {}
    classes: list[Label] = []
    score_means: Literal["class", "confidence"] | None = None

    @field_validator("classes")
    @classmethod
    def _distinct(cls, classes: list[str]) -> list[str]:
        if len(classes) == 1 or len(set(classes)) < len(classes):
            raise ValueError("list at least two classes, each once.")
        return classes


class ScoreFacts(Settings):
    """What a file of scores does not say of itself. An entry of `[[datasets]]` overrides `[scores]`."""

    metric: OneOrMore[MetricId] = []
    classes: int | None = Field(default=None, ge=2)
    people: int | None = Field(default=None, ge=1)


class ScoredDataset(DatasetCredit, ScoreFacts):
    pass


_ScoreRole = Literal[_Shared, "metric", "score"]


class ScoreFiles(ResultFiles, ScoreFacts):
    columns: dict[str, str] = {}
    across: OneOrMore[Literal[_Shared, "metric"]] = []
    percent: bool = False
    cs_mode: CrossSubjectMode | None = None

    @field_validator("columns")
    @classmethod
    def _known_roles(cls, columns: dict[str, str]) -> dict[str, str]:
        known = [*get_args(_ScoreRole), *METRICS]
        for role in (role for role in columns if role not in known):
            raise ValueError(f"{role!r} is not known. {suggest(role, known)}")
        return columns

    @model_validator(mode="after")
    def _one_layout(self) -> Self:
        if self.across and self.arm_columns:
            raise ValueError("across reads every column of scores, so remove arm_columns.")
        if len(set(self.across)) < len(self.across):
            raise ValueError("across names what each header row holds, and no two hold the same.")
        return self
