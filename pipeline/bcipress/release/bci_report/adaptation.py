"""bci-report-adaptation-update-v1: one encoder, several update rules, several seeds."""

import re

from bcipress.prose import capital
from bcipress.release.bci_report import common
from bcipress.release.bci_report.common import Part
from bcipress.release.bci_report.prose import facts, notes, sentences
from bcipress.release.bci_report.tracing import Node
from bcipress.release.metrics import METRICS


def convert(root: Node) -> Part:
    sources = root["results"].items()
    results = {key: _result(source) for key, source in sources}
    withheld = list(root.get("status_only"))
    datasets = [
        *(
            _dataset(each["rights"], each["rights"]["name"], each["rights"]["privacyReview"])
            for _, each in sources
        ),
        *(_dataset(each["rights"], each["name"], each["reason"]) for each in withheld),
    ]
    first = next(iter(results.values()), {"title": "Adaptation", "question": "Adaptation"})
    return common.release(root, first["title"], first["question"]) | {
        "datasets": {_id(dataset["name"]): dataset for dataset in datasets},
        "methods": {_model_id(each["model"]): _method(each["model"]) for _, each in sources},
        "results": results or root["results"],
        "not_evaluated": [_withheld(each) for each in withheld],
    }


def _result(source: Node) -> Part:
    rights, method, cohort = source["rights"], source["method"], source["cohort"]
    metrics = list(dict.fromkeys([source["metric"].text, *source["paired_contrasts"].rest()]))
    labels = {arm["id"].text: arm["label"].text for arm in source["arms"]}
    part = {
        "id": source["id"],
        "title": rights["name"],
        "question": capital(source["question"].text).rstrip("?") + "?",
        "dataset": _id(rights["name"]),
        "task": sentences(rights.get("task")),
        "design": {
            **common.design(cohort),
            "description": sentences(source["generalization"], method["aggregation"]),
            "folds": cohort["folds"],
        },
        "cohort": common.cohort(cohort, _id(rights["name"])),
        "metrics": [source["metric"], *metrics[1:]],
        "chance": {metrics[0]: source["chance_level"]},
        "arms": [_arm(arm, source) for arm in source["arms"]],
        "paired_contrasts": {
            metric: [_contrast(each, labels) for each in listed]
            for metric, listed in source["paired_contrasts"].items()
        },
        "uncertainty": {"method": "percentile", "description": method["interval_kind"]},
        "limitations": list(source["limitations"]),
        "audit": common.audit(source.get("independent_audit")),
    }
    return part | {"method": notes(method.rest() | source.rest())}


def _arm(arm: Node, source: Node) -> Part:
    part = {
        "id": arm["id"],
        "label": arm["label"],
        "role": "decoder",
        "methods": [_model_id(source["model"])],
        "trainable_parameters": arm["trainable_parameters"],
        "encoder": {
            "name": source["model"]["name"],
            "weights": "pretrained",
            "weights_sha256": source["model"].get("checkpoint_sha256"),
        },
        **{metric: _estimate(arm[metric]) for metric in METRICS if metric in arm},
    }
    described = {"updates": arm["updates"]}
    for key, node in arm.rest().items():
        if fits := re.fullmatch(r"training_seconds_(\d{1,9})_fits", key):
            part["training"] = {"fits": int(fits[1]), "seconds": node, "device": source["method"]["device"]}
        elif not re.fullmatch(r"evaluation_seconds_\d+_fits|trainable_tensor_bytes", key):
            node.complain("unknown key")
    return part | {"description": " ".join(facts(described))}


def _estimate(score: Node) -> Part:
    return {
        "mean": score["mean"],
        **common.interval(score["bootstrap_95"]),
        "per_seed_means": [{"seed": each["seed"], "mean": each["mean"]} for each in score["per_seed_means"]],
    }


def _contrast(source: Node, labels: dict[str, str]) -> Part:
    arm, minus = source["arm"], source["minus"]
    return {
        **{key: source[key] for key in ("id", "mean_change", "helped", "harmed", "tied")},
        **common.interval(source["bootstrap_95"]),
        "label": f"{arm.choose(labels)} minus {minus.choose(labels)}",
        "arm": [arm],
        "minus": [minus],
    }


def _dataset(rights: Node, title: Node, review: Node) -> Part:
    # This format has no fields for ethics and consent; its review speaks of them in passing.
    statements = re.split(r"(?<=\.) (?=[A-Z])", review.text)
    return common.dataset(rights, title.becomes(_subject(title))) | {
        "ethics": " ".join(each for each in statements if "approval" in each) or None,
        "consent": " ".join(each for each in statements if "consent" in each) or None,
    }


def _method(model: Node) -> Part:
    return {"name": model["name"], "pretrained": True, "notes": facts(model.rest())}


def _withheld(source: Node) -> Part:
    return {
        "id": source["id"],
        "title": source["name"],
        "status": "withheld",
        "reason": " ".join([source["reason"].text, *facts(source.get("design").rest())]),
        "dataset": _id(source["name"]),
    }


def _subject(title: Node) -> str:
    """Titles read "dataset · what was done"."""
    return title.text.partition(" · ")[0]


def _id(title: Node) -> str:
    return "-".join(re.findall("[a-z0-9]+", _subject(title).lower()))


def _model_id(model: Node) -> str:
    """Name the family, so that LaBraM Base is filed with LaBraM's other uses."""
    return _id(model["name"]).partition("-")[0]
