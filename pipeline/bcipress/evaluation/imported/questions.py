"""Refusals that one line of the study settles."""

from typing import Any

from bcipress.errors import InputError


class Question(InputError):
    """`draft` writes `key` with a TODO that asks for `wanted`, and reads on as if it held `assumed`."""

    def __init__(
        self, problem: str, key: tuple[str, ...] = (), wanted: str = "", assumed: Any = None
    ) -> None:
        super().__init__(problem)
        self.key, self.wanted, self.assumed = key, wanted, assumed
