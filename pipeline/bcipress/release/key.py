"""How studies, releases and pages name an arm: `arm`, `arm@condition` or `protocol/arm@condition`."""

from typing import NamedTuple, Self


class Key(NamedTuple):
    arm: str
    condition: str | None = None
    protocol: str | None = None
    """The id of the protocol's result. None within one result."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a key within one result. An imported arm's name may hold any character."""
        arm, at, condition = text.rpartition("@")
        return cls(arm, condition) if at else cls(text)

    def __str__(self) -> str:
        within = self.arm if self.condition is None else f"{self.arm}@{self.condition}"
        return f"{self.protocol}/{within}" if self.protocol else within
