"""Roles: a figure, a fact or a verdict inside a sentence, taken from a release."""

import re
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from functools import partial

from pydantic import BaseModel

from bcipress.errors import InputError
from bcipress.prose import counted
from bcipress.release.model import Arm, ArmEstimate, Contrast, Estimate, Reference
from bcipress.release.numbers import Format, format_number, p_equals, p_values
from bcipress.render.benchmark.forest import Forest
from bcipress.render.benchmark.ranks import in_words
from bcipress.render.content.context import PageContext
from bcipress.render.content.front_matter import MOST_DECIMALS
from bcipress.render.document.tree import Node, el
from bcipress.render.report import claims, wording
from bcipress.render.report.notes import reference_format
from bcipress.render.report.published import Published, pick
from bcipress.render.report.wording import number

Role = Callable[[PageContext, str], Node]


def read_decimals(text: str) -> int:
    if text not in map(str, range(MOST_DECIMALS + 1)):
        raise InputError(f"decimals must be a whole number from 0 to {MOST_DECIMALS}, not {text!r}.")
    return int(text)


def _split(text: str) -> tuple[str, int | None]:
    reference, *decimals = re.split(r"\s+decimals\s*=\s*", text.strip(), maxsplit=1)
    return reference, read_decimals(decimals[0]) if decimals else None


def _figure(context: PageContext, text: str) -> tuple[Published, Estimate | Contrast, Format]:
    published, entry, metric = context.entry(*_split(text))
    if isinstance(entry, Arm):
        return published, entry.estimates[metric], published.format(metric)
    if isinstance(entry, Reference):
        return published, entry, reference_format(published, entry)
    return published, entry, published.format(metric, difference=True)


def _estimate(context: PageContext, text: str) -> tuple[Estimate, Format]:
    _, entry, shown = _figure(context, text)
    if isinstance(entry, Contrast):
        raise InputError(f"{entry.id!r} is a contrast, not an arm. Use {{change}} for it.")
    return entry, shown


def _contrast(context: PageContext, text: str) -> tuple[Published, Contrast, str]:
    published, entry, metric = context.entry(*_split(text))
    if not isinstance(entry, Contrast):
        declared = ", ".join(published.contrasts(metric)) or "none"
        raise InputError(
            f"{entry.id!r} is not a contrast. In {metric}, {published.result.id} declares: {declared}."
        )
    return published, entry, metric


def score(context: PageContext, text: str) -> Node:
    estimate, shown = _estimate(context, text)
    return number(shown.value(estimate.mean))


def interval(context: PageContext, text: str) -> Node:
    return wording.interval(*_figure(context, text))


def bounds(context: PageContext, text: str) -> Node:
    _, entry, shown = _figure(context, text)
    return shown.span(*entry.interval_95) if entry.interval_95 else wording.no_interval(entry)


def change(context: PageContext, text: str) -> Node:
    published, contrast, metric = _contrast(context, text)
    return number(published.format(metric, difference=True).value(contrast.mean_change))


def verdict(context: PageContext, text: str) -> Node:
    return claims.verdict(*_contrast(context, text))


def p_value(context: PageContext, text: str) -> Node:
    _, entry, _ = _figure(context, text)
    if isinstance(entry, Contrast) and entry.p_value is not None:
        return "; ".join(p_values(entry))
    if isinstance(entry, ArmEstimate) and entry.permutation:
        return number(p_equals(entry.permutation.p_value))
    raise InputError(f"the release gives no p-value for {text}.")


def people_moved(way: str, context: PageContext, text: str) -> Node:
    contrast = _contrast(context, text)[1]
    if (count := getattr(contrast, way)) is None:
        raise InputError(f"the release gives no {way!r} count for {contrast.id!r}.")
    return number(f"{count:,}")


def shuffles(context: PageContext, text: str) -> Node:
    estimate, shown = _estimate(context, text)
    if not (found := estimate.shuffles):
        raise InputError(f"{text} has no label shuffles.")
    span = wording.shuffle_range(found, shown)
    return f"{shown.value(found.shuffled_mean)} ({counted(found.replicates, 'shuffle')}, {span})"


