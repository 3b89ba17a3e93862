"""A study's short answer, from its first declared contrast, and its card."""

from dataclasses import replace

from bcipress.prose import capital, counted, sentence
from bcipress.release.metrics import METRICS
from bcipress.release.model import Arm
from bcipress.render.benchmark import sentences as said
from bcipress.render.benchmark.forest import Forest, forests
from bcipress.render.benchmark.study import Benchmark, stale
from bcipress.render.document.tree import Content, Node, el, joined, text_of
from bcipress.render.report import captions, claims, findings, sentences, wording
from bcipress.render.report.answer import MOST_WORDS, main_limit, words_in
from bcipress.render.report.cards import Card, card_of
from bcipress.render.report.findings import Chance
from bcipress.render.report.published import Published


def study_answer(study: Benchmark) -> list[Node]:
    first = next(iter(study.contrasts), None)
    shown = forests(study, first) if first else []
    simulated = sentences.SIMULATED * (study.release.origin == "simulated")
    lead, *parts = _contrast(shown, simulated) if shown else [said.NO_CONTRAST_LEAD]
    opening = el("strong", sentence(lead))
    chance, limit = _against_chance(study, shown, "" if parts else simulated), main_limit(study.shared_limits)
    # The count of protocols is the first thing to go, since the forest plot shows it.
    kept = parts if words_in(opening, *parts, chance, limit) <= MOST_WORDS else parts[:1]
    return joined(" ", [opening, *kept, chance, limit, stale(study.results)])


def study_card(study: Benchmark) -> Card:
    figure = next((forests(study, name)[0].card_figure() for name in study.contrasts), None)
    card = card_of(study.address, study.release.question, text_of(study_answer(study)), study.results, figure)
    is_partly = not all(each.superseded_by for each in study.results)
    tags = [
        captions.PARTLY_SUPERSEDED if tag == captions.SUPERSEDED and is_partly else tag for tag in card.tags
    ]
    return replace(card, tags=tags)


def _contrast(shown: list[Forest], opening: str) -> tuple[str, Content, Content]:
    forest = shown[0]
    home, contrast = (forest.members or forest.holders)[0]
    sides = {"first": claims.side(home, contrast.arm), "second": claims.side(home, contrast.minus)}
    # Each result counts once, in the first metric in which the page shows it.
    found_in = {
        each.result.id: findings.of_contrast(each, own, metric.metric)
        for metric in reversed(shown)
        for each, own in metric.holders
    }
    leads = [each.clear_lead for each in found_in.values() if each.verdict not in findings.NO_CLAIM]
    counts = {"better": leads.count(1), "worse": leads.count(-1), "total": _judged(len(leads), len(found_in))}
    if not (pooled := forest.pooled):
        singly = said.SINGLY_UNPOOLED if leads else said.NONE_CAN_SAY
        return said.UNPOOLED_LEAD, capital(opening + singly.format(**sides, **counts)), None
    found = forest.finding
    lead = said.LEADS[found.verdict].format(
        first=sides["first"],
        better=sentences.BETTER.get(found.lead),
        margin=wording.margin(home, contrast, forest.metric),
    )
    details = [
        forest.interval,
        said.SPREAD.format(tau=forest.tau),
        captions.LOWER * METRICS[forest.metric].lower_is_better,
    ]
    size = wording.fill(
        capital(opening + said.POOLED),
        **sides,
        count=str(len(pooled.results)),
        size=wording.strong_number(forest.shown.value(pooled.mean_change)),
        metric=home.measure(forest.metric),
        details="; ".join(filter(None, details)),
    )
    return lead, size, capital(said.SINGLY.format(**counts)) if leads else None


def _against_chance(study: Benchmark, shown: list[Forest], opening: str) -> str:
    """Count where the first contrast's decoder, or else the first decoder, decodes at all."""
    home, contrast = shown[0].holders[0] if shown else (study.results[0], None)
    named = [home.entries[key] for key in contrast.arm + contrast.minus] if contrast else []
    arm = next((each for each in named if each.role == "decoder"), home.main_arm)
    runs: list[tuple[Published, Arm]] = [
        (each, each.entries[arm.key]) for each in study.results if arm.key in each.entries
    ]
    chances = [findings.against_chance(each, own, each.result.metrics[0]) for each, own in runs]
    bases = {findings.has_majority_baseline(each, own, each.result.metrics[0]) for each, own in runs}
    silent = sum(said.CHANCE_SIGNS[each] == said.NO_CLAIM for each in chances)
    beaten = sum(findings.worst_standing(each, own) == -1 for each, own in runs)
    text = (said.BEATS_CHANCE if silent < len(runs) else said.NO_CHANCE_CLAIM).format(
        arm=home.name(arm),
        baseline=" or ".join(sentences.BASELINES[each] for each in sorted(bases)),
        count=chances.count(Chance.BETTER),
        total=_judged(len(runs) - silent, len(runs)),
    )
    return capital(opening + text) + said.LOSES_TO_CONTROL.format(count=beaten) * bool(beaten)


def _judged(judged: int, total: int) -> str:
    """A protocol with no interval, say, is evidence of nothing, so it is not counted."""
    protocols = counted(judged, "protocol")
    return protocols if judged == total else said.JUDGED.format(protocols=protocols)
