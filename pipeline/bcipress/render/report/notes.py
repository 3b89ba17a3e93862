"""The parts of a report that are mostly words: design, method, limits, audit, and figures set apart."""

from collections.abc import Sequence

from bcipress.prose import capital, full_stop, sentence, series
from bcipress.release.metrics import METRICS
from bcipress.release.model import Arm, Audit, Contrast, Encoder, Publisher, Reference, Release
from bcipress.release.numbers import Format, format_number, p_values
from bcipress.render.document.tree import (
    Content,
    Element,
    Node,
    bullets,
    el,
    facts,
    joined,
    lead,
    link,
    nodes,
    p,
)
from bcipress.render.report import captions, wording
from bcipress.render.report.credits import distinct, origin
from bcipress.render.report.folding import MOST_OPEN_ROWS, folded
from bcipress.render.report.published import RANDOM_WEIGHTS, Published, has_overview
from bcipress.render.report.wording import fill


def answer_box(content: Content) -> Element:
    return el("div", p(el("strong", "Short answer"), kind="kicker"), content, kind="answer")


def design(published: Published) -> Element:
    result, cohort = published.result, published.result.cohort
    trials = f"; {cohort.trials:,} {cohort.trial_unit}" if cohort.trials else ""
    folds = f", in {result.design.folds:,} folds" if (result.design.folds or 0) > 1 else ""
    return facts(
        ("Task", result.task),
        ("Configuration", result.configuration),
        ("Cohort", published.people + trials),
        ("Tested on", capital(result.design.held_out) + folds),
        ("Origin", wording.origin_tag(published.release)),
    )


def callout(published: Published, entry: Arm | Contrast | Reference, metric: str, own: Content) -> Element:
    if isinstance(entry, Contrast):
        shown = published.format(metric, difference=True)
        value, detail = shown.value(entry.mean_change), wording.interval(published, entry, shown)
        what = captions.CALLOUT_CHANGE.format(
            label=published.label(entry), measure=published.measure(metric), people=published.people
        )
        tests = p_values(entry)
    else:
        estimate, shown = (
            entry.estimates[metric] if isinstance(entry, Arm) else entry,
            published.format(metric),
        )
        value, detail = shown.value(estimate.mean), wording.interval(published, estimate, shown)
        name = published.name(entry) if isinstance(entry, Arm) else entry.label
        what = wording.with_held_out(
            published, f"{name}: {published.measure(metric)}", [entry] if isinstance(entry, Arm) else []
        )
        tests = wording.tests(published, entry, metric) if isinstance(entry, Arm) else []
    simulated = "Simulated data. " * (published.release.origin == "simulated")
    after = wording.direction(metric) * (not isinstance(entry, Arm))
    said = p(wording.spaced(f"{simulated}{what} ({'; '.join([detail, *tests])}).", after))
    return el("div", p(wording.strong_number(value), kind="big"), el("div", said, own), kind="callout")


def reference_format(published: Published, reference: Reference) -> Format:
    """Print another party's figure with the digits that they gave, so that it is quoted and not rounded."""
    shown = published.format(reference.metric)
    if reference.kind == "unpaired" or reference.metric in published.decimals:
        return shown
    given = len(f"{reference.mean:.6f}".rstrip("0").partition(".")[2]) - 2 * shown.percent
    return Format(reference.metric, given if 0 < given <= (2 if shown.percent else 4) else shown.decimals)


def set_apart(published: Published, reference: Reference) -> Element:
    shown = reference_format(published, reference)
    theirs = reference.kind == "other_party"
    head = captions.THEIRS.format(name=reference.reported_by) if theirs else captions.UNPAIRED
    chance = "" if reference.chance is None else f" Chance is {shown.value(reference.chance)}."
    chance = chance or f" {captions.NO_MAJORITY}" * (reference.metric == "accuracy")
    figure = p(
        f"{reference.label}: {METRICS[reference.metric].name} ",
        wording.strong_number(shown.value(reference.mean)),
        f" ({wording.interval(published, reference, shown)}).{chance} {full_stop(reference.note)}",
    )
    source = reference.source and p("Source: ", link(reference.source.url, reference.source.label), ".")
    return el("div", p(el("strong", head), kind="kicker"), figure, source, kind="apart")


def method(published: Published) -> Element:
    result, cohort = published.result, published.result.cohort
    described = [(each.label, each.description) for each in result.conditions]
    described += [(published.label(arm), arm.description) for arm in result.arms if arm.description]
    listed = bullets(
        [el("strong", full_stop(label)), " ", text] for label, text in dict.fromkeys(described) if text
    )
    title = "Conditions and arms" if result.conditions else "Arms"
    encoders = distinct(arm.encoder for arm in result.arms if arm.encoder)
    parts = nodes(
        lead("Design", result.design.description),
        [lead(note.topic, note.text) for note in result.method],
        listed
        and (folded(title, listed) if len(listed.children) > MOST_OPEN_ROWS else [lead(title), listed]),
        [lead("Network", network(encoder)) for encoder in encoders],
        lead("Cohort", " ".join(map(sentence, cohort.notes))) if cohort.notes else None,
        _counts("Counts", cohort.counts),
        _counts("Left out", cohort.exclusions),
        _counts(
            "Left out, by class", {f"“{name}”": count for name, count in cohort.exclusions_by_class.items()}
        ),
        lead("Shuffles", result.shuffle_design) if result.shuffle_design else None,
        lead("Intervals", result.uncertainty.description),
        lead("Origin", origin(published.release)),
    )
    return el("div", parts, kind="method")


