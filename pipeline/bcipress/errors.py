"""Mistakes that a user can fix, and the wording that helps them do it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib.util import find_spec


class InputError(Exception):
    """One or more mistakes in the user's input. Each names its file and its cause."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


class AuditError(Exception):
    """A check of sealed predictions or published figures failed."""


@contextmanager
def located(where: object) -> Iterator[None]:
    """Put a file, or a `file:line: key`, before each problem that the block raises."""
    try:
        yield
    except InputError as error:
        raise InputError(*(f"{where}: {problem}" for problem in error.problems)) from error.__cause__


@contextmanager
def collected(problems: list[str]) -> Iterator[None]:
    """Add the block's problems to a list and go on, so that all are reported at once."""
    try:
        yield
    except InputError as error:
        problems += error.problems


def raise_any(problems: Iterable[str]) -> None:
    """Report all mistakes at once, if there are any."""
    if found := list(dict.fromkeys(problems)):
        raise InputError(*found)


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or else lists them."""
    by_folded = {choice.casefold(): choice for choice in known}
    if close := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[close[0]]!r}?"
    return f"Choose from: {some(by_folded.values(), 20)}." if by_folded else "There is none to choose from."


def some(names: Iterable[object], most: int = 6) -> str:
    """List names for a message, cutting a long list short."""
    listed = [str(name) for name in names]
    return ", ".join(listed[:most]) + (f" and {len(listed) - most} more" if len(listed) > most else "")


def require_extra(module: str, extra: str, needed_for: str) -> None:
    """Stop, with the command to run, when an optional dependency is not installed."""
    if find_spec(module) is None:
        raise InputError(
            f"{needed_for} needs the {extra!r} extra. Install it from bcipress's folder with "
            f'`pip install ".[{extra}]"`, or from its git address with '
            f'`pip install "bcipress[{extra}] @ git+URL"`.'
        )
