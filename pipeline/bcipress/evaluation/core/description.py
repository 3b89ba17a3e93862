"""All that a result says besides its figures. Every kind of source fills one in."""

from dataclasses import dataclass, field

from bcipress.evaluation.core.contrasts import ContrastSettings
from bcipress.evaluation.core.outline import DatasetCredit
from bcipress.release.key import Key
from bcipress.release.model import Arm, Condition, CountTable, Design, Method, Note


@dataclass(frozen=True, kw_only=True)
class Description:
    id: str
    title: str
    dataset: DatasetCredit
    design: Design
    metrics: list[str]
    arms: list[Arm]
    """One an arm and condition, without estimates."""
    contrasts: list[ContrastSettings]
    inputs: list[str]
    """The input files' hashes, in an order that does not depend on where they lie."""
    classes: int = 0
    """How many, or 0 where the targets are continuous or it is not known."""
    trials: int | None = None
    conditions: list[Condition] = field(default_factory=list)
    condition_unit: str | None = None
    counts: dict[str, int] = field(default_factory=dict)
    exclusions: dict[str, int] = field(default_factory=dict)
    """Keys read after a number: "windows within the filter's warm-up"."""
    exclusions_by_class: dict[str, int] = field(default_factory=dict)
    private_notes: list[str] = field(default_factory=list)
    """For the terminal alone: they may name people."""
    method: list[Note] = field(default_factory=list)
    methods: dict[str, Method] = field(default_factory=dict)
    count_tables: list[CountTable] = field(default_factory=list)
    people_folds: dict[Key, int] = field(default_factory=dict)
    """As in `Scores`."""
    shuffle_design: str | None = None
    limitations: list[str] = field(default_factory=list)
    personal_columns: set[str] = field(default_factory=set)
    """Columns that the study selects by, and whose values could single out a person."""
    people_seen: set[str] = field(default_factory=set)
    """Every id in the data, also of people who were dropped or left out."""
