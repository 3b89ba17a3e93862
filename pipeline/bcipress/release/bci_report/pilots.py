"""bci-report-pilot-studies-update-v1: small studies, each with a layout of its own."""

import re
from decimal import Decimal

from bcipress.prose import capital
from bcipress.release.bci_report import common
from bcipress.release.bci_report.common import Part
from bcipress.release.bci_report.pilot_figures import estimate, figures
from bcipress.release.bci_report.prose import facts, notes, sentences, words
from bcipress.release.bci_report.standard_methods import name_methods, used_in
from bcipress.release.bci_report.tracing import Node

COUNT_SECTIONS = ("response_clean_subset", "availability", "quality", "fits")
# Flags for bci.report's own navigation, which the prose repeats wherever they matter.
NAVIGATION = ("pilot", "leaderboard", "model_family", "foundation_model", "fine_tuning", "lora", "encoder")


def convert(root: Node) -> Part:
    results = root["results"].items()
    models = [source["model"] for _, source in results if "model" in source]
    converted = {key: _result(source, root) for key, source in results}
    return common.release(root, root["title"], root["question"]) | {
        "datasets": {key: _dataset(source) for key, source in root["datasets"].items()},
        "results": converted or root["results"],
        "methods": {model["method_slug"].text: _method(model) for model in models} | used_in(converted),
        "not_evaluated": [_not_run(each, root) for each in root.get("status_only")],
    }


def _not_run(source: Node, root: Node) -> Part:
    # Its id starts with that of the pilot that it would extend, if there is one.
    pilots = (pilot for pilot in root.get("pilots") if source["id"].text.startswith(f"{pilot['id'].text}-"))
    return {
        "id": source["id"],
        "title": source["scope"],
        "reason": sentences(source["statement"], source["reason"]),
        "dataset": next((pilot["dataset"] for pilot in pilots), None),
    }


def _result(source: Node, root: Node) -> Part:
    # An error is described by an object, where a score is only named.
    error = source["metric"] if isinstance(source["metric"].value, dict) else source.becomes(None)
    metric = error["id"] if error else source["metric"]
    cohort, uncertainty, chance = source["cohort"], source["uncertainty"], source.get("chance")
    shuffled = source.get("permutation_control") or source.get("label_shuffle")
    part: Part = {
        **{key: source[key] for key in ("id", "title", "question", "dataset")},
        **figures(source, metric.text),
        "task": sentences(source.get("task")),
        "configuration": source.get("configuration").get("label"),
        "design": {
            **common.design(cohort),
            "description": sentences(cohort.get("split"), error.get("aggregation") or source["weighting"]),
            "folds": source.get("fits").get("folds"),
        },
        "cohort": common.cohort(cohort, source.get("same_cohort_as") or source["id"]),
        "metrics": [metric, *source.get("secondary_metrics")],
        "chance": {metric.text: level} if (level := source.get("chance_level")) else chance.rest("note"),
        "error_unit": error.get("unit"),
        "uncertainty": {
            "method": "none" if uncertainty["kind"].text.startswith("none") else "percentile",
            "description": " ".join([sentences(uncertainty["kind"]) or "", *facts(uncertainty.rest())]),
        },
        "shuffle_design": sentences(shuffled.get("design")),
        "references": _earlier(source.get("earlier_analysis"), metric) + _reported(source, root),
        "count_tables": [
            *(table for key in COUNT_SECTIONS for table in _count_tables(key, source.get(key))),
            *_count_tables(
                "earlier_analysis_findings", source.get("earlier_analysis").get("quality_findings")
            ),
        ],
        "reading": sentences(source.get("reading"), source.get("controls_lesson")),
        "prior_exposure": source.get("prior_exposure"),
        # Its unsupported claims are worded as denials, and under our heading would read as the reverse.
        "limitations": _distinct(
            source["limitations"], source.get("release_limits"), source.get("claims_not_supported")
        ),
        "audit": common.audit(source.get("independent_audit")),
    }
    if model := source.get("model"):
        _attach_encoder(part["arms"], model, source.get("pretraining_exposure").get("statement"))
    name_methods(part["arms"], source["method"])
    configuration = {key: node.value for key, node in source.get("configuration").rest().items()}
    described = notes(source["method"].rest() | {"configuration": source.becomes(configuration)})
    return part | {"method": described + notes(_apart(source.rest(*NAVIGATION), source["method"]))}


