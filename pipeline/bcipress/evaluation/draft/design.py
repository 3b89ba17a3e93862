"""The split, arms and contrast that a draft proposes for some recordings."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bcipress.evaluation.draft.coverage import BLOCKS
from bcipress.evaluation.draft.cutting import Proposal, proposed_trials
from bcipress.evaluation.draft.survey import Survey
from bcipress.evaluation.draft.text import comment, pair, todo
from bcipress.evaluation.tables.patterns import Found

_EDGES = (4, 8, 13, 30)
_ERP_BAND = (1, 30)
_QUICK_WORK = 25_000
"""Folds × trials, up to which 999 permutations of logistic regression on few features take seconds."""
_FLICKER = re.compile(r"(?i)ssvep|flicker")
_IN_HERTZ = re.compile(r"(?i)(?:^|\D)([0-9]+(?:\.[0-9]+)?) ?hz\b")


class Design:
    def __init__(
        self, files: Sequence[Found], read: Mapping[str, Survey], people: int, channels: int
    ) -> None:
        self.files, self.surveys, self.people, self.channels = files, list(read.values()), people, channels
        self.trials: Proposal = proposed_trials(files, read)
        self.rates = {each.hz for each in self.surveys} - {0}
        self.hz = min(self.rates, default=math.inf)
        self.is_haemoglobin = any(each.is_haemoglobin for each in self.surveys)
        self.uses_bands = self.trials.seconds >= 1 and self.hz >= 2 * _EDGES[1] and not self.is_haemoglobin
        self.is_masked = self.uses_bands and any(each.drops_out for each in self.surveys)

    def recording_steps(self) -> Iterator[str]:
        """Mean amplitudes of unfiltered signals would be mostly offset and drift."""
        is_continuous = self.surveys and all(each.trials is None for each in self.surveys)
        if is_continuous and not self.uses_bands and not self.is_haemoglobin and self.hz > 2 * _ERP_BAND[1]:
            yield pair("steps", [{"kind": "filter", "band": _ERP_BAND}], "removes drift and mains noise")

    def lines(self) -> Iterator[str]:
        yield "\n[trials]"
        yield from map(comment, self.trials.remarks)
        yield from (pair(key, *rest) for key, rest in self.trials.settings.items())
        steps = [{"kind": "resample", "hz": self.hz}] * (len(self.rates) > 1)
        if self.is_haemoglobin and self.trials.settings.get("window", [[0]])[0][0] < 0:
            steps.append({"kind": "baseline", "window": [self.trials.settings["window"][0][0], 0]})
        if steps:
            yield pair("steps", steps, "the recordings differ in rate" * (len(self.rates) > 1))
        if self.is_masked:
            yield pair("mask", ["constant"], "some channels go flat for a while")

        yield "\n[split]"
        yield from self._split()
        yield "\n[scoring]"
        yield pair("metrics", ["balanced_accuracy", *["auroc"] * self.trials.can_rank])
        yield pair("shuffles", 20, "fits to shuffled labels, which show what chance produces")
        yield from self._arms()

    def _split(self) -> Iterator[str]:
        if self.people > 1:
            yield pair(
                "hold_out", "person", 'or "session", "run" or "block", to train and test within each person'
            )
            return
        yield pair("hold_out", "block", "one person’s table is printed, and is not published")
        yield pair("folds", BLOCKS)
        if self.trials.overlaps:
            yield pair(
                "gap", 0.1, "some windows overlap, so those beside a held-out block are not trained on"
            )
        if self.trials.fewest_units in (0, 1) and "length" not in self.trials.settings:
            yield comment(
                "A class has fewer than two trials, which no split can train on and test. Add recordings."
            )
        elif self.trials.fewest_units == 1:
            yield comment(
                "A class has only one recording or event, so any split of this person divides it, "
                "and a model can "
                "tell the classes by their time alone. Record each class at least twice, or add people."
            )
            yield pair("allow_leakage", todo("true, for a run that only tests the pipeline"))

    def _arms(self) -> Iterator[str]:
        seconds = self.trials.seconds
        if self.uses_bands:
            name, label = "bands", "Band power + logistic regression"
            edges = [edge for edge in _EDGES if edge <= self.hz / 2]
            features: dict[str, Any] = {"kind": "band_power", "edges": edges, "segment": 1.0, "log": True}
            features |= {"masked": True} if self.is_masked else {}
            width = len(edges) - 1
        else:
            name, label = "amplitude", "Binned amplitude + logistic regression"
            width = max(1, min(8, int(min(self.hz, 1000) * seconds)))
            features = {"kind": "amplitude", "bins": width}
        logistic = pair("model", {"kind": "logistic", "C": 1, "balanced": True})
        time = pair("features", {"kind": "time"}, "sees no signal, so it is a control")
        arms = [
            (name, label, pair("features", features), logistic, self._permutations(width)),
            *self._cca(),
            ("time", "Time in the recording", time, logistic),
            ("majority", "Training majority", pair("model", {"kind": "majority"})),
        ]
        for arm_id, arm_label, *lines in arms:
            yield from ("\n[[arms]]", pair("id", arm_id), pair("label", arm_label), *lines)
        yield from ("\n[[contrasts]]", pair("arm", name), pair("minus", "time"))

    def _permutations(self, width: int) -> str:
        line = pair("permutations", 999, "tests against chance, by refitting to permuted labels")
        trials = self.trials.trials * len(self.files) / max(1, len(self.surveys))
        work = (
            (self.people if self.people > 1 else BLOCKS) * trials * (1 + (self.channels or 32) * width / 200)
        )
        return (
            line
            if 0 < work <= _QUICK_WORK
            else f"# {pair('permutations', 999, 'tests against chance; it may take minutes')}"
        )

    def _cca(self) -> Iterator[tuple[str, ...]]:
        """For flicker, as names show. Rates that were estimated from the data would have seen the labels."""
        classes = self.trials.settings["classes"][0] if "classes" in self.trials.settings else {}
        named = {name: _IN_HERTZ.search(name) for name in classes}
        if len(classes) > 1 and (
            all(named.values()) or _FLICKER.search("/".join(self.files[0].path.absolute().parts[-5:]))
        ):
            rates = {
                name: float(hz[1]) if hz else todo("its flicker rate in Hz") for name, hz in named.items()
            }
            model = {"kind": "cca", "frequencies": rates, "harmonics": 1}
            yield (
                "cca",
                "CCA",
                pair("model", model, "for flicker; it needs no training"),
                pair("permutations", 999),
            )