def _counts(head: str, counts: dict[str, int]) -> Element | None:
    listed = "; ".join(f"{name}: {count:,}" for name, count in counts.items())
    return lead(head, sentence(listed)) if counts else None


def digest(sha256: str) -> Element:
    return el("code", sha256, kind="hash")


def network(encoder: Encoder) -> list[Node]:
    size = captions.NETWORK_SIZE.format(count=f"{encoder.parameters:,}") if encoder.parameters else ""
    weights = RANDOM_WEIGHTS if encoder.weights == "random" else "pretrained weights"
    hashed = nodes(" (SHA-256 ", digest(encoder.weights_sha256), ")") if encoder.weights_sha256 else None
    left_out, overlap = encoder.channels_left_out, encoder.pretraining_overlap or captions.NOT_ESTABLISHED
    renamed = [
        captions.RENAMED.format(ours=ours, theirs=theirs) for ours, theirs in encoder.channel_mapping.items()
    ]
    said: list[Content] = [
        fill(captions.NETWORK, name=encoder.name, size=size, weights=weights, hash=hashed),
        captions.CHANNELS_LEFT_OUT.format(channels=series(left_out)) if left_out else None,
        captions.CHANNEL_MAPPING.format(pairs=series(renamed)) if renamed else None,
        *map(sentence, encoder.pretraining_differences),
        captions.OVERLAP.format(overlap=full_stop(overlap)) * (encoder.weights == "pretrained"),
    ]
    return joined(" ", said)


def limits(results: Sequence[Published]) -> list[Node]:
    stated: dict[str, list[Published]] = {}
    for each in results:
        for text in each.result.limitations:
            stated.setdefault(text, []).append(each)
    unsupported = dict.fromkeys(text for each in results for text in each.result.claims_not_supported)
    exposure = dict.fromkeys(filter(None, (each.result.prior_exposure for each in results)))
    designs = dict.fromkeys(wording.with_held_out(each, each.people) for each in results)
    general = captions.DESCRIBES.format(designs=series(designs))
    return nodes(
        bullets([*(_where(text, own, results) for text, own in stated.items()), general]),
        lead("Seen beforehand", " ".join(map(sentence, exposure))) if exposure else None,
        [p(el("strong", captions.UNSUPPORTED)), bullets(unsupported)] if unsupported else None,
    )


def _where(limit: str, own: Sequence[Published], results: Sequence[Published]) -> str:
    """Name the results that a limit is about, unless the page is about one experiment."""
    is_one = len({each.result.dataset for each in results}) == 1 and not has_overview(own[0].release)
    if is_one or len(own) == len(results):
        return limit
    return captions.IN_RESULTS.format(titles=series(f"“{each.short_title}”" for each in own), text=limit)


def audit(results: Sequence[Published]) -> list[Node]:
    checks = [
        (each.release.publisher, each.result.audit or each.result.self_check, bool(each.result.audit))
        for each in results
    ]
    shared = distinct(checks)
    boxes = []
    for check in shared:
        covered = [
            each.result.configuration or each.result.title
            for each, own in zip(results, checks, strict=True)
            if own == check
        ]
        publisher, found, is_audit = check
        title = "Audit" if is_audit or not found else "Self-check"
        title += f": {series(covered)}" * (len(shared) > 1)
        boxes.append(
            el(
                "div",
                p(el("strong", title), kind="kicker"),
                _checked(found, is_audit, publisher),
                kind="audit",
            )
        )
    return nodes(boxes)


def _checked(found: Audit | None, is_audit: bool, publisher: Publisher | None) -> Content:
    if not found:
        return p(captions.NO_AUDIT)
    if found.by == "publisher":
        name = publisher.name if publisher else "the publisher"
        who = captions.THEIR_AUDIT.format(name=name)
    else:
        who = wording.spaced(captions.OUR_AUDIT, captions.ONLY_SELF_CHECK * (not is_audit))
    difference = found.largest_difference
    return [
        p(who),
        facts(
            ("Checked", " ".join(sentence(text) for text in found.checked)),
            ("Not checked", " ".join(sentence(text) for text in found.not_checked)),
            ("Largest difference", None if difference is None else _small(difference)),
        ),
    ]


def _small(difference: float) -> str:
    return (
        "less than 0.000000001"
        if 0 < difference < 1e-9
        else format_number(difference, 6 if difference else 0)
    )


def not_evaluated(releases: Sequence[Release], datasets: Sequence[str | None] = ()) -> list[Node]:
    """List the analyses that have no figure, or only those on the given datasets."""
    pending = distinct(each for release in releases for each in release.not_evaluated)
    status = {"not_run": "Not run.", "withheld": "Withheld."}
    return nodes(
        lead(each.title, el("em", status[each.status]), f" {each.reason}")
        for each in pending
        if not datasets or each.dataset in datasets
    )


def not_published(releases: Sequence[Release]) -> list[Node]:
    withheld = dict.fromkeys(text for release in releases for text in release.not_published)
    return nodes(
        bullets(withheld), p(fill(captions.AGGREGATES_ONLY, data_use=link("/data-use/", "data use")))
    )
