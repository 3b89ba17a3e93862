"""Small helpers for English sentences, which messages, releases and pages share."""

from collections.abc import Iterable


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def full_stop(text: str) -> str:
    """End text with a full stop, unless it has its own ending."""
    return text if text.rstrip('”’"')[-1:] in ".?!:。" else f"{text}."


def sentence(text: str) -> str:
    return full_stop(capital(text))


def series(items: Iterable[str], last: str = "and") -> str:
    *first, final = items
    return f"{', '.join(first)} {last} {final}" if first else final


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeio' else 'a'} {noun}"