def chance(context: PageContext, text: str) -> Node:
    reference, decimals = _split(text)
    result_id, _, name = reference.partition(":")
    published = context.result(result_id)
    metric = published.metric(name)
    if metric not in published.result.chance:
        raise InputError(f"{metric} has no chance level in {result_id}. Give a control's score instead.")
    return number(published.with_decimals(decimals, [metric]).format(metric).chance_text)


def label(context: PageContext, text: str) -> Node:
    published, entry, _ = context.entry(text.strip())
    return published.label(entry)


def fact(context: PageContext, text: str) -> Node:
    """Follow a dotted path into a result. An entry of a list is named by its id."""
    reference, decimals = _split(text)
    result_id, _, rest = reference.partition("/")
    published = context.result(result_id)
    found: object = {**dict(published.result), "dataset": published.dataset}
    name = ""
    while rest or _parts(found):
        parts = _parts(found)
        if not rest:
            raise InputError(f"{reference} is not one value. Add one of: {', '.join(parts)}.")
        # A name, such as a reason for an exclusion, may itself hold a full stop.
        name = rest if rest in parts else rest.partition(".")[0]
        found, rest = pick(name, parts, f"in {result_id}, there is no fact"), rest[len(name) + 1 :]
        if isinstance(found, Estimate | Contrast) or name == "chance":
            raise InputError("a score is not a fact. Use {score}, {change}, {interval} or {chance} for it.")
    match found:
        case str() | date():
            return str(found)
        case bool():
            raise InputError(f"{reference} is only true or false. Say it in your own words.")
        case int() | float():
            # A measured time is rounded. A setting, such as 0.25, must keep its digits.
            own = 1 if name == "seconds" else len(format(Decimal(str(found)), "f").partition(".")[2])
            return number(format_number(found, own if decimals is None else decimals))
    raise InputError(f"the release gives no {reference}.")


def _parts(value: object) -> dict[str, object]:
    if isinstance(value, BaseModel | dict):
        return dict(value)
    if isinstance(value, list):
        return {str(getattr(each, "key", getattr(each, "id", at))): each for at, each in enumerate(value, 1)}
    return {}


def rank(context: PageContext, text: str) -> Node:
    name, _, arm = text.strip().partition("/")
    ranks = {each.arm: each for each in context.study(name).overview.ranks}
    return in_words(pick(arm, ranks, f"{name} has no mean rank for"))


def _not_pooled(_: PageContext, text: str) -> Node:
    raise InputError(f"{text} is not a pooled difference. Write study/contrast.")


def _pooled_p(forest: Forest) -> Node:
    if forest.difference.p_value is None:
        raise InputError(f"the release gives no p-value for {forest.study.id}/{forest.id}.")
    return "; ".join(p_values(forest.difference))


def _or_pooled(role: Role, of_pooled: Callable[[Forest], Node]) -> Role:
    """Let a role take a study's pooled difference too."""

    def either(context: PageContext, text: str) -> Node:
        forest = context.pooled(*_split(text))
        return of_pooled(forest) if forest else role(context, text)

    return either


ROLES: dict[str, Role] = {
    **{role.__name__: role for role in (score, shuffles, chance, fact, rank)},
    "change": _or_pooled(change, lambda forest: number(forest.shown.value(forest.difference.mean_change))),
    "interval": _or_pooled(interval, lambda forest: forest.interval),
    "bounds": _or_pooled(bounds, lambda forest: forest.bounds),
    "verdict": _or_pooled(
        verdict, lambda forest: forest.verdict() if forest.pooled else forest.why_not_pooled
    ),
    "label": _or_pooled(label, lambda forest: forest.label),
    "p": _or_pooled(p_value, _pooled_p),
    "tau": _or_pooled(_not_pooled, lambda forest: number(forest.tau)),
    **{way: partial(people_moved, way) for way in ("helped", "harmed", "tied")},
    "outside": lambda _, text: el("span", text, kind="outside", title="Not a figure of this site’s results"),
    "sub": lambda _, text: el("sub", text),
    "sup": lambda _, text: el("sup", text),
}
