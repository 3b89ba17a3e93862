"""The study file's `[split]` and `[[conditions]]`."""

from collections.abc import Collection
from typing import Annotated

from pydantic import Field

from bcipress.evaluation.core.outline import NamedCondition
from bcipress.evaluation.core.setting_types import OneOrMore, Selection
from bcipress.settings import Settings


class Split(Settings):
    hold_out: OneOrMore[str] = Field(default=["person"], min_length=1)
    folds: Annotated[int, Field(ge=2)] | None = None
    """How many groups the last of `hold_out` is dealt into."""
    gap: float = Field(default=0, ge=0)

    def makes_blocks(self, columns: Collection[str]) -> bool:
        """An experiment's own blocks come first: contiguous ones would cut through them."""
        return self.hold_out == ["block"] and "block" not in columns


class ConditionSettings(NamedCondition):
    train: Selection = {}
    test: Selection = {}
    split: Split | None = None
