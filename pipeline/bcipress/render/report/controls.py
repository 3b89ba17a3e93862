"""Whether each decoder is separated from each control, read off the published intervals."""

from collections import defaultdict
from enum import Enum

from bcipress.prose import capital, series
from bcipress.release.metrics import METRICS
from bcipress.release.model import Arm, Uncertain
from bcipress.render.document.tree import Node, p
from bcipress.render.report.published import Published

TIE = 1e-9
MOST_NAMED = 4


class Failure(Enum):
    """Why a decoder is not separated from a control."""

    PAIRED_BEHIND = "the paired interval lies on the control’s side of zero"
    BEHIND = "its interval lies {behind} the control’s score"
    PAIRED_SPANS = "the paired interval spans zero"
    OVERLAP = "the intervals overlap"
    HOLDS = "its interval includes the control’s score"
    MEAN_BEHIND = "it has no interval to go by, and its mean lies {behind} the control’s"
    NO_INTERVAL = "it has no interval that could show a separation"


class Lead(Enum):
    """What shows a decoder to be ahead of a control."""

    PAIRED = "the paired interval puts {it} {ahead} {controls}"
    INTERVALS = "{its_interval} lies {ahead} that of {controls}"
    SCORE = "{its_interval} lies {ahead} the score of {controls}"


Standings = tuple[tuple[Failure | Lead, str], ...]
"""One decoder's, each with a control's label."""


def side_of(entry: Uncertain, level: float) -> int | None:
    """Return 1 for an interval above `level`, -1 below, 0 around it, and None if it supports no claim."""
    if not entry.interval_95 or entry.interval_95[1] - entry.interval_95[0] < TIE:
        return None
    return (entry.interval_95[0] > level + TIE) - (entry.interval_95[1] < level - TIE)


