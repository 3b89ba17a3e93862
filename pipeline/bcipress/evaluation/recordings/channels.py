"""Which of a file's channels a study reads. They are matched by name, never by position."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from bcipress.errors import InputError, raise_any, some, suggest
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.names import channel_key, naturally_sorted

BRAIN_TYPES = ("eeg", "ecog", "seeg", "dbs", "hbo", "hbr")
"""As MNE names them."""

_STIMULUS = re.compile(r"\b(status|d?trig(ger)?s?|trg|sti|stim(ulus)?|events?|markers?|labels?|class)\b")
_NOT_BRAIN = re.compile(
    r"eog|ecg|ekg|emg|\b(exg(?! channel)|gsr|eda|erg|ergo|resp|plet|pleth|ppg|pulse|temp|s[ap]o|acc|accel"
    r"|gyro?|aux|misc|pol|dig|dc|photic|audio|battery|counter|time|timestamp|loc|roc|chin|analog|digital"
    r"|other)[xyz]?\b"
)
_PLAIN_FAMILY = re.compile(r"(exg )?(ch|chan|channel|e|el|elec|electrode|eeg)?")
_REFERENCE = re.compile(r"[-:/_ ]+")
_COMMON_REFERENCES = ("ref", "le", "ar", "av", "avg", "car", "lm", "cle")


def words_in(name: str) -> str:
    """Spell `MarkerValueInt`, `marker_value_int` and `EEG.Counter` as plain words."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name)
    return " ".join(re.findall(r"[^\W\d_]+|\d+", spaced)).casefold()


def is_stimulus(name: str, declared: str = "unknown") -> bool:
    return declared == "stim" or bool(_STIMULUS.search(words_in(name)))


def short_name(name: str) -> str:
    """Drop what `channel_key` ignores, but keep the case."""
    return re.sub(r"(?i)^(eeg[ ._-]+|raw_)(?=[a-z])|-ref$", "", name.strip()).strip(". ")


def electrodes(names: Sequence[str], types: Sequence[str]) -> list[int]:
    """Return the places of the channels that are known to record the brain.

    A name or a type can rule a channel out, but it is read only for a reason: MNE calls every channel of an
    unknown type EEG, and so do the converters that are built on it.
    """
    possible = [
        at
        for at, (name, kind) in enumerate(zip(names, types, strict=True))
        if kind in (*BRAIN_TYPES, "unknown") and not is_stimulus(name) and not _is_other_sensor(name)
    ]
    tells_apart = not {*types} <= {"eeg", "stim", "unknown"}
    known = {
        at for at in possible if types[at] in BRAIN_TYPES[not tells_apart :] or _names_an_electrode(names[at])
    }
    family = {at: _family_of(names[at]) for at in possible}
    # A cap or a grid may go on beyond the numbers that MNE's montages have.
    begun = {family[at] for at in known} - {None}
    known |= {at for at in possible if family[at] in begun}
    others = Counter(family[at] for at in possible if at not in known and family[at] is not None)
    larger = [name for name, size in others.items() if size > len(known)]
    if len(larger) > 1:
        larger = [name for name in larger if others[name] > 1]
        if len(larger) != 1:
            return []
    # Beside named electrodes, `Glove1` to `Glove14` may be a grid or another sensor.
    if known and not all(_PLAIN_FAMILY.fullmatch(name or "") for name in larger):
        return []
    known |= {at for at in possible if family[at] in larger}
    return sorted(known or (at for at in possible if types[at] == "eeg"))


def _is_other_sensor(name: str) -> bool:
    return bool(_NOT_BRAIN.search(words_in(name))) and not re.search(r"(?i)\becog", name)


