"""A comparison's verdict, in a sentence or in a few words."""

from bcipress.prose import series
from bcipress.release.metrics import METRICS
from bcipress.release.model import Contrast
from bcipress.render.report import findings, sentences, wording
from bcipress.render.report.findings import Finding, good_side
from bcipress.render.report.published import Published


def verdict(published: Published, contrast: Contrast, metric: str) -> str:
    found = findings.of_contrast(published, contrast, metric)
    return sentences.VERDICTS[found.verdict].format(**verdict_parts(published, contrast, metric, found))


def verdict_parts(published: Published, contrast: Contrast, metric: str, found: Finding) -> dict[str, str]:
    return {
        "first": side(published, contrast.arm),
        "second": side(published, contrast.minus),
        "metric": METRICS[metric].name,
        "average": sentences.ON_AVERAGE * published.is_mean,
        "higher": sentences.HIGHER[found.lead * good_side(metric)],
        "people": published.people,
        "margin": wording.margin(published, contrast, metric),
        "error": sentences.ERROR.get(found.lead, "") * METRICS[metric].lower_is_better,
    }


def brief(found: Finding) -> tuple[str, str]:
    """Return a verdict on the first side in a few words, and its reason."""
    said, reason = sentences.BRIEF[found.verdict]
    return said.format(better=sentences.BETTER.get(found.lead)), reason


def side(published: Published, keys: list[str]) -> str:
    arms = [published.entries[key] for key in keys]
    if len(arms) == 1:
        return published.name(arms[0])
    if len({arm.id for arm in arms}) == 1:
        conditions = series(published.conditions[arm.condition].label for arm in arms if arm.condition)
        return sentences.MEAN_OF_CONDITIONS.format(label=published.label(arms[0]), conditions=conditions)
    return sentences.MEAN_OF_ARMS.format(arms=series(map(published.name, arms)))
