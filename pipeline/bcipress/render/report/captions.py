"""The sentences around the figures: captions, notices, notes and credits. Claims are in `sentences.py`."""

# Intervals
INTERVAL = "95% interval"
SAME = "the same for all"
NO_INTERVAL = "no interval: {reason}"
RANGE = "range {span}"
PERMUTATION = "permutation {p}"
CHANCE_LEVEL = "chance {level}"
MAJORITY_LEVEL = "majority rate {level}"
NO_LEVEL = "no baseline for accuracy"
LOWER = "lower is better"
INTERVAL_KINDS = {
    "corrected": "corrected 95% t intervals (Nadeau and Bengio)",
    "t": "95% t intervals",
    "percentile": "95% percentile bootstrap intervals",
}
SHARE_INTERVALS = (
    "{corrected}95% Wilson intervals for scores, and intervals for paired proportions for differences"
)
CORRECTED = "corrected "
INTERVALS_ARE = "The intervals are {kinds}."
NARROW = "Uncorrected intervals"
TOO_NARROW = (
    "They are too narrow near chance, because each person tested also helped to train the others’ models. "
    "Do not rely on an interval that only just excludes chance or zero."
)
IN_MARKED_RESULTS = "The results with this mark have intervals with no correction for shared training."
HOLDS_FOR = "This applies to {titles}."

# Figures and tables
MEAN = {True: "mean over the {people}", False: "score over the {people}"}
PAIRED = "paired difference over the {people}"
TESTED_ON = "{subject}, tested on {held_out}"
OF_ARM = "{measure} of “{label}”"
DOT = "Dot: the {dot}."
DOT_AND_RING = "Dot: the {dot}, hollow for a control."
LINE = "Line: 95% interval."
DASHES = "Dashes: {line}."
CROSS = (
    "Cross and band: the mean and range after training on shuffled labels. "
    "They show what chance alone produces; the band is not an interval."
)
GROUPS = "Shape and colour mark the group that is named under each label."
SHUFFLES = "Mean of {shuffles}"
FIRST_ROWS = "The first {shown} of {total} rows."
LOWER_IS_BETTER = "Lower is better."
LOWER_IS_BETTER_FOR = "For {metric}, lower is better."
PERMUTATIONS = "p: one-sided test against {count} permutations of the labels."
MAJORITY = "Always answering the most common class (the majority rate) gives {rate} accuracy."
NO_MAJORITY = "Accuracy has no baseline here: the release does not give the share of the most common class."
IN_RESULT = "In “{title}”: {text}"
IN_RESULTS = "In {titles}: {text}"
DIFFERENCES = "Paired differences in {measure}"
IN_POINTS = ", in percentage points"
DIFFERENCE_AXIS = "Difference in {measure}"
NO_DIFFERENCE = "no difference"
SMALLER_ERROR = "Below zero, the first side has the smaller error."
NOT_ADJUSTED = "No interval is adjusted for multiple comparisons."
HOLM = "The first contrast stands alone. A verdict on any other also needs an adjusted p (Holm) below 0.05."
MARGIN = "margin ±{margin}"
EACH_FIGURE = "Each figure is the {mean}, with its 95% interval."
EACH_FIGURE_ALONE = "Each figure is the {mean}. {reason}."
CHANCE_IS = "Chance is {levels}."
LEVEL_FOR = "{level} for {metric}"
SD = "SD is the standard deviation of {metric} over the {people}."
SHUFFLE_COLUMN = (
    "“Shuffled labels” gives mean {metric} over {counts} shuffles of the training labels; "
    "their range is not an interval."
)
CHANGES = "Paired changes in {measure}"
EACH_CHANGE = {
    True: "Each change is paired over the {people}, with its 95% interval.",
    False: "Each change is paired over the {people}.",
}
HELPED = {
    False: "Helped counts the {unit} with a higher score on the first side; harmed counts the opposite.",
    True: "Helped counts the {unit} with a lower error on the first side; harmed counts the opposite.",
}
BY_SEED = "{measure} by seed"
EACH_SEED = "Each figure is one seed’s {mean}. Their spread is not an interval."
TRAINING = "What each arm trains"
TIMES = "Times are totals over all fits, for one implementation on: {devices}"
TUNING = "Settings tried for {arm}."
TUNING_LEGEND = "Each fit chose the best row on its own training data. No test data were used to choose."
CONFUSION = "Confusion matrix of {arm}"
CONFUSION_LEGEND = {
    True: "A cell is the share of a true class that got the column’s class, averaged over the {people}.",
    False: "A cell is the share of the {unit} in a true class who got the column’s class.",
}
CONTROLS = {
    True: "Each decoder against chance and the controls, in {metric}.",
    False: "Each decoder against the controls, in {metric}.",
}
CONTROLS_LEGEND = "A cell says how the row’s decoder compares with the column, and why."
CURVE = "{measure} by {unit}"
CURVE_MARK = "Mark: the {mean}."
CURVE_BAR = "Bar: 95% interval."
CURVE_NUDGED = "Marks at one value are set slightly apart."
CONDITION_VALUE = "the condition’s value"
LOG_SCALE = " (log scale)"
NOT_RUN_AT = "not run at {values}"
OFF_THE_CURVE = "Not shown, for lack of a value: {conditions}."
NO_CURVE = (
    "{result} has no curve. That needs an arm in two or more conditions with a `value`. "
    "Conditions that share a value need different `group`s."
)

