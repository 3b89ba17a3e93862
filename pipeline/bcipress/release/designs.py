"""A result's design in fields, also where its release is older than those fields."""

from typing import Any

from bcipress.release.model import DesignKind, Release, Result

DECLARED = {
    "cross-person": DesignKind(apart=["person"], shared_training=True),
    "cross-dataset": DesignKind(apart=["dataset", "person"], shared_training=False),
    "cross-session": DesignKind(apart=["session"], shared_training=False),
    "cross-run": DesignKind(apart=["run"], shared_training=False),
    "within-session": DesignKind(apart=["trial within a session"], shared_training=False),
    "within-person": DesignKind(apart=["trial"], shared_training=False),
}
"""The designs that imported results can declare."""


def kind_of_splits(held_out: list[list[str]], one_label_each: bool) -> DesignKind:
    """Take the columns that each condition holds out."""
    return DesignKind(
        apart=sorted(set.intersection(*map(set, held_out))),
        shared_training=any("person" in columns for columns in held_out),
        one_label_each=one_label_each,
    )


def design_kind(release: Release, result: Result) -> DesignKind | None:
    """Return None where the design is known only in words."""
    study: dict[str, Any] = release.provenance.study or {}
    if result.design.kind or not study:
        return result.design.kind
    one_label_each = result.uncertainty.method == "wilson"
    if imported := study.get("predictions") or study.get("scores"):
        declared = DECLARED.get(str(imported.get("design")))
        return declared and declared.model_copy(update={"one_label_each": one_label_each})
    splits = [each.get("split") or study.get("split", {}) for each in study.get("conditions") or [{}]]
    return kind_of_splits([split.get("hold_out", ["person"]) for split in splits], one_label_each)
