"""The short answer: the finding first, each arm once, the first limitation, and at most 80 words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bcipress.prose import capital, counted, full_stop, sentence, with_article
from bcipress.release.metrics import METRICS
from bcipress.release.model import Arm
from bcipress.render.document.tree import Content, Node, el, joined, text_of
from bcipress.render.report import findings, sentences, wording
from bcipress.render.report.findings import Chance, Finding, Verdict
from bcipress.render.report.published import Published
from bcipress.render.report.wording import fill, strong_number

MOST_WORDS, MOST_LIMIT_WORDS = 80, 40
NOT_ABOVE = (Chance.WORSE, Chance.UNCLEAR, Chance.INTERVAL_ONLY, Chance.TEST_ONLY)


class Room(NamedTuple):
    """How much an answer may say. Whole parts are left out, because a cut clause can change its meaning."""

    design: bool = True
    """What was held out, and why there is no interval. The page gives both again."""
    name_words: int = MOST_WORDS
    comparisons: bool = True


# The first that fits is taken.
ROOMS = (Room(), Room(False), Room(False, 8), Room(False, 5), Room(False, 8, False), Room(False, 5, False))


def main_limit(limitations: Sequence[str]) -> str:
    """Return the first limitation whole or, if it is very long, its first sentence."""
    if not limitations:
        return ""
    text = limitations[0]
    if words_in(text) > MOST_LIMIT_WORDS:
        text = re.split(r"(?<=[a-z]{3}[.!?])\s+(?=[A-Z])", text)[0]
    return sentences.MAIN_LIMIT.format(limit=cut(full_stop(text), MOST_LIMIT_WORDS))


def short_answer(published: Published) -> list[Node]:
    """Answer from the first declared contrast and its decoder, never from whichever scored highest."""
    limit = main_limit(published.result.limitations)
    for room in ROOMS:
        answer = _Answer(published, published.main_arm, published.result.metrics[0], room)
        said: list[Content] = [el("strong", sentence(answer.lead())), answer.score(), answer.why_not()]
        said += [answer.difference(), answer.losses()] if room.comparisons else []
        if (spare := MOST_WORDS - words_in(*said)) >= words_in(limit):
            break
    limit = cut(limit, spare)
    for remark in answer.remarks() if room.comparisons else ():
        if words_in(*said, remark, limit) <= MOST_WORDS:
            said.append(remark)
    return joined(" ", [*said, limit])


@dataclass(frozen=True)
class _Answer:
    published: Published
    arm: Arm
    metric: str
    room: Room

    def lead(self) -> str:
        published, chance = self.published, self._chance(self.arm)
        named = {"baseline": self._baseline}
        said = sentences.LEADS[chance].format(**named, **sentences.DIRECTIONS[self._is_error])
        decoders = [arm for arm in published.result.arms if arm.role == "decoder"]
        if decoders and all(self._chance(arm) in NOT_ABOVE for arm in decoders):
            return sentences.NONE_BEAT_CHANCE.format(**named)
        if (worst := self._worst_standing(self.arm)) is None:
            return said
        if chance is Chance.NO_BASELINE:
            return sentences.CONTROL_LEADS[worst]
        if chance is Chance.BETTER and worst < 1:
            return sentences.BUT.format(first=said, second=sentences.CONTROL_LEADS[worst])
        return said

    def score(self) -> list[Node]:
        published, estimate = self.published, self.arm.estimates[self.metric]
        shown = published.format(self.metric)
        details = [
            wording.interval(published, estimate, shown)
            if estimate.interval_95 or self.room.design
            else sentences.NO_INTERVAL,
            *wording.tests(published, self.arm, self.metric),
            "" if wording.same_for_all(published, estimate) else self._short(published.people),
        ]
        # A unit cannot be cut short, so a long one is left to the figure.
        unit, name = published.unit(self.metric), METRICS[self.metric].name
        opening = capital(sentences.SIMULATED) * (published.release.origin == "simulated")
        return fill(
            sentences.PERCENT_SCORE if shown.percent else sentences.SCORE,
            arm=opening + self._name(self.arm),
            value=strong_number(shown.value(estimate.mean)),
            unit=f" {unit}" if unit and self._short(unit) == unit else "",
            metric=name,
            a_metric=f"{with_article(name.lower()).split()[0]} {name}",
            tested=sentences.TESTED_ON.format(held_out=published.held_out([self.arm])) * self.room.design,
            details="; ".join(filter(None, details)),
        )

    def why_not(self) -> str:
        test = findings.permutation_test(self.published, self.arm, self.metric)
        permutations = test and counted(test.count, "permutation")
        return sentences.WHY_NOT.get(self._chance(self.arm), "").format(permutations=permutations)

    def difference(self) -> list[Node]:
        published = self.published
        if not published.first_contrast or published.result.design.leakage_allowed:
            return []
        contrast, metric = published.first_contrast
        shown, found = published.format(metric, True), findings.of_contrast(published, contrast, metric)
        change, bounds, other = contrast.mean_change, contrast.interval_95, self._other_side
        if other and contrast.arm != [self.arm.key]:
            change, bounds, found = -change, bounds and (-bounds[1], -bounds[0]), found.reversed()
        after = sentences.AFTER_DIFFERENCE.get(found.verdict, "")
        if other and found.clear_lead and (found.lead < 0 or METRICS[metric].lower_is_better):
            after = sentences.SO_IT_IS.format(better=sentences.BETTER[found.lead])
        details = shown.span(*bounds) if bounds else sentences.NO_PAIRED_INTERVAL
        after = after.format(margin=wording.margin(published, contrast, metric))
        in_metric = sentences.IN_METRIC.format(metric=METRICS[metric].name) * (metric != self.metric)
        if not other:
            # A label that is made of its arms' would name them again.
            repeats = any(
                published.entries[key].label in contrast.label for key in contrast.arm + contrast.minus
            )
            name = sentences.FIRST_CONTRAST if repeats else f"“{self._short(published.label(contrast))}”"
            size = strong_number(shown.value(change))
            return fill(
                sentences.DIFFERENCE, contrast=name + in_metric, size=size, details=details, verdict=after
            )
        return fill(
            sentences.THAN if found.lead else sentences.EQUALS,
            in_metric=in_metric,
            size=strong_number(shown.value(abs(change)).removeprefix("+")),
            higher=sentences.HIGHER[1 if change > 0 else -1],
            other=self._other_name(other),
            details=details,
            verdict=after,
        )

    def losses(self) -> str:
        if beaten_by := [control for control, found in self._unnamed_standings if found.clear_lead < 0]:
            return sentences.LOSES_TO.format(controls=self._controls(beaten_by))
        behind = [control for control, found in self._unnamed_standings if found == (Verdict.NO_INTERVAL, -1)]
        return (
            sentences.MEAN_LOSES_TO[self._is_error].format(controls=self._controls(behind)) if behind else ""
        )

    def remarks(self) -> list[str]:
        """Return what is said if there is room, the most needed first."""
        published, said = self.published, []
        own = [arm for arm in published.result.arms if arm.id == self.arm.id]
        if self._succeeds(self.arm) and (failing := sum(not self._succeeds(arm) for arm in own)):
            said.append(sentences.NOT_EVERYWHERE.format(count=failing, total=len(own)))
        unclear = [control for control, found in self._unnamed_standings if not found.clear_lead]
        if self._succeeds(self.arm, controls=False) and unclear and not self.losses():
            said.append(sentences.NOT_CLEAR_OF.format(controls=self._controls(unclear)))
        if self._chance(self.arm) is Chance.BETTER and self._worst_standing(self.arm) == 1:
            said.append(sentences.BEATS_CONTROLS)
        beside = (control for control, _ in self._standings)
        if any(self._chance(control) is Chance.BETTER for control in beside):
            also = self._chance(self.arm) is Chance.BETTER
            said.append(sentences.CONTROL_BEATS_CHANCE[also].format(baseline=self._baseline))
        return said

    @property
    def _baseline(self) -> str:
        return sentences.BASELINES[findings.has_majority_baseline(self.published, self.arm, self.metric)]

    @property
    def _is_error(self) -> bool:
        return METRICS[self.metric].lower_is_better

    @cached_property
    def _other_side(self) -> Arm | None:
        """The arm that the first contrast sets against this one, if it is that simple."""
        if not (first := self.published.first_contrast) or len(pair := first[0].arm + first[0].minus) != 2:
            return None
        return self.published.entries[pair[pair[0] == self.arm.key]] if self.arm.key in pair else None

    @cached_property
    def _standings(self) -> list[tuple[Arm, Finding]]:
        return findings.standings(self.published, self.arm)

    @cached_property
    def _unnamed_standings(self) -> list[tuple[Arm, Finding]]:
        return [each for each in self._standings if each[0] is not self._other_side]

    def _chance(self, arm: Arm) -> Chance:
        return findings.against_chance(self.published, arm, self.metric)

    def _worst_standing(self, arm: Arm) -> int | None:
        return findings.worst_standing(self.published, arm)

    def _succeeds(self, arm: Arm, controls: bool = True) -> bool:
        clear = not controls or self._worst_standing(arm) in (1, None)
        return clear and self._chance(arm) in (Chance.BETTER, Chance.NO_BASELINE)

    def _short(self, name: str) -> str:
        """Keep the ends of a long name, which is where arms mostly differ."""
        words, most = name.split(), self.room.name_words
        if len(words) <= most:
            return name
        return f"{' '.join(words[: most - 2])}{sentences.CUT} {' '.join(words[-2:])}"

    def _label(self, arm: Arm) -> str:
        if self._short(label := self.published.label(arm)) == label:
            return f"“{label}”"
        others = {self.published.label(each) for each in self.published.result.arms} - {label}
        if (short := self._short(label)) in map(self._short, others):
            short = self.published.label(arm, arm.id)
        return f"“{short}”"

    def _condition(self, arm: Arm) -> str:
        return self._short(self.published.conditions[arm.condition].label) if arm.condition else ""

    def _name(self, arm: Arm) -> str:
        return self._label(arm) + (f" ({self._condition(arm)})" if arm.condition else "")

    def _other_name(self, other: Arm) -> str:
        if other.id == self.arm.id:
            return sentences.IN_CONDITION.format(condition=self._condition(other))
        name = self._label(other) if other.condition == self.arm.condition else self._name(other)
        return sentences.THE_CONTROL.format(name=name) if other.role == "control" else name

    def _controls(self, controls: list[Arm]) -> str:
        if len(controls) == 1:
            return self._other_name(controls[0])
        named = self._other_side and self._other_side.role == "control"
        return (sentences.OTHER_CONTROLS if named else sentences.SEVERAL_CONTROLS).format(count=len(controls))


def words_in(*said: Content) -> int:
    return len(text_of(joined(" ", said)).split())


def cut(text: str, most: int) -> str:
    words = text.split()
    return text if len(words) <= most else " ".join(words[:most]).rstrip(",;:") + sentences.CUT
