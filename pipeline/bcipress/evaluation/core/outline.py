"""The part of a study file that names its result's parts, whatever the source of its data."""

import hashlib
import re
from collections.abc import Sequence
from typing import Literal

from pydantic import PrivateAttr, field_validator

from bcipress.evaluation.core.contrasts import ContrastSettings
from bcipress.evaluation.core.setting_types import OneOrMore
from bcipress.release.fields import Id, Text
from bcipress.release.model import Condition, Dataset, Method
from bcipress.settings import Settings, SettingsFile


class DatasetCredit(Settings, Dataset):
    id: Id
    simulated: bool = False


class NamedArm(Settings):
    id: Id
    label: Text | None = None
    description: Text | None = None
    role: Literal["decoder", "control"] | None = None
    methods: OneOrMore[Text] = []
    """Ids or names of the methods that it uses, by which a site finds it beside others."""


def named_methods(names: Sequence[str]) -> dict[str, Method]:
    """Give methods that a study names their ids. One name gives one id, in any study."""
    return {_method_id(name): Method(name=name) for name in names}


def _method_id(name: str) -> str:
    # EEGNet++ is not EEGNet, but CSP+LDA is CSP + LDA.
    words = re.findall("[a-z0-9]+", re.sub(r"(?<=[\w+])\+(?!\w)", " plus ", name.lower()))
    if (key := "-".join(words)[:100]) and name.isascii():
        return key
    return f"{key or 'method'}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


class NamedCondition(Settings):
    id: Id
    label: Text | None = None
    group: Text | None = None
    description: Text | None = None
    value: float | None = None

    def published(self) -> Condition:
        named = self.model_dump(include=set(NamedCondition.model_fields))
        return Condition.model_validate(named | {"label": self.label or self.id})


class Outline(Settings):
    id: Id
    title: Text
    unit: Text = "person"
    dataset: DatasetCredit | None = None
    arms: Sequence[NamedArm] = []
    conditions: Sequence[NamedCondition] = []
    condition_unit: Text | None = None
    contrasts: list[ContrastSettings] = []

    _file: SettingsFile = PrivateAttr()

    @field_validator("contrasts")
    @classmethod
    def _numbered(cls, contrasts: list[ContrastSettings]) -> list[ContrastSettings]:
        return [each.placed(place) for place, each in enumerate(contrasts)]

    def at(self, *key: str | int) -> str:
        """Return `file:line: key`, to start a message with."""
        return self._file.at(*key)

    @property
    def people(self) -> str:
        """What this study calls its people, in the plural."""
        return "people" if self.unit == "person" else f"{self.unit}s"
