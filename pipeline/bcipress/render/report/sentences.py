"""Every sentence that makes a claim. `findings.py` decides which is true."""

from bcipress.render.report.findings import Chance, Verdict

BASELINES = {False: "chance", True: "the majority rate"}
HIGHER = {1: "higher", 0: "the same", -1: "lower"}
BETTER = {1: "better", -1: "worse"}
ERROR = {1: " That is a smaller error; lower is better.", -1: " That is a larger error; lower is better."}
ON_AVERAGE = "on average "

# A contrast, in a full sentence
_DIFFERENT = "With {first}, {metric} is {average}{higher} in these {people} than with {second}"
VERDICTS = {
    Verdict.DIFFERENT: _DIFFERENT + ".{error}",
    Verdict.APART: _DIFFERENT
    + ": their own intervals are apart, and only the paired interval is missing.{error}",
    Verdict.SMALL: _DIFFERENT + ", but by less than the declared margin of {margin}.{error}",
    Verdict.SAME: "In {metric}, {first} and {second} are the same to within {margin}.",
    Verdict.UNCLEAR: (
        "There is no clear difference between {first} and {second}. "
        "The interval includes zero, which does not show that they are the same."
    ),
    Verdict.FAILS_ADJUSTMENT: (
        "There is no clear difference between {first} and {second} after adjusting for several comparisons."
    ),
    Verdict.FAILS_PERMUTATION: (
        "There is no clear difference between {first} and {second}: the decoder fails its permutation test."
    ),
    Verdict.FEW_PERMUTATIONS: (
        "No claim is made about {first} against {second}: "
        "the decoder’s permutations are too few to give p below 0.05."
    ),
    Verdict.NO_WIDTH: "The interval has no width, so it supports no claim about {first} against {second}.",
    Verdict.NO_INTERVAL: (
        "Without an interval, the difference supports no claim about {first} against {second}."
    ),
    Verdict.LEAKY: "Training and test data overlap, so no claim is made about {first} against {second}.",
}
MEAN_OF_CONDITIONS = "“{label}” (mean of {conditions})"
MEAN_OF_ARMS = "the mean of {arms}"

# The same in a few words, beside a row: the verdict, then its reason
BRIEF = {
    Verdict.DIFFERENT: ("{better}", "paired interval"),
    Verdict.APART: ("{better}", "intervals apart, not paired"),
    Verdict.SMALL: ("slightly {better}", "within the margin"),
    Verdict.SAME: ("the same", "within the margin"),
    Verdict.UNCLEAR: ("no clear difference", "paired interval includes zero"),
    Verdict.OVERLAP: ("no clear difference", "intervals overlap"),
    Verdict.FAILS_ADJUSTMENT: ("no clear difference", "after adjusting p"),
    Verdict.FAILS_PERMUTATION: ("no clear difference", "fails the permutation test"),
    Verdict.FEW_PERMUTATIONS: ("no claim", "too few permutations"),
    Verdict.NO_WIDTH: ("no claim", "interval has no width"),
    Verdict.NO_INTERVAL: ("no claim", "no interval"),
    Verdict.LEAKY: ("no claim", "training and test data overlap"),
}
FIRST_SIDE = "first side {verdict}"
MEAN_IS_WORSE = {False: "lower mean, no interval", True: "larger error, no interval"}
BRIEF_CHANCE = {
    Chance.BETTER: ("better", ""),
    Chance.WORSE: ("worse", ""),
    Chance.UNCLEAR: ("no clear difference", "interval includes it"),
    Chance.INTERVAL_ONLY: ("no clear difference", "fails the permutation test"),
    Chance.TEST_ONLY: ("no clear difference", "interval includes it"),
    Chance.FEW_PERMUTATIONS: ("no claim", "too few permutations"),
    Chance.NO_INTERVAL: ("no claim", "no interval"),
    Chance.NO_BASELINE: ("no claim", "no baseline"),
    Chance.LEAKY: ("no claim", "training and test data overlap"),
}