# Notices
SUPERSEDED = "Superseded"
PARTLY_SUPERSEDED = "Partly superseded"
REPLACED = (
    "“{title}” has been replaced by {newer}. Its figures stay here for the record. Cite the newer ones."
)
SUPERSEDED_BY = "Superseded by {newer}."
LEAKY = "No claim of decoding"
WHY_LEAKY = (
    "Training and test windows come from the same events or recordings. "
    "A model can score well by recognising their noise, so these scores do not show decoding."
)
TEST_DATA = "Unlabelled test data used"
RANDOM = {
    True: "{arms} starts from random weights, which says nothing about a pretrained model.",
    False: "{arms} start from random weights, which says nothing about a pretrained model.",
}
REPUBLISHED_TAG = "Republished from {name}"
ORIGIN_TAGS = {
    "evaluated": "Evaluated here",
    "predictions": "Scored from predictions",
    "scores": "Summarised from scores",
    "simulated": "Simulated data",
}
_UNSEEN = "bcipress did not see the training, so the design is as the study declares it."
ORIGINS = {
    "evaluated": "The models were fitted and scored here, from the recordings.",
    "predictions": f"The predictions were made elsewhere and scored here. {_UNSEEN}",
    "scores": f"The per-person scores were computed elsewhere and summarised here. {_UNSEEN}",
    "simulated": "Nobody was recorded. The signals were generated, and say nothing about real ones.",
}
REPUBLISHED = (
    "The figures are the work of {publisher} ({licence}). "
    "This site did not run or audit the evaluations, and does not speak for {name}."
)
STANDALONE = "{origin}. Data: {datasets}. Limits: see release {release}."

# Notes
CALLOUT_CHANGE = "{label}: {measure}, paired over {people}"
THEIRS = "Reported by {name}, not run here"
UNPAIRED = "Unpaired reference, not one of the arms"
DESCRIBES = "The figures describe {designs}."
UNSUPPORTED = "These figures do not support:"
NETWORK = "{name}{size}, with {weights}{hash}."
NETWORK_SIZE = " ({count} parameters)"
CHANNELS_LEFT_OUT = "It cannot use {channels}."
CHANNEL_MAPPING = "Channels were renamed for it: {pairs}."
RENAMED = "{ours} as {theirs}"
OVERLAP = "Overlap with its pretraining data: {overlap}"
NOT_ESTABLISHED = "not established"
NO_AUDIT = "The release records no audit or check of this result."
THEIR_AUDIT = "This is {name}’s own report of its audit. Nothing was checked again here."
OUR_AUDIT = "A second implementation in bcipress checked these figures. That is not an independent review."
ONLY_SELF_CHECK = "The fuller audit has not been run."
AGGREGATES_ONLY = "Releases hold aggregates only: see {data_use}."

# Credits and citations
NOT_FOR_SIMULATED = "Does not apply to simulated data."
GAP = " the release records no {missing}."
OTHER_METHODS = "Methods, each with its licence status: {methods}."
IN_FULL = "Method and limits in full: {pages}."
CITED_RELEASE = "Release {release}, {date}"
CITED_NEWER = ", superseded by {newer}"
CITED_PUBLISHER = "Figures by {credit}"
CITE_MORE = "Cite the datasets too. Release files: {files}. The whole site: {site}."
CITE_SITE = "The whole site: {site}."
