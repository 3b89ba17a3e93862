"""Which of a file's channels a study reads. They are matched by name, never by position."""

import re
from collections import defaultdict
from collections.abc import Sequence

from bcipress.errors import InputError, raise_any, some, suggest
from bcipress.evaluation.core.names import channel_key, naturally_sorted

BRAIN_KINDS = ("eeg", "ecog", "seeg", "dbs")
"""As MNE names them."""

_STIMULUS = re.compile(
    r"(?<![a-z])(status|d?trig(ger)?s?|trg|sti|stim(ulus)?|events?|markers?|labels?)(?![a-z])"
)
_NOT_BRAIN = re.compile(
    r"eog|ecg|ekg|emg|(?<![a-z])(exg|gsr|eda|erg|ergo|resp|plet|pleth|ppg|pulse|temp|s[ap]o2|acc|accel|gyro?"
    r"|aux|misc|pol|dig|dc|photic|audio|battery|counter|time|timestamp|loc|roc|chin)[xyz]?(?![a-z])"
)


def kind_of(name: str, declared: str = "eeg") -> str:
    """Correct a channel's type by its name: most formats have no types, and MNE then calls everything EEG."""
    if _STIMULUS.search(name.casefold()):
        return "stim"
    if declared in BRAIN_KINDS and _NOT_BRAIN.search(name.casefold()) and not re.search(r"(?i)\becog", name):
        return "misc"
    return declared


def short_name(name: str) -> str:
    """Drop what `channel_key` ignores, but keep the case."""
    return re.sub(r"(?i)^eeg (?=[a-z])|-ref$", "", name.strip()).strip(". ")


def brain_channels(names: Sequence[str], kinds: Sequence[str]) -> list[str]:
    """Return the EEG channels, in an order that the file's own does not affect."""
    brain = {channel_key(name): name for name, kind in zip(names, kinds, strict=True) if kind in BRAIN_KINDS}
    return [short_name(brain[key]) for key in naturally_sorted(brain)]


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
    wanted: Sequence[str], names: Sequence[str], kinds: Sequence[str]
) -> tuple[tuple[str, ...], list[int]]:
    """Return the names of the channels to read, and their places in the file."""
    chosen = wanted or brain_channels(names, kinds)
    if not chosen:
        raise InputError(f"none of its channels ({some(names)}) is EEG. List the ones to use as `channels`.")
    places = places_of(chosen, names)
    raise_any(
        f"leakage: {name!r} is a stimulus channel, so it would hand the labels to the model. "
        "Take it out of `channels`."
        for name, place in zip(chosen, places, strict=True)
        if kinds[place] == "stim"
    )
    return tuple(chosen), places
