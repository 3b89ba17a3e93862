"""Every sentence about several results together. `findings.py` decides which claim is true."""

from bcipress.render.report import findings, sentences
from bcipress.render.report.findings import Chance, Verdict

# The matrix. Each sign has a shape of its own, and a cell has one for chance and one for the controls.
NO_CLAIM = "?"
CHANCE_SIGNS = {
    Chance.BETTER: "▲",
    Chance.WORSE: "▼",
    **dict.fromkeys([Chance.UNCLEAR, Chance.INTERVAL_ONLY, Chance.TEST_ONLY], "○"),
    **dict.fromkeys(
        [Chance.NO_INTERVAL, Chance.NO_BASELINE, Chance.LEAKY, Chance.FEW_PERMUTATIONS], NO_CLAIM
    ),
}
CONTROL_SIGNS = {1: "■", 0: "□", -1: "×"}
KEY = {
    "▲": "better than {baseline}",
    "○": "not clearly better than {baseline}",
    "▼": "worse than {baseline}",
    NO_CLAIM: "no claim about {baseline}",
    "■": "better than every control",
    "□": "not clearly better than a control",
    "×": "worse than a control",
}
NOT_RUN = "not run"
NO_FIGURE = "no {metric}"
USES_TEST_DATA = "uses unlabelled test data"
CALLED = "here “{label}”"
TESTED_ON = "tested on {held_out}"
COLUMNS = "Columns: {columns}."
EVERY_COLUMN = "In every column: {facts}."
IN_COLUMNS = "In {names}, there is {reason}."
MATRIX = "Each arm’s score in each protocol."
MATRIX_LEGEND = (
    "A cell gives the score over the column’s cohort, with its 95% interval. "
    "Compare arms within a column: the protocols differ, so their scores are not averaged."
)
SIDE_BY_SIDE = "These results come from separate releases. Arms are matched by id, and nothing is pooled."
PERMUTATIONS = "p: one-sided permutation test."
NOT_ADJUSTED = "Each cell is judged alone, with no adjustment for the number of cells."
ONE_CONDITION = "one of the {count} conditions on its page"
SCORE_LIST = "Scores by result."
SCORE_LIST_LEGEND = (
    "Each figure is the score over that result’s cohort, in its primary metric, with its 95% interval. "
    "Each result has its own protocol, so compare arms only within one."
)

# Pooled differences
FOREST = "{label}: {measure}, by protocol"
FORESTS = "Paired differences by protocol."
FORESTS_POOLED = (
    "A pooled row is the random-effects mean, with an interval over datasets. τ is the estimated standard "
    "deviation of the datasets’ true differences; with few datasets, a small τ does not show that they agree."
)
FORESTS_KEY = "Dot: the paired difference within one protocol. Line: 95% interval. Dashes: no difference."
FOREST_DOT = "paired difference within one protocol"
DIAMOND = "Diamond: the random-effects mean, with an interval over datasets."
POOLED_ROW = "Pooled"
POOLED_OVER = "over {count} datasets · τ {tau}"
NOT_POOLED_ROW = "not pooled: {reason}"
NOT_POOLED = "Not pooled: {reason}."
NOT_IN_METRIC = "fewer than three datasets can be combined in this measure"
UNSAID = "the release gives no reason"
POOLED_ONLY = "{label}: {measure}, pooled"
FOREST_TABLE = "Each change is paired within one protocol, with its 95% interval."
LAST_ROW = "The last row is the random-effects mean, with an interval over datasets."
TAU = "The datasets’ true differences vary with an estimated standard deviation (τ) of {tau}."
ROUGH_TAU = "With {count} datasets that estimate is rough, and a small τ does not show that they agree."
_DIFFERENT = "With {first}, {metric} is on average {higher} over these {count} datasets than with {second}"
_UNCLEAR = "Over these {count} datasets, there is no clear difference between {first} and {second}"
VERDICTS = {
    Verdict.DIFFERENT: _DIFFERENT + ".{error}",
    Verdict.SMALL: _DIFFERENT + ", but by less than the declared margin of {margin}.{error}",
    Verdict.SAME: (
        "On average over these {count} datasets, {first} and {second} are the same in {metric} "
        "to within {margin}."
    ),
    Verdict.UNCLEAR: _UNCLEAR + ". The interval includes zero, which does not show that they are the same.",
    Verdict.FAILS_ADJUSTMENT: _UNCLEAR + " after adjusting for several comparisons.",
    Verdict.FAILS_PERMUTATION: _UNCLEAR + ": the decoder fails its permutation test in half of them or more.",
    Verdict.FEW_PERMUTATIONS: sentences.VERDICTS[Verdict.FEW_PERMUTATIONS],
    Verdict.NO_WIDTH: "The pooled interval has no width, so it supports no claim.",
    Verdict.NO_INTERVAL: "The pooled difference has no interval, so it supports no claim.",
    Verdict.LEAKY: sentences.VERDICTS[Verdict.LEAKY],
}

# Mean ranks
RANKS = "Mean rank of the {count} arms that ran everywhere; 1 is the best."
RANK_DOT = "mean rank over {datasets}"
RANK_AXIS = "Mean rank (1 is the best)"
RANK_TABLE = "Each figure is a mean rank over datasets, with its 95% interval."
RANK_LIMIT = (
    "A rank’s interval is over datasets, not people. "
    "A rank does not say how large a difference is, or whether an arm beats chance."
)
RANKED_WITHOUT = "Protocols whose training and test data overlap are not ranked."
WINNER = "{arm} ranks first: its interval overlaps no other arm’s."
NO_WINNER = "No arm is clearly first: the interval of the best mean rank overlaps {others}."
RANKS_WITHOUT_INTERVALS = "The ranks have no intervals, so they name no winner."

# The short answer
LEADS = {
    Verdict.DIFFERENT: "{first} is {better} on average",
    Verdict.SMALL: "{first} is {better} on average, by less than the margin",
    Verdict.SAME: "the same on average, to within {margin}",
    **dict.fromkeys(
        [Verdict.UNCLEAR, Verdict.FAILS_ADJUSTMENT, Verdict.FAILS_PERMUTATION], "no clear difference overall"
    ),
    **dict.fromkeys(findings.NO_CLAIM, "no overall claim"),
}
UNPOOLED_LEAD = "not pooled, so no overall claim"
NO_CONTRAST_LEAD = "no overall comparison"
POOLED = "pooled over {count} datasets, {first} minus {second} is {size} in {metric} ({details})."
SPREAD = "SD between datasets {tau}"
SINGLY = "the first side is clearly better in {better} of {total}, and clearly worse in {worse}."
SINGLY_UNPOOLED = "{first} is clearly better than {second} in {better} of {total}, and worse in {worse}."
BEATS_CHANCE = "{arm} beat {baseline} in {count} of {total}."
NO_CHANCE_CLAIM = "no protocol supports a claim about {arm} against {baseline}."
NONE_CAN_SAY = "no protocol supports a claim about {first} against {second}."
JUDGED = "the {protocols} that can be judged"
LOSES_TO_CONTROL = " It is worse than a control in {count}."

# Pages
OVERVIEW = "Overview of {count} results"
OWN_PAGES = "Each result’s page has its design, method, controls, limits and audit."
THESE_DATASETS = (
    "These datasets are not a random sample of tasks, so what holds over them may not hold on others."
)
STALE = "This still includes the superseded figures of {titles}."
TAKEN_ADDRESS = (
    "{path}: this release gets no overview page, because a result in another release has its id, {name!r}. "
    "Give one of them another id."
)
