"""The sentences of the generated pages that are about the site and not about one figure."""

# A result
SAME_PEOPLE = "The same {people} are also in {others}. Those results are not independent evidence."
OWN_WORDS = "These are the release’s own words. The short answer is written from its figures."
RERUN = "{download}, which holds the study and its package versions. To rerun it and compare the figures:"
RERUN_DATA = "The download holds no data. DIR is a folder with the files that match {patterns}."
RERUN_CODE = (
    "The study imports and runs Python code, which can do anything that you can. "
    "Run the command first without --allow-code: it then lists that code for you to read, and runs nothing."
)
PART_OF = "This is one of the {count} results of a study. {overview} sets them side by side."
ITS_OVERVIEW = "Its overview"

# Lists
OVERVIEWS = "Each of these studies has several results, which its overview sets side by side."
TOPICS = "Each page takes one question, and answers it from the published results."
NO_TOPIC = "No topic page has been written yet. Add one as {path}. Every {result} has a page without it."
RESULTS = "Every result, newest first. Each has its own protocol, so they are not ranked."
SUPERSEDED_RESULTS = "These have been corrected or replaced, and are kept for the record."
REPLACED_BY = "Replaced by {newer}."
RELEASES = "Each release is one file of aggregate figures. Its hash tells you that you have the same file."
NOT_HERE = "{name} (not on this site)"
NOTHING_YET = "Nothing is published yet. The {home} says how to start."

# Datasets and methods
DATASETS = "Whose recordings the results use, and on what terms. No recording is published here."
NO_DATASET = "A dataset is listed here once a release uses it."
RESULTS_ON = "{results} on {cohorts}"
NO_RESULT = "No result yet"
NO_STATEMENT = "No {gap} statement"
CALLED = ", where it is called “{name}”"
AS_STATED = "As stated in {releases}{more}."
SHARED_PEOPLE = "These cohorts may share people, so they are not added up."
COHORT = "A cohort of {people}"
COUNTED_ONCE = "These {count} results use the same {unit}, counted once."
METHODS = "The features, classifiers and models behind the results, each with its licence status."
PART_OF_ARM = "A score belongs to a whole arm, of which this method may be one part."
NO_METHOD = "A method is listed here once a release credits it."

# Data, terms and search
API = "Every figure on this site, as files that a program can read."
INDEX = "{file} lists every release, with its hash and its results."
SCHEMA = "{file}, in JSON Schema."
FEED = "{file} announces releases, in Atom."
COPIES = "{listed} lists each page’s Markdown copy, and {whole} holds them all."
OTHER_FORMAT = ", in its publisher’s format, {version}"
CSV = "Scores are proportions. A CSV file has one row for each figure of its release."
CITE = "Cite the result that you used, and its datasets. {file} describes the site."
NO_LICENCE = (
    "This site states no licence for its own figures and text. Ask its authors before you reuse them."
)
LICENCE = "This site’s own figures and text are offered under {licence}."
THEIR_TERMS = "Republished figures keep their publisher’s terms: {credit}"
DATASET_TERMS = "Each {dataset} keeps its own licence. Its authors have not endorsed these analyses."
SEARCH = "Search runs in the browser. {file} has the text of every page."
NOT_FOUND = (
    "The address may be mistyped, or its result may have been withdrawn. Try the {home} or the {results}."
)
