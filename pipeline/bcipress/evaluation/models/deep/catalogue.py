"""The networks that a study can name: those in `NETWORKS`, and any other of braindecode's.

An encoder that braindecode implements, with `return_features`, needs only an entry here.
"""

import csv
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from bcipress.errors import suggest
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.models.deep.channels import MONTAGE, Layout
from bcipress.evaluation.models.deep.pretraining import Pretraining, by_95th_percentile, by_range
from bcipress.evaluation.runtime.user_code import UserCode
from bcipress.release.model import Link, Method


@dataclass(frozen=True)
class Architecture:
    """A network, and the signals that it expects."""

    method: Method
    module: str | UserCode
    """The import path of what makes a `torch.nn.Module` that takes (trials, channels, samples)."""
    options: Mapping[str, Any] = field(default_factory=dict)
    hz: float | None = None
    """None takes the trials' own rate."""
    divide_by: float = 1
    """Microvolts in one unit of its input."""
    rescale: tuple[Callable[[Floats], Floats], str] | None = None
    """A scaling of each window by its own values, and its wording."""
    patch: int = 1
    """A window's samples must be a multiple of this."""
    shortest: int = 1
    channels: str = ""
    """The names that it was pretrained on, with spaces between, or a list's import path. Empty takes any."""
    layout: Layout = "some"
    montage: str = MONTAGE
    hub: str | None = None
    """Its pretrained weights."""
    pretraining: Pretraining | None = None
    unused: tuple[str, ...] = ()
    """Parts of the module or its checkpoints that features do not pass through, besides `final_layer`."""
    output: str = "its output"
    blocks: bool = False
    """Whether `module` is one of our `Transformer`s, which can be adapted block by block."""


_BRAINDECODE = Link(label="braindecode", url="https://braindecode.org")
_RUN_BY = "Run on braindecode’s implementation of the architecture (BSD-3-Clause)."

_OURS = "bcipress.evaluation.models.deep.transformers"


def _method(name: str, description: str, licence: str | None = None, **links: str) -> Method:
    own = [Link(label=label.capitalize(), url=url) for label, url in links.items()]
    return Method(
        name=name, description=description, code_license=licence, notes=[_RUN_BY], links=[*own, _BRAINDECODE]
    )


