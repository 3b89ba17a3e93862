"""Which of a study's channels feed each input of a network, and where they lie on the head."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np

from bcipress.errors import InputError, some, suggest
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.names import channel_key

Layout = Literal["some", "all", "zeros"]
"""A network takes some of the channels that it knows, needs all, or takes zeros for those that are absent."""

MONTAGE = "colin27_1005"
NEWER_NAMES = {"t3": "t7", "t4": "t8", "t5": "p7", "t6": "p8"}


@dataclass(frozen=True)
class ChannelMap:
    channels: tuple[str, ...]
    """The study's."""
    inputs: dict[str, tuple[str, ...]]
    """Each input's name, with its channel, two whose difference it is, or none for zeros."""

    @property
    def left_out(self) -> list[str]:
        return [name for name in self.channels if not any(name in each for each in self.inputs.values())]

    @property
    def absent(self) -> list[str]:
        return [name for name, sources in self.inputs.items() if not sources]

    @property
    def renamed(self) -> dict[str, str]:
        pairs = {" − ".join(sources): name for name, sources in self.inputs.items() if sources}
        return {ours: theirs for ours, theirs in pairs.items() if channel_key(ours) != channel_key(theirs)}

    def apply(self, signals: Floats) -> Floats:
        mapped = np.zeros((len(signals), len(self.inputs), signals.shape[-1]), signals.dtype)
        for row, sources in enumerate(self.inputs.values()):
            for sign, name in zip((1, -1), sources, strict=False):
                mapped[:, row] += sign * signals[:, self.channels.index(name)]
        return mapped


def match_channels(
    network: str, channels: tuple[str, ...], known: Sequence[str], layout: Layout
) -> ChannelMap:
    """With nothing `known`, every channel is taken as it is."""
    if not known:
        return ChannelMap(channels, {name: (name,) for name in channels})
    electrodes = [] if layout == "some" else [end for name in known for end in name.split("-")]
    # A network may have learnt T3 apart from T7, so its own spelling comes before the other name.
    places = {key(name): name for key in (_place, channel_key) for name in [*known, *electrodes]}
    found: dict[str, str] = {}
    for name in channels:
        theirs = places.get(channel_key(name)) or places.get(_place(name))
        if theirs and found.setdefault(theirs, name) != name:
            raise InputError(
                f"{network} would take two of {found[theirs]}, {name} for one electrode. "
                "Leave one out of the arm's channels."
            )
    if not found:
        raise InputError(
            f"{network} knows none of the channels {some(channels)}. It takes names such as {some(known)}."
        )
    if layout == "some":
        return ChannelMap(channels, {theirs: (ours,) for theirs, ours in found.items()})
    needs = {name: [name] if name in found else name.split("-") for name in known}
    lacking = dict.fromkeys(end for ends in needs.values() for end in ends if end not in found)
    if lacking and layout == "all":
        raise InputError(f"{network} also needs the channels {some(lacking, 20)}, which this arm lacks.")
    inputs = {
        name: () if lacking.keys() & ends else tuple(found[end] for end in ends)
        for name, ends in needs.items()
    }
    return ChannelMap(channels, inputs)


def _place(name: str) -> str:
    """Spell an electrode, or a bipolar pair, one way."""
    return "-".join(NEWER_NAMES.get(end, end) for end in channel_key(name).split("-"))


@cache
def _montage(name: str) -> Any:
    from mne.channels import get_builtin_montages, make_standard_montage

    if name not in get_builtin_montages():
        raise InputError(f"MNE has no montage {name!r}. {suggest(name, get_builtin_montages())}")
    return make_standard_montage(name)


def placed(channels: Sequence[str], montage: str) -> dict[str, str]:
    """Return the montage's name for each channel that it has."""
    names = {key(name): name for key in (_place, channel_key) for name in _montage(montage).ch_names}
    spelt = {name: names.get(channel_key(name)) or names.get(_place(name)) for name in channels}
    return {ours: theirs for ours, theirs in spelt.items() if theirs}


def channel_info(channels: Sequence[str], montage: str) -> list[dict[str, Any]]:
    """Return MNE's `info["chs"]`. A channel that the montage lacks has NaN for its position."""
    from mne import create_info

    spelt = placed(channels, montage)
    info = create_info([spelt.get(name, name) for name in channels], 1, "eeg")
    return list(info.set_montage(_montage(montage), on_missing="ignore", verbose="error")["chs"])
