"""The standard methods behind a pilot's arms. bci.report names them in prose only."""

import re

from bcipress.release.bci_report.common import Part
from bcipress.release.bci_report.prose import spelled
from bcipress.release.bci_report.tracing import Node

# The ids are those of the built-in methods, so that each has one page.
METHODS = {
    "band-power": {"name": "Band power", "description": "Each channel’s power within frequency bands."},
    "logistic": {"name": "Logistic regression", "description": "A linear classifier with an L2 penalty."},
    "ridge": {"name": "Ridge", "description": "Least squares with an L2 penalty."},
}
_NAMED_BY = {"band-power": r"band[- ]power|relative bands", "logistic": r"logistic", "ridge": r"\bridge"}


def name_methods(arms: list[Part], method: Node) -> None:
    """Give each arm the methods that its own words name, or that the result gives for arms like it."""
    stated = method.value if isinstance(method.value, dict) else {}
    for arm in arms:
        own = " ".join(_text(arm.get(key)) for key in ("label", "description"))
        if arm["role"] == "decoder":
            shared = ["probe", "model", *["inputs"] * ("encoder" not in arm)]
        else:
            shared = ["probe"] if re.search(r"\bsame\b.* probe", own) else []
        words = " ".join([own, *(spelled(stated.get(key, "")) for key in shared)])
        named = [key for key, pattern in _NAMED_BY.items() if re.search(pattern, words, re.IGNORECASE)]
        arm["methods"] = [*arm.get("methods", []), *named]


def used_in(results: dict[str, Part]) -> dict[str, Part]:
    named = [key for result in results.values() for arm in result["arms"] for key in arm["methods"]]
    return {key: method for key, method in METHODS.items() if key in named}


def _text(value: object) -> str:
    return spelled(value.value if isinstance(value, Node) else value or "")
