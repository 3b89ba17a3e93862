"""The parts that both of bci.report's formats share."""

from typing import Any

from bcipress.prose import sentence
from bcipress.release.bci_report.prose import PUBLISHER, facts, sentences, spelled, words
from bcipress.release.bci_report.tracing import Node
from bcipress.release.designs import DECLARED
from bcipress.release.model import SCHEMA_VERSION

Part = dict[str, Any]

# The key that holds a cohort's size says what was counted.
UNITS = {"people": "people", "source_fields": "subject fields", "nominal_folders": "nominal folders"}
TRIAL_UNITS = {"trials": "trials", "clips": "clips", "two_second_windows": "windows", "events": "events"}
NO_INTERVAL = "the publisher gives none"


def release(root: Node, title: Node | str, question: Node | str) -> Part:
    year = root["generated_at"].text[:4]
    return {
        "schema_version": SCHEMA_VERSION,
        "release_id": root["release_id"],
        "generated_at": root["generated_at"],
        "title": title,
        "question": question,
        "scope": root.get("scope"),
        "origin": "carried_over",
        "publisher": {
            "name": PUBLISHER,
            "url": "https://bci.report",
            "citation": f"{PUBLISHER} ({year}), release {root['release_id'].text}",
            "doi": "10.5281/zenodo.23123296",
            "license": "CC BY 4.0",
            "license_url": "https://creativecommons.org/licenses/by/4.0/",
            "release_id": root["release_id"],
        },
        "not_published": list(root.get("not_published")),
    }


def interval(bounds: Node, reason: str = "") -> Part:
    return {"interval_95": bounds, "no_interval_reason": None if bounds else reason or NO_INTERVAL}


def cohort(source: Node, cohort_id: Node | str) -> Part:
    unit = _first(source, UNITS)
    trial_unit = _first(source, TRIAL_UNITS)
    part = {
        "id": cohort_id,
        "people": source[unit],
        "unit": UNITS[unit],
        "trials": source.get(trial_unit),
        "trial_unit": TRIAL_UNITS[trial_unit],
    }
    exclusions, why = split_counts(source.get("exclusions").rest())
    counts, remarks = split_counts(source.rest())
    return part | {"counts": counts, "exclusions": exclusions, "notes": remarks + why}


def design(source: Node) -> Part:
    """In both formats, each member of the cohort is tested by a model that the others trained."""
    unit = UNITS[_first(source, UNITS)]
    return {"held_out": f"{unit} not used in training", "kind": DECLARED["cross-person"].model_dump()}


def split_counts(members: dict[str, Node]) -> tuple[dict[str, Node], list[str]]:
    """Part whole numbers, by name, from the remarks that stand among them."""
    counts, remarks = {}, []
    for key, node in members.items():
        if type(node.value) is int:
            counts[words(key)] = node
        elif isinstance(node.value, dict):
            inner, more = split_counts(node.rest())
            counts |= {f"{words(key)}: {name}": count for name, count in inner.items()}
            remarks += more
        else:
            remarks += [sentence(node.text)] if key == "note" and node.text else facts({key: node})
    return counts, remarks


def audit(source: Node) -> Part | None:
    if not source:
        return None
    # Our model has no way to show an audit that failed.
    source.get("status").choose({"pass": True})
    checked, not_checked = sentences(source.get("checked")), sentences(source.get("not_checked"))
    largest = source.get("largest_refit_difference") or source.get("largest_metric_difference")
    counts = spelled({key: node.value for key, node in source.rest().items()})
    return {
        "by": "publisher",
        "checked": [text for text in (checked, sentence(counts)) if text],
        "not_checked": [not_checked] if not_checked else [],
        "largest_difference": largest,
    }


def dataset(rights: Node, name: Node | str) -> Part:
    shown = (rights["source"].text, rights.get("licenseUrl").text)
    return {
        "name": name,
        "description": sentences(rights.get("task")),
        "version": rights.get("version"),
        "source": rights["source"],
        "license": rights["license"],
        "license_url": rights.get("licenseUrl"),
        "attribution": rights["attribution"],
        "notes": [review] if (review := rights.get("privacyReview")) else [],
        "links": [link(url) for url in rights.get("reviewBasis") if url.text not in shown],
        "reviewed_at": rights.get("reviewedAt"),
    }


def link(url: Node, label: Node | str = "") -> Part:
    return {"label": label or url.text.removeprefix("https://"), "url": url}


def _first(source: Node, keys: Part) -> str:
    return next((key for key in keys if key in source), next(iter(keys)))
