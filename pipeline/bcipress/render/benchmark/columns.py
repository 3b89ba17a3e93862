"""A result's scores in one condition, as words. They are cached, so a list of scores reads no release."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

from bcipress.prose import capital, series
from bcipress.release.model import Arm
from bcipress.release.numbers import p_equals
from bcipress.render.benchmark import sentences as said
from bcipress.render.report import captions, findings, sentences, wording
from bcipress.render.report.choice import DEFAULTS, Choice
from bcipress.render.report.figures import shared_reason
from bcipress.render.report.findings import Chance
from bcipress.render.report.published import Published, is_random
from bcipress.render.report.tables import Cell, estimate_cell

MOST_LISTED = 24


class Sign(NamedTuple):
    shape: str
    words: str


_SIGNS = {
    (shape, is_majority): Sign(shape, words.format(baseline=baseline))
    for shape, words in said.KEY.items()
    for is_majority, baseline in sentences.BASELINES.items()
}


class Score(NamedTuple):
    row: tuple[str, str, bool]
    """What arms must share to be matched across results: id, role, and whether their weights are random."""
    label: str
    note: str
    methods: list[str]
    figure: Cell
    test: str = ""
    signs: Sequence[Sign] = ()
    """Against chance, and then against the controls, if there are any."""

    @property
    def below(self) -> str:
        """What stands under the score where room is short. The score alone has the unit."""
        if self.figure.kind != "interval":
            return self.figure.note
        low, high = (bound.removesuffix("%") for bound in self.figure.note.split(" to "))
        return f"{low}{'–' if low[0].isdigit() else ' to '}{high}"

    @property
    def is_clear(self) -> bool:
        shapes = {sign.shape for sign in self.signs}
        return bool(shapes) and shapes <= {said.CHANCE_SIGNS[Chance.BETTER], said.CONTROL_SIGNS[1]}


class Column(NamedTuple):
    address: str
    name: str
    condition: str
    measure: str
    baselines: list[str]
    people: str
    held_out: str
    no_interval: str
    """Why no score has one."""
    interval_kind: str
    marks: list[str]
    """What sets its figures apart from their neighbours', such as that they are simulated."""
    scores: list[Score]

    @property
    def title(self) -> str:
        return f"{self.name}, {self.condition}" if self.condition else self.name

    @property
    def facts(self) -> list[str]:
        tested = said.TESTED_ON.format(held_out=self.held_out)
        return [self.measure, *self.baselines, self.people, tested, *self.marks]

    def heading(self, without: Sequence[str] = ()) -> str:
        facts = "; ".join(fact for fact in self.facts if fact not in without)
        return f"{self.title} ({facts})" if facts else self.title

    def marked(self, superseded: object) -> Self:
        return self._replace(marks=[captions.SUPERSEDED, *self.marks]) if superseded else self


def columns_of(published: Published, arms: Iterable[Arm], choice: Choice = DEFAULTS) -> list[Column]:
    by_condition: dict[str | None, list[Arm]] = {}
    for arm in arms:
        by_condition.setdefault(arm.condition, []).append(arm)
    metric = choice.metric(published)
    published = published.with_decimals(choice.decimals, [metric])
    return [_column(published, own, metric, choice) for own in by_condition.values()]


def listed_columns(published: Published) -> list[Column]:
    """Of a large result, a list shows each arm once: in the short answer's condition, if it ran there."""
    arms = published.result.arms
    if len(arms) <= MOST_LISTED or len(published.conditions) < 2:
        return columns_of(published, arms)
    once: dict[str, Arm] = {}
    for arm in sorted(arms, key=lambda arm: arm.condition != published.main_arm.condition):
        once.setdefault(arm.id, arm)
    mark = said.ONE_CONDITION.format(count=len(published.conditions))
    return [each._replace(marks=[*each.marks, mark]) for each in columns_of(published, once.values())]


def intervals_are(columns: Iterable[Column]) -> str:
    kinds = dict.fromkeys(filter(None, (each.interval_kind for each in columns)))
    return captions.INTERVALS_ARE.format(kinds=series(kinds)) if kinds else ""


def _column(published: Published, arms: list[Arm], metric: str, choice: Choice) -> Column:
    result, condition = published.result, arms[0].condition
    scored = [arm for arm in arms if metric in arm.estimates]
    reason = shared_reason([arm.estimates[metric] for arm in scored])
    marks = {
        captions.ORIGIN_TAGS["simulated"]: published.release.origin == "simulated",
        captions.LEAKY: result.design.leakage_allowed,
    }
    return Column(
        published.address,
        choice.labels.get(result.id) or published.short_title,
        choice.condition_label(published, condition) if condition else "",
        capital(published.measure(metric)),
        [*dict.fromkeys(text for arm in scored for text in wording.baselines(published, arm, metric))],
        published.people,
        published.held_out(arms),
        reason,
        wording.interval_kind(published) * published.has_intervals,
        [mark for mark, applies in marks.items() if applies],
        [_score(published, arm, metric, reason, choice) for arm in arms],
    ).marked(published.superseded_by)


def _score(published: Published, arm: Arm, metric: str, reason: str, choice: Choice) -> Score:
    note = " · ".join(filter(None, [choice.note(arm), arm.test_data_used and said.USES_TEST_DATA]))
    named = (arm.id, arm.role, is_random(arm)), choice.label(published, arm), note, arm.methods
    if not (estimate := arm.estimates.get(metric)):
        return Score(*named, Cell(said.NO_FIGURE.format(metric=published.measure(metric))))
    figure = estimate_cell(published, estimate.mean, estimate, published.format(metric), "")
    figure = figure._replace(note=sentences.NO_INTERVAL) if reason else figure
    test = p_equals(estimate.permutation.p_value) if estimate.permutation else ""
    if findings.against_chance(published, arm, metric) is Chance.FEW_PERMUTATIONS:
        test = f"{test}; {sentences.BRIEF_CHANCE[Chance.FEW_PERMUTATIONS][1]}".removeprefix("; ")
    return Score(*named, figure, test, [*_signs(published, arm, metric)])


def _signs(published: Published, arm: Arm, metric: str) -> Iterator[Sign]:
    chance = findings.against_chance(published, arm, metric)
    # Nobody expects a claim of a control with no spread, such as a constant guess.
    if arm.role == "decoder" or chance is not Chance.NO_INTERVAL:
        yield _SIGNS[said.CHANCE_SIGNS[chance], findings.has_majority_baseline(published, arm, metric)]
    # Decoders are compared with controls in the primary metric alone.
    if metric == published.result.metrics[0]:
        found = [each for _, each in findings.standings(published, arm)]
        worst = min((each.clear_lead for each in found), default=0)
        if worst or any(each.verdict not in findings.NO_CLAIM for each in found):
            yield _SIGNS[said.CONTROL_SIGNS[worst], False]