NETWORKS = {
    "labram": Architecture(
        _method(
            "LaBraM Base",
            "A twelve-block transformer over one-second patches of each channel (Jiang, Zhao and Lu, 2024).",
            "MIT",
            paper="https://arxiv.org/abs/2405.18765",
            code="https://github.com/935963004/LaBraM",
        ),
        f"{_OURS}:Labram",
        hz=200,
        divide_by=100,
        patch=200,
        channels="braindecode.models.labram:LABRAM_CHANNEL_ORDER",
        hub="braindecode/labram-pretrained",
        pretraining=Pretraining(band=(0.1, 75), notch=50),
        output="the mean of its patch tokens",
        blocks=True,
    ),
    "eegpt": Architecture(
        _method(
            "EEGPT",
            "An eight-block transformer that sums up all channels of each quarter-second in four tokens "
            "(Wang and others, 2024).",
            "Apache-2.0",
            paper="https://openreview.net/forum?id=lvS2b8CjG5",
            code="https://github.com/BINE022/EEGPT",
        ),
        f"{_OURS}:Eegpt",
        hz=256,
        divide_by=1000,
        patch=64,
        # It also has rows for AF7, AF8, PO5 and PO6, which its pretraining never used.
        channels="Fp1 Fpz Fp2 AF3 AF4 F7 F5 F3 F1 Fz F2 F4 F6 F8 FT7 FC5 FC3 FC1 FCz FC2 FC4 FC6 FT8 T7 C5 "
        "C3 C1 Cz C2 C4 C6 T8 TP7 CP5 CP3 CP1 CPz CP2 CP4 CP6 TP8 P7 P5 P3 P1 Pz P2 P4 P6 P8 PO7 PO3 POz PO4 "
        "PO8 O1 Oz O2",
        hub="braindecode/eegpt-pretrained",
        pretraining=Pretraining(average_reference=True),
        output="its summary tokens, averaged over patches",
        blocks=True,
    ),
    "cbramod": Architecture(
        _method(
            "CBraMod",
            "A twelve-block transformer that attends along channels and along one-second patches apart "
            "(Wang and others, 2025).",
            paper="https://arxiv.org/abs/2412.07236",
            code="https://github.com/wjq-learning/CBraMod",
        ),
        "braindecode.models:CBraMod",
        hz=200,
        divide_by=100,
        patch=200,
        hub="braindecode/cbramod-pretrained",
        pretraining=Pretraining(band=(0.3, 75), notch=60),
        output="the mean of its patch tokens",
    ),
    "biot": Architecture(
        _method(
            "BIOT",
            "A four-block linear transformer over the spectra of 16 bipolar channels (Yang, Westover and "
            "Sun, 2023).",
            "MIT",
            paper="https://arxiv.org/abs/2305.10351",
            code="https://github.com/ycq091044/BIOT",
        ),
        "braindecode.models:BIOT",
        hz=200,
        rescale=(by_95th_percentile, "each channel of a window ÷ the 95th percentile of its absolute values"),
        shortest=200,
        channels="Fp1-F7 F7-T7 T7-P7 P7-O1 Fp2-F8 F8-T8 T8-P8 P8-O2 Fp1-F3 F3-C3 C3-P3 P3-O1 Fp2-F4 F4-C4 "
        "C4-P4 P4-O2",
        layout="all",
        hub="braindecode/biot-pretrained-prest-16chs",
        pretraining=Pretraining(),
        unused=("encoder.index",),
        output="the mean of its tokens",
    ),
    "bendr": Architecture(
        _method(
            "BENDR",
            "Six convolutions and an eight-block transformer over the 19 channels of the 10–20 system "
            "(Kostas, Aroca-Ouellette and Rudzicz, 2021).",
            paper="https://doi.org/10.3389/fnhum.2021.653659",
            code="https://github.com/SPOClab-ca/BENDR",
        ),
        "braindecode.models:BENDR",
        hz=256,
        rescale=(by_range, "each window scaled to −1 to 1, with a channel for its range"),
        channels="Fp1 Fp2 F7 F3 Fz F4 F8 T7 C3 Cz C4 T8 T5 P3 Pz P4 T6 O1 O2",
        layout="zeros",
        hub="braindecode/braindecode-bendr",
        pretraining=Pretraining(average_reference=False),
        output="its output at the start token",
    ),
    "signaljepa": Architecture(
        _method(
            "SignalJEPA",
            "Five convolutions along each channel, then an eight-block transformer (Guetschel, Moreau and "
            "Tangermann, 2024).",
            "BSD-3-Clause",
            paper="https://doi.org/10.3217/978-3-99161-014-4-003",
        ),
        "braindecode.models:SignalJEPA",
        options={"channel_embedding": "pretrain_aligned"},
        hz=128,
        shortest=152,
        channels="Fp1 Fp2 F7 F3 Fz F4 F8 FC5 FC1 FC2 FC6 T7 C3 Cz C4 T8 TP9 CP5 CP1 CP2 CP6 TP10 P7 P3 Pz P4 "
        "P8 PO9 O1 Oz O2 PO10 FC3 FC4 C5 C1 C2 C6 CP3 CPz CP4 P1 P2 POz FT9 FTT9h TTP7h TP7 TPP9h FT10 "
        "FTT10h TPP8h TP8 TPP10h F9 F10 AF7 AF3 AF4 AF8 PO3 PO4",
        hub="braindecode/signal-jepa",
        pretraining=Pretraining(band=(0.5, 40)),
        unused=("transformer.decoder",),
        output="the mean of its tokens",
    ),
    "eegnet": Architecture(
        _method("EEGNet", "A compact convolutional network (Lawhern and others, 2018).", "BSD-3-Clause"),
        "braindecode.models:EEGNet",
        # At braindecode's 0.01, a short training ends before the batch norms know the signals' scale.
        options={"final_layer_with_constraint": True, "batch_norm_momentum": 0.1},
        output="the input of its last layer",
    ),
}


def architecture_named(name: str) -> Architecture:
    """Case is ignored, so that braindecode's spelling of a listed network gets its rate and scale too."""
    if listed := NETWORKS.get(name.casefold()):
        return listed
    others = {each.casefold(): each for each in _braindecode_names() if each.casefold() not in NETWORKS}
    if found := others.get(name.casefold()):
        url = f"https://braindecode.org/stable/generated/braindecode.models.{found}.html"
        # Some of braindecode's models have licences of their own.
        method = Method(name=found, links=[Link(label="braindecode", url=url)])
        return Architecture(method, f"braindecode.models:{found}", output="the mean of its feature vectors")
    wrong = f"unknown network {name!r}." if name else "the key 'name' is missing."
    more = "" if others else " braindecode's other architectures need the 'deep' extra."
    raise ValueError(
        f"{wrong} {suggest(name, [*NETWORKS, *others.values()])}{more} For your own, give its module."
    )


@cache
def _braindecode_names() -> list[str]:
    """Read braindecode's own table of its models, because importing it takes seconds."""
    if (package := find_spec("braindecode")) is None:
        return []
    table = Path(package.origin or "").with_name("models") / "summary.csv"
    return [row["Model"] for row in csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines())]
