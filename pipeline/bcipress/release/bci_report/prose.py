"""bci.report's fragments and loose facts, as text that can stand on a page."""

from bcipress.release.bci_report.tracing import Node

SPELLINGS = {"eeg": "EEG", "hz": "Hz", "lora": "LoRA", "sha256": "SHA-256"}


def words(key: str) -> str:
    return " ".join(SPELLINGS.get(word, word) for word in key.split("_"))


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    return capital(text) + ("" if text[-1:] in ".?!" else ".")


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
        {"topic": capital(words(key)), "text": sentence(text)}
        for key, node in members.items()
        if (text := spelled(node.value))
    ]


def _named(key: str, value: object) -> str:
    return (
        f"{words(key)} ({spelled(value)})" if isinstance(value, dict) else f"{words(key)}: {spelled(value)}"
    )
