"""The fixed phrases for intervals, shuffles and origins, so that each is worded once."""

from bcipress.release.metrics import METRICS
from bcipress.release.model import Reference, Release, ShuffleRange, Uncertain
from bcipress.release.numbers import Format
from bcipress.render.document.tree import Element, el
from bcipress.render.report.published import Published

INTERVAL = "95% interval"
SAME = "the same for all"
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
_METHODS = {"t": "t", "percentile": "percentile person-bootstrap", "wilson": "Wilson"}


def number(text: str) -> Element:
    return Element("span", [text], {"class": "number"})


def strong_number(text: str) -> Element:
    return el("strong", text, kind="number")


def no_interval(entry: Uncertain) -> str:
    return f"no interval: {(entry.no_interval_reason or '').rstrip('.')}"


def same_for_all(published: Published, entry: Uncertain) -> bool:
    """Whether an interval has no width, and that can only mean that everyone has the same value."""
    if not entry.interval_95 or entry.interval_95[0] != entry.interval_95[1]:
        return False
    # Other people's bounds may have been rounded together, or made in another way.
    theirs = published.release.publisher or isinstance(entry, Reference)
    return not theirs and published.result.uncertainty.method in ("t", "percentile")


def interval(published: Published, entry: Uncertain, shown: Format) -> str:
    if not entry.interval_95:
        return no_interval(entry)
    if same_for_all(published, entry):
        return f"{SAME} {published.people}"
    return f"{INTERVAL} {shown.span(*entry.interval_95)}"


def shuffle_range(shuffles: ShuffleRange, shown: Format) -> str:
    return f"range {shown.span(shuffles.lowest_replicate, shuffles.highest_replicate)}"


def interval_kind(published: Published, *, paired: bool = False) -> str:
    if paired and published.result.uncertainty.method == "wilson":
        # Wilson's interval is for one proportion. The release's method says how a difference got its own.
        return f"descriptive {INTERVAL} for paired proportions"
    method = _METHODS.get(published.result.uncertainty.method)
    return f"descriptive 95% {method} interval" if method else f"descriptive {INTERVAL}"


def is_mean(published: Published) -> bool:
    # A Wilson interval goes with one label a person, where the score is no mean of personal scores.
    return published.result.uncertainty.method != "wilson"


def average(published: Published, whose: str = "the") -> str:
    return f"{whose} {'mean' if is_mean(published) else 'score'} over the {published.people}"


def direction(metric: str) -> str:
    return " Lower is better." if METRICS[metric].lower_is_better else ""


def origin_tag(release: Release) -> str:
    return f"Carried over from {release.publisher.name}" if release.publisher else ORIGIN_TAGS[release.origin]
