"""bci.report's fragments and loose facts, as text that can stand on a page."""

import re
from typing import Any

from bcipress.prose import capital, sentence
from bcipress.release.bci_report.tracing import Node

PUBLISHER = "BCI Report"
SPELLINGS = {"eeg": "EEG", "hz": "Hz", "lora": "LoRA", "sha256": "SHA-256"}


def in_third_person(value: Any) -> Any:
    """On someone else's pages, "this site" and "the owner" would claim the work for them."""
    match value:
        case dict():
            return {key: in_third_person(inner) for key, inner in value.items()}
        case list():
            return [in_third_person(inner) for inner in value]
        case str():
            return re.sub(
                r"\bthe (site )?owner\b", f"{PUBLISHER}’s owner", value.replace("this site", PUBLISHER)
            )
        case _:
            return value


def words(key: str) -> str:
    return " ".join(SPELLINGS.get(word, word) for word in key.split("_"))


def sentences(*nodes: Node) -> str | None:
    return " ".join(sentence(node.text) for node in nodes if node) or None


def spelled(value: object) -> str:
    match value:
        case dict():
            return "; ".join(_named(key, inner) for key, inner in value.items() if inner is not None)
        case list():
            return ", ".join(
                f"({spelled(each)})" if isinstance(each, dict) else spelled(each) for each in value
            )
        case bool():
            return "yes" if value else "no"
        case _:
            return str(value)


def facts(members: dict[str, Node]) -> list[str]:
    return [sentence(_named(key, node.value)) for key, node in members.items()]


def notes(members: dict[str, Node]) -> list[dict[str, str]]:
    return [
        {"topic": capital(words(key)), "text": sentence(text) if " " in text else text}
        for key, node in members.items()
        if (text := spelled(node.value))
    ]


def _named(key: str, value: object) -> str:
    return (
        f"{words(key)} ({spelled(value)})" if isinstance(value, dict) else f"{words(key)}: {spelled(value)}"
    )