def _names_an_electrode(name: str) -> bool:
    """`C3`, a pair such as `Fp1-F7`, or any name under a type, as EDF+ prescribes: `EEG Left`."""
    site, *reference = _REFERENCE.split(channel_key(name))
    is_pair = len(reference) == 1 and (reference[0] in _montage_names() or reference[0] in _COMMON_REFERENCES)
    is_typed = re.match(r"(?i)\s*(s?eeg|ecog)(\s+\S|[-_.]?[0-9])", name)
    return bool(is_typed) or (site in _montage_names() and (not reference or is_pair))


def _family_of(name: str) -> str | None:
    numbered = re.fullmatch(r"(\D*?)[ _-]*[0-9]+", channel_key(name))
    # `CQ_F3` and `CQ_F4` say something about two electrodes, and are none.
    about_a_site = re.search(r"[ ._-]([a-z]+[0-9]+)$", channel_key(name))
    return numbered[1] if numbered and not (about_a_site and about_a_site[1] in _montage_names()) else None


@cache
def _montage_names() -> frozenset[str]:
    from mne.channels import get_builtin_montages, make_standard_montage

    caps = (name for name in get_builtin_montages() if not name.startswith("artinis"))
    return frozenset(name.casefold() for cap in caps for name in make_standard_montage(cap).ch_names)


def places_of(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    places = defaultdict(list)
    for place, name in enumerate(names):
        places[channel_key(name)].append(place)
    missing = [name for name in wanted if channel_key(name) not in places]
    spare = [short_name(name) for name in names if channel_key(name) not in map(channel_key, wanted)]
    problems = [f"there is no channel {name!r}. {suggest(name, spare or names)}" for name in missing]
    if len(missing) > 3:
        problems = [f"there are no channels {some(missing)}. The file has {some(names, 40)}."]
    problems += [
        f"{len(same)} channels are called {name!r} "
        f"({some(repr(names[place]) for place in same)}), so it is not "
        "clear which is meant. Rename them in the file, or list `channels` without this one."
        for name in wanted
        if len(same := places.get(channel_key(name), [])) > 1
    ]
    raise_any(problems)
    return [places[channel_key(name)][0] for name in wanted]


def choose_channels(
    wanted: Sequence[str], names: Sequence[str], types: Sequence[str]
) -> tuple[tuple[str, ...], list[int]]:
    """Return the channels to read, and their places. Unless listed, they are in an order of their own."""
    brain = {} if wanted else {channel_key(names[at]): names[at] for at in electrodes(names, types)}
    chosen = wanted or [short_name(brain[key]) for key in naturally_sorted(brain)]
    if not chosen:
        raise InputError(
            f"it is not clear which of its channels ({some(names, 12)}) are electrodes. "
            'List the ones to use in [recordings], as `channels = ["…", "…"]`.'
        )
    places = places_of(chosen, names)
    raise_any(
        f"leakage: {name!r} is a stimulus channel, so it would hand the labels to the model. "
        "Take it out of `channels`."
        for name, place in zip(chosen, places, strict=True)
        if is_stimulus(names[place], types[place])
    )
    return tuple(chosen), places


def like_markers(signals: Floats, rails: Floats | None) -> Iterator[int]:
    """Yield the channels that hold one level after another, and never move through the values between."""
    for place in range(signals.shape[-2]):
        values = signals[..., place, :].ravel()
        step = max(1, len(values) // 1024)
        if (values[:-1:step] != values[1::step]).mean() > 0.3 and np.isfinite(values[::step]).all():
            continue
        values = values[np.isfinite(values)]
        changes = np.flatnonzero(values[1:] != values[:-1])
        if not 0 < len(changes) < 0.25 * len(values):
            continue
        # One change near either end is a recorder's padding.
        is_padding = (
            len(changes) <= 2 and (np.minimum(changes, len(values) - changes) < len(values) / 20).all()
        )
        moving = (changes[2:] - changes[:-2] == 2).sum()
        low, high = (0, 0) if rails is None else rails[place]
        is_saturated = low < 0 < high and ((values <= low) | (values >= high)).all()
        if not is_padding and not is_saturated and moving < len(changes) / 4:
            yield place
