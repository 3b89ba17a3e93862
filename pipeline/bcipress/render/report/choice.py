"""What a page may choose about a figure or a table. The defaults need no choice."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from bcipress.release.model import Arm
from bcipress.render.report.published import Published, pick


@dataclass(frozen=True)
class Choice:
    arms: Sequence[str] = ()
    conditions: Sequence[str] = ()
    contrasts: Sequence[str] = ()
    metrics: Sequence[str] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    notes: Mapping[str, str] = field(default_factory=dict)
    decimals: int | None = None
    title: str | None = None
    line: str | None = None
    shuffles: str | None = None
    columns: str = "metrics"

    def metric(self, published: Published) -> str:
        return published.metric(self.metrics[0] if self.metrics else None)

    def label(self, published: Published, arm: Arm) -> str:
        return published.label(arm, _own(self.labels, arm) if self.labels else None)

    def condition_label(self, published: Published, condition: str) -> str:
        return self.labels.get(condition) or published.conditions[condition].label

    def note(self, arm: Arm) -> str:
        role = "control" if arm.role == "control" else ""
        own = self.notes and (_own(self.notes, arm) or self.notes.get(arm.condition or ""))
        return f"{role} · {own}" if role and own else own or role

    def entries(self, results: Sequence[Published]) -> list[list[Arm]]:
        """Return each result's chosen entries. An arm need only be in one of the results."""
        self.require_rows(name for each in results for arm in each.result.arms for name in _names(arm))
        if len(results) == 1:
            return [results[0].arms(self.arms, self.conditions)]
        known = [{name for arm in each.result.arms for name in (arm.id, arm.key)} for each in results]
        for name in self.arms:
            pick(name, dict.fromkeys(sorted(set().union(*known))), "none of these results has an arm")
        return [
            each.arms([name for name in self.arms if name in names] or self.arms, self.conditions)
            for each, names in zip(results, known, strict=True)
        ]

    def require_rows(self, known: Iterable[str]) -> None:
        if named := [*self.labels, *self.notes]:
            rows = dict.fromkeys(known)
            for name in named:
                pick(name, rows, "there is no row")


DEFAULTS = Choice()


def _own(texts: Mapping[str, str], arm: Arm) -> str | None:
    return texts.get(arm.key) or texts.get(arm.id)


def _names(arm: Arm) -> list[str]:
    return [arm.id, arm.key, arm.condition] if arm.condition else [arm.id]