class Controls:
    """Each decoder beside the controls of its own condition, in the primary metric."""

    def __init__(self, published: Published) -> None:
        self.published, result = published, published.result
        self.metric = result.metrics[0]
        self.good = -1 if METRICS[self.metric].lower_is_better else 1
        self.controls = [arm for arm in result.arms if arm.role == "control"]
        self._paired: dict[tuple[str, str], int] = {}
        for contrast in reversed(result.paired_contrasts.get(self.metric, [])):
            if len(pair := contrast.arm + contrast.minus) == 2 and (side := side_of(contrast, 0)) is not None:
                self._paired |= {(pair[0], pair[1]): side, (pair[1], pair[0]): -side}
        self.decoders: dict[str, list[tuple[Arm, Standings]]] = defaultdict(list)
        for arm in (arm for arm in result.arms if arm.role == "decoder"):
            beside = (each for each in self.controls if each.condition == arm.condition)
            standings = tuple((self._standing(arm, each), published.label(each)) for each in beside)
            self.decoders[arm.id].append((arm, standings))

    def findings(self) -> list[Node]:
        said = [self._worded(entries) for entries in self.decoders.values()]
        return [p(text) for text in (*said, self.clear_of_chance()) if text] if any(said) else []

    def failures(self, arm_id: str) -> str:
        """Say briefly which controls one decoder is not separated from, and name the others that fail."""
        failed = {
            name: [(arm, found) for arm, standings in entries if (found := _failures(standings))]
            for name, entries in self.decoders.items()
        }
        own = failed.pop(arm_id, [])
        if len({found for _, found in own}) > 1:
            where, name = self._where([arm for arm, _ in own]), self.published.label(own[0][0])
            controls = _quoted([label for _, found in own for _, label in found], "or")
            said = capital(f"{where}“{name}” is not separated from at least one control: {controls}.")
        else:
            said = self._worded(own)
        if others := [self.published.label(found[0][0]) for found in failed.values() if found]:
            verb = "is" if len(set(others)) == 1 else "are each"
            said += f" {_quoted(others)} {verb} not separated from at least one control."
        return said.lstrip()

    def cleared(self, decoder: Arm) -> bool:
        """Whether a decoder is separated from all its controls, with its own interval beyond their scores."""
        standings = next((found for arm, found in self.decoders.get(decoder.id, []) if arm is decoder), ())
        scores = (
            each.estimates[self.metric].mean for each in self.controls if each.condition == decoder.condition
        )
        beyond = all(side_of(decoder.estimates[self.metric], score) == self.good for score in scores)
        return bool(standings) and beyond and not _failures(standings)

    def clear_of_chance(self) -> str:
        """Say which controls find something, or less than nothing, by themselves."""
        if (chance := self.published.result.chance.get(self.metric)) is None:
            return ""
        said = []
        for side, meaning in ((1, "above"), (-1, "below")):
            if clear := [arm for arm in self.controls if side_of(arm.estimates[self.metric], chance) == side]:
                if len({arm.id for arm in clear}) == 1:
                    subject = (
                        f"{self._where(clear)}the control “{self.published.label(clear[0])}” itself lies"
                    )
                else:
                    subject = f"the controls {_few([self.published.name(arm) for arm in clear], 'and')} lie"
                said.append(
                    f"{capital(subject)} {meaning} chance, so chance alone is not the level to compare with."
                )
        return " ".join(said)

    def _standing(self, decoder: Arm, control: Arm) -> Failure | Lead:
        if (side := self._paired.get((decoder.key, control.key))) is not None:
            return (
                Lead.PAIRED if side == self.good else Failure.PAIRED_BEHIND if side else Failure.PAIRED_SPANS
            )
        own, other = decoder.estimates[self.metric], control.estimates[self.metric]
        low, high = other.interval_95 or (other.mean, other.mean)
        sides = {side_of(own, low), side_of(own, high)}
        if None in sides:
            return Failure.MEAN_BEHIND if (other.mean - own.mean) * self.good > TIE else Failure.NO_INTERVAL
        if sides == {self.good}:
            return Lead.INTERVALS if high - low >= TIE else Lead.SCORE
        if sides == {-self.good}:
            return Failure.BEHIND
        return Failure.OVERLAP if high - low >= TIE else Failure.HOLDS

    def _worded(self, entries: list[tuple[Arm, Standings]]) -> str:
        """Word one decoder's standings. Conditions that come out alike share their sentences."""
        alike = defaultdict(list)
        for arm, standings in entries:
            if standings:
                alike[standings].append(arm)
        return " ".join(self._sentences(self._where(arms), arms[0], found) for found, arms in alike.items())

    def _sentences(self, where: str, arm: Arm, standings: Standings) -> str:
        name = f"“{self.published.label(arm)}”"
        ahead, behind = ("above", "below")[:: self.good]
        by_kind = defaultdict(list)
        for kind, label in standings:
            by_kind[kind].append(label)
        failures = [
            f"{_quoted(labels, 'or')} ({kind.value.format(behind=behind)})"
            for kind, labels in by_kind.items()
            if isinstance(kind, Failure)
        ]
        said = [f"{name} is not separated from {', nor from '.join(failures)}"] if failures else []
        for kind, labels in by_kind.items():
            if isinstance(kind, Lead):
                it, its_interval = ("it", "its own interval") if said else (name, f"the interval of {name}")
                said.append(
                    kind.value.format(it=it, its_interval=its_interval, ahead=ahead, controls=_quoted(labels))
                )
        return " ".join(f"{capital(text)}." for text in [where + said[0], *said[1:]])

    def _where(self, arms: list[Arm]) -> str:
        conditions = self.published.conditions
        if len(arms) == len(conditions) > 1:
            return "in every condition, "
        labels = [conditions[arm.condition].label for arm in arms if arm.condition]
        return f"in {_quoted(labels)}, " if labels else ""


def _failures(standings: Standings) -> Standings:
    return tuple(each for each in standings if isinstance(each[0], Failure))


def _quoted(labels: list[str], last: str = "and") -> str:
    return _few([f"“{label}”" for label in dict.fromkeys(labels)], last)


def _few(names: list[str], last: str) -> str:
    if len(names) > MOST_NAMED + 1:
        names = [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED} others"]
    return series(names, last)