# The short answer opens with one of these
LEADS = {
    Chance.BETTER: "{above} {baseline}",
    Chance.WORSE: "{below} {baseline}",
    Chance.UNCLEAR: "not clearly {above} {baseline}",
    Chance.INTERVAL_ONLY: "not clearly {above} {baseline}",
    Chance.TEST_ONLY: "not clearly {above} {baseline}",
    Chance.FEW_PERMUTATIONS: "too few permutations, so no claim",
    Chance.NO_INTERVAL: "no interval, so no claim",
    Chance.NO_BASELINE: "no baseline to compare with",
    Chance.LEAKY: "no claim of decoding",
}
DIRECTIONS = {
    False: {"above": "above", "below": "below"},
    True: {"above": "better than", "below": "worse than"},
}
NONE_BEAT_CHANCE = "no decoder beat {baseline}"
CONTROL_LEADS = {
    1: "better than every control",
    0: "not clearly better than a control",
    -1: "worse than a control",
}
BUT = "{first}, but {second}"

# It goes on with the score
SIMULATED = "on simulated data, "
PERCENT_SCORE = "{arm} reached {value} {metric}{tested} ({details})."
SCORE = "{arm} had {a_metric} of {value}{unit}{tested} ({details})."
TESTED_ON = ", tested on {held_out}"
NO_INTERVAL = "no interval"
HEADLINE = "{arm}: {measure} of {value}, tested on {held_out} ({details})."
WHY_NOT = {
    Chance.INTERVAL_ONLY: "The permutation test does not confirm the interval.",
    Chance.TEST_ONLY: "The interval does not confirm the permutation test.",
    Chance.FEW_PERMUTATIONS: "With {permutations}, p cannot be below 0.05.",
    Chance.LEAKY: "Training and test windows come from the same events or recordings.",
}

# Then the first contrast
THAN = "That is {size} {higher}{in_metric} than {other} ({details}){verdict}."
EQUALS = "That equals the score of {other}{in_metric} ({details}){verdict}."
DIFFERENCE = "{contrast} is {size} ({details}){verdict}."
FIRST_CONTRAST = "The first declared contrast"
IN_CONDITION = "in “{condition}”"
THE_CONTROL = "the control {name}"
IN_METRIC = " in {metric}"
NO_PAIRED_INTERVAL = "no paired interval"
AFTER_DIFFERENCE = {
    Verdict.SMALL: ", within the {margin} margin",
    Verdict.SAME: ": the same to within {margin}",
    Verdict.UNCLEAR: ": no clear difference",
    Verdict.FAILS_PERMUTATION: ": no clear difference",
    Verdict.FEW_PERMUTATIONS: ", of which no claim is made",
    Verdict.NO_WIDTH: ", which supports no claim",
}
SO_IT_IS = ", so it is {better}"

# Then the other controls, the other conditions and the limit
BEATS_CONTROLS = "It beat every control."
LOSES_TO = "It is worse than {controls}."
MEAN_LOSES_TO = {
    False: "Its mean is lower than that of {controls}.",
    True: "It has a larger error than {controls}.",
}
NOT_CLEAR_OF = "It is not clearly better than {controls}."
SEVERAL_CONTROLS = "{count} controls"
OTHER_CONTROLS = "{count} other controls"
CONTROL_BEATS_CHANCE = {True: "A control also beat {baseline}.", False: "A control beat {baseline}."}
NOT_EVERYWHERE = "It does not hold in {count} of {total} conditions."
MAIN_LIMIT = "Main limit: {limit}"
CUT = "…"

# Above the table of controls
CONTROLS_SUMMARY = {
    False: "Decoders that are clearly better than every control: {ahead} of {total}.",
    True: "Decoders that are clearly better than every control, over all conditions: {ahead} of {total}.",
}
CONTROLS_SUMMARY_WORSE = " Worse than at least one control: {behind}."
CONTROL_OFF_CHANCE = (
    "{where}{controls} {is_} {side} than {baseline}, so compare decoders with the control too."
)
ONE_CONTROL = ("the control {names} itself", "is")
MANY_CONTROLS = ("the controls {names}", "are")
EVERY_CONDITION = "in every condition, "
SOME_CONDITIONS = "in {conditions}, "