def _distinct(*lists: Node) -> list[Node]:
    return list({each.text: each.becomes(sentences(each)) for listed in lists for each in listed}.values())


def _apart(members: dict[str, Node], method: Node) -> dict[str, Node]:
    """Keep two notes from having one heading."""
    return {f"{key} settings" if key in method else key: node for key, node in members.items()}


def _count_tables(key: str, source: Node) -> list[Part]:
    members, tables = source.rest(), []
    for name in [name for name, node in members.items() if isinstance(node.value, list)]:
        rows = list(members.pop(name))
        columns = [column for row in rows[:1] for column, _ in row.items()]
        tables.append(_table(name, columns, [[row[column] for column in columns] for row in rows]))
    counts, remarks = common.split_counts(members)
    if counts:
        totals = _table(key, ["what", "count"], [[capital(name), count] for name, count in counts.items()])
        tables.append(totals | {"note": " ".join(remarks) or None})
    return tables


def _table(key: str, columns: list[str], rows: object) -> Part:
    return {
        "id": key,
        "title": capital(words(key)),
        "columns": [capital(words(c)) for c in columns],
        "rows": rows,
    }


def _earlier(source: Node, metric: Node) -> list[Part]:
    note = sentences(source["relation"], source.get("not_attributable"))
    return [
        {"id": key, "label": arm["label"], "kind": "unpaired", "metric": metric, "note": note}
        | estimate(arm[metric.text])
        for key, arm in source["arms"].items()
    ]


def _reported(result: Node, root: Node) -> list[Part]:
    if not (source := result.get("project_reported")):
        return []
    percent, cited = source["mean_accuracy_percent"], source["source"]
    credit = root["datasets"].get(result["dataset"].text)["rights"]["attribution"]
    address = re.search(r"(.+) \((\S+)\)$", cited.text)
    reference = {
        "id": "project_reported",
        "label": source["evaluation"],
        "kind": "other_party",
        "metric": "accuracy",
        "chance": source.get("chance_level"),
        "note": sentences(source["kind"], source["dataset"], source.get("reading")),
        "reported_by": credit.text.partition(" · ")[0] or cited,
        "source": common.link(cited.becomes(address[2]), address[1]) if address else None,
    }
    # In decimal, so that 3.85 gives 0.0385 and no digits of its own.
    return [reference | estimate(percent.becomes(float(Decimal(str(percent.number)) / 100)))]


def _attach_encoder(arms: list[Part], model: Node, overlap: Node) -> None:
    slug = model["method_slug"]
    for arm in arms:
        if isinstance(arm["id"], Node) and arm["id"].text.startswith(slug.text):
            arm["methods"] = [slug]
            arm["encoder"] = {
                "name": model["name"],
                "weights": "pretrained",
                "weights_sha256": model.get("checkpoint").get("sha256"),
                "parameters": model.get("encoder_parameters"),
                "pretraining_overlap": overlap,
            }


def _method(model: Node) -> Part:
    checkpoint = model.get("checkpoint")
    links: list[tuple[Node, Node | str]] = [
        (model.get("paper"), model.get("paper_title")),
        (model.get("repository"), "Code"),
        (checkpoint.get("link"), "Checkpoint"),
    ]
    return {
        "name": model["name"],
        "pretrained": True,
        "code_license": model.get("code_licence"),
        "weights_license": model.get("weights_licence"),
        "links": [common.link(url, label) for url, label in links if url],
        "notes": facts(model.rest() | {f"checkpoint {key}": node for key, node in checkpoint.rest().items()}),
    }


def _dataset(source: Node) -> Part:
    rights, ethics = source["rights"], source["consent_and_ethics"]
    approval, consent = ethics["ethics_approval"], ethics["informed_consent"]
    part = common.dataset(rights, rights["name"])
    part |= {"ethics": approval.get("statement"), "consent": consent.get("statement")}
    documents = [*source.get("documentation"), *(each for each in ethics.get("searched") if "url" in each)]
    titled = {each["url"].text: common.link(each["url"], each.get("title")) for each in documents}
    links = {each["url"].text: each for each in part["links"]} | titled
    gaps = [note for note in (approval.get("note"), consent.get("note")) if note]
    remarks = facts(consent.rest("stated", "quote") | ethics.rest())
    remarks += [text for each in ethics.get("searched") for text in facts({"searched": each})]
    return part | {"links": list(links.values()), "notes": [*gaps, *remarks, *part["notes"]]}
