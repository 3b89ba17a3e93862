"""The networks that a study can name. To add one, add an entry to `NETWORKS`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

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
    hub: str | None = None
    """Its pretrained weights."""
    output: str = "its output"
    blocks: bool = False
    """Whether `module` is one of our `Transformer`s, which can be adapted block by block."""


_BRAINDECODE = Link(label="braindecode", url="https://braindecode.org")
_RUN_BY = "Run on braindecode’s implementation of the architecture (BSD-3-Clause)."

NETWORKS = {
    "labram": Architecture(
        Method(
            name="LaBraM Base",
            description="A twelve-block transformer over one-second patches of each channel (Jiang, Zhao and "
            "Lu, 2024).",
            code_license="MIT",
            notes=[_RUN_BY],
            links=[
                Link(label="Paper", url="https://arxiv.org/abs/2405.18765"),
                Link(label="Code", url="https://github.com/935963004/LaBraM"),
                _BRAINDECODE,
            ],
        ),
        "bcipress.evaluation.deep.transformers:Labram",
        hz=200,
        divide_by=100,
        hub="braindecode/labram-pretrained",
        output="the mean of its patch tokens",
        blocks=True,
    ),
    "eegpt": Architecture(
        Method(
            name="EEGPT",
            description="An eight-block transformer that sums up all channels of each quarter-second in four "
            "tokens (Wang and others, 2024).",
            code_license="Apache-2.0",
            notes=[_RUN_BY],
            links=[
                Link(label="Paper", url="https://openreview.net/forum?id=XNiFuoqTuD"),
                Link(label="Code", url="https://github.com/BINE022/EEGPT"),
                _BRAINDECODE,
            ],
        ),
        "bcipress.evaluation.deep.transformers:Eegpt",
        hz=256,
        divide_by=1000,
        hub="braindecode/eegpt-pretrained",
        output="its summary tokens, averaged over patches",
        blocks=True,
    ),
    "eegnet": Architecture(
        Method(
            name="EEGNet",
            description="A compact convolutional network (Lawhern and others, 2018), at braindecode’s "
            "default sizes.",
            code_license="BSD-3-Clause",
            notes=[_RUN_BY],
            links=[_BRAINDECODE],
        ),
        "braindecode.models:EEGNet",
        # At braindecode's 0.01, a short training ends before the batch norms know the signals' scale.
        options={"final_layer_with_constraint": True, "batch_norm_momentum": 0.1},
    ),
}
