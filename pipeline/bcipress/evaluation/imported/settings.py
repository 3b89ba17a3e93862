"""The `[predictions]` and `[scores]` tables, for work that was done elsewhere."""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag, field_validator

from bcipress.evaluation.core.outline import DatasetCredit
from bcipress.evaluation.core.phrases import within_one
from bcipress.evaluation.core.setting_types import Label, OneOrMore
from bcipress.evaluation.tables.patterns import Patterns
from bcipress.prose import with_article
from bcipress.release.designs import DECLARED
from bcipress.release.fields import MetricId, Text
from bcipress.release.model import Design
from bcipress.settings import Settings

_DESIGNS = {
    "cross-person": (
        "{a_person} left out of training",
        "no model was trained on the {person} that it was scored on",
    ),
    "cross-dataset": (
        "{a_person} from a dataset left out of training",
        "the models were trained on other datasets",
    ),
    "cross-session": (
        "a session left out of the same {person}’s training",
        "each session was scored by a model fitted on that {person}’s other sessions",
    ),
    "cross-run": (
        "a run left out of the same {person}’s training",
        "each run was scored by a model fitted on that {person}’s other runs",
    ),
    "within-session": (
        "trials left out of the same session’s training",
        "trials were scored by a model fitted on other trials of the same session",
    ),
    "within-person": (
        "trials left out of the same {person}’s training",
        "trials were scored by a model fitted on other trials of the same {person}",
    ),
}
DESIGNS = tuple(_DESIGNS)
DesignName = Literal[
    "cross-person", "cross-dataset", "cross-session", "cross-run", "within-session", "within-person"
]


class OwnDesign(Settings):
    held_out: Text
    description: Text


def _name_or_table(given: Any) -> str:
    return "table" if isinstance(given, dict | OwnDesign) else "name"


class ResultFiles(Settings):
    files: Patterns = Field(min_length=1, exclude=True)
    design: Annotated[
        Annotated[DesignName, Tag("name")] | Annotated[OwnDesign, Tag("table")], Discriminator(_name_or_table)
    ]
    arm_columns: list[str] = []

    @field_validator("design", mode="before")
    @classmethod
    def _in_our_words(cls, given: Any) -> Any:
        return given.replace("-subject", "-person") if isinstance(given, str) else given

    def worded_design(self, person: str, one_label_each: bool = False) -> Design:
        if isinstance(self.design, OwnDesign):
            return Design(held_out=self.design.held_out, description=self.design.description)
        words = {"person": person, "a_person": with_article(person)}
        held_out, description = (text.format(**words) for text in _DESIGNS[self.design])
        kind = DECLARED[self.design].model_copy(update={"one_label_each": one_label_each})
        return Design(held_out=held_out, description=f"The authors declare that {description}.", kind=kind)

    def limitations(self, what: str, person: str) -> list[str]:
        found = [
            f"bcipress {what} but did not see the training, so it cannot confirm the "
            "design or rule out leakage."
        ]
        if self.design in DESIGNS[2:]:
            found.append(within_one(person))
        return found


_Shared = Literal["person", "arm", "condition", "seed", "session", "run", "fold", "dataset", "score"]


class PredictionFiles(ResultFiles):
    columns: dict[Literal[_Shared, "trial", "truth", "predicted"], str] = {}
    classes: list[Label] = []
    ignore: OneOrMore[str] = []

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


class ScoreFiles(ResultFiles, ScoreFacts):
    columns: dict[_Shared, str] = {}
    percent: bool = False
