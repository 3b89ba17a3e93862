"""The arms, conditions and contrasts of a pilot, which bci.report lays out in three ways."""

from itertools import permutations
from typing import Any

from bcipress.prose import capital
from bcipress.release.bci_report import common
from bcipress.release.bci_report.common import Part
from bcipress.release.bci_report.prose import facts, sentences, words
from bcipress.release.bci_report.tracing import Node
from bcipress.release.key import Key
from bcipress.release.metrics import METRICS

ROLES = {"EEG": "decoder", "control": "control"}
# Where a result is a list of directions, its one decoder has no name of its own.
DECODER = {"id": "eeg", "label": "EEG decoder", "role": "decoder"}


def figures(result: Node, metric: str) -> Part:
    layout = _by_direction if "directions" in result else _by_condition if "conditions" in result else _plain
    conditions, arms, contrasts = layout(result, metric)
    return {
        "conditions": conditions,
        "arms": sorted(arms, key=lambda arm: arm["role"] != "decoder"),
        "paired_contrasts": {metric: contrasts} if contrasts else {},
    }


def estimate(score: Node, reason: str = "") -> Part:
    if not isinstance(score.value, dict):
        return {"mean": score, **common.interval(score.becomes(None), reason)}
    part = {"mean": score["mean"], **common.interval(score.get("interval_95"), reason)}
    score.refuse_rest()
    return part


def _plain(result: Node, metric: str) -> tuple[list[Part], list[Part], list[Part]]:
    arms = {key: _named(key, arm) | _estimates(arm, metric) for key, arm in result["arms"].items()}
    decoders = [key for key, arm in arms.items() if arm["role"] == "decoder"]
    shuffled = result.get("permutation_control") or result.get("label_shuffle").get("representations")
    for key, source in shuffled.rest("design").items():
        # With a single decoder, its shuffles are filed under the metric.
        owner = decoders[0] if key == metric and len(decoders) == 1 else key
        if arm := source.becomes(owner).choose(arms):
            arm[metric]["shuffles"] = _shuffles(source, metric)

    named = {key: result[key] for key in result.value or () if "_minus_" in key} if arms else {}
    contrasts = [
        _contrast(key, source, metric, *([side] for side in key.partition("_minus_")[::2]))
        for key, source in [*named.items(), *result.get("contrasts").items()]
    ]
    if paired := result.get("paired"):
        contrasts += _between_decoders(paired, metric, {key: arms[key][metric]["mean"] for key in decoders})
    return [], list(arms.values()), contrasts


def _between_decoders(source: Node, metric: str, means: dict[str, Node]) -> list[Part]:
    if len(means) != 2:
        source.complain("a paired comparison needs exactly two EEG arms")
        return []
    # Only prose says which side is subtracted, so go by the order that gives the published difference.
    change = source[f"{metric}_difference"]["mean"].number
    arm, minus = min(
        permutations(means), key=lambda two: abs(means[two[0]].number - means[two[1]].number - change)
    )
    return [_contrast(f"{arm}_minus_{minus}", source, metric, [arm], [minus])]


def _by_condition(result: Node, metric: str) -> tuple[list[Part], list[Part], list[Part]]:
    reason = result["uncertainty"]["kind"].text.rpartition("because ")[2]
    conditions, arms = [], []
    for source in result["conditions"]:
        for key, arm in source["arms"].items():
            scores = _estimates(arm, metric, reason)
            arms.append(_named(key, result["arms"][key]) | {"condition": source["id"]} | scores)
        condition: Part = {"id": source["id"], "label": source["label"]}
        described = [sentences(source.get("design")) or "", *facts(source.rest())]
        conditions.append(condition | {"description": " ".join(described).strip() or None})
    return conditions, arms, []


def _by_direction(result: Node, metric: str) -> tuple[list[Part], list[Part], list[Part]]:
    directions = list(result["directions"])
    arms: list[Part] = []
    for source in directions:
        controls, here = source["controls"], {"condition": source["id"]}
        decoder: Part = DECODER | here | _estimates(source, metric, "", "train_language", "test_language")
        if shuffled := controls.get("label_shuffle"):
            decoder[metric]["shuffles"] = _shuffles(shuffled[metric], metric)
        arms.append(decoder)
        for key, arm in controls.items():
            if key != "label_shuffle":
                control = {"id": key, "label": arm["label"], "role": "control"}
                arms.append(control | here | _estimates(arm, metric))
    conditions = [{"id": each["id"], "label": each["label"], "group": each["kind"]} for each in directions]

    def across(key: str, source: Node, among: list[Node]) -> Part:
        sides = (
            [str(Key(str(DECODER["id"]), each["id"].text)) for each in among if each["kind"].text == kind]
            for kind in ("cross-language", "within-language")
        )
        return _contrast(key, source, metric, *sides)

    contrasts = []
    for language, source in (overall := result.get("contrast")).get("by_training_language").items():
        among = [each for each in directions if each["train_language"].text.lower() == language]
        contrasts.append(across(f"cross_minus_within_{language}", source, among))
    return (
        conditions,
        arms,
        [across("cross_minus_within", overall, directions), *contrasts] if overall else [],
    )


def _named(key: str, arm: Node) -> Part:
    return {
        "id": arm.becomes(key),
        "label": arm["label"],
        "role": arm["kind"].choose(ROLES),
        "description": sentences(arm.get("description")),
    }


def _estimates(arm: Node, metric: str, reason: str = "", *without: str) -> dict[str, Any]:
    reason = arm.get("interval_note").text or reason
    found = {
        name: estimate(arm[name], reason) for name in [metric, *(name for name in METRICS if name in arm)]
    }
    arm.refuse_rest("label", "kind", *without)
    return found


def _shuffles(source: Node, metric: str) -> Part:
    if len(bounds := list(source["observed_range"])) != 2:
        source["observed_range"].complain("give the lowest and the highest replicate")
    return {
        "replicates": source["replicates"],
        "shuffled_mean": source[f"{metric}_mean"],
        **dict(zip(("lowest_replicate", "highest_replicate"), bounds, strict=False)),
    }


def _contrast(key: str, source: Node, metric: str, *sides: list[str]) -> Part:
    change = estimate(source[f"{metric}_difference"], source.get("interval_note").text)
    helped = source.get(f"people_with_{key.replace('_minus_', '_above_')}")
    everyone = helped and helped.value == source.get("people").value
    return {
        "id": source.becomes(key),
        "label": capital((source.get("label") or source.get("comparison")).text or words(key)),
        "arm": source.becomes(sides[0]),
        "minus": source.becomes(sides[1]),
        "mean_change": change.pop("mean"),
        **change,
        "helped": helped,
        **dict.fromkeys(("harmed", "tied"), 0 if everyone else None),
    }
