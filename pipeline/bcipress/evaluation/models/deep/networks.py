"""Making a network, fitting signals to its input, and running the part of it that stays frozen."""

import inspect
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from bcipress.errors import InputError, some
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.names import channel_key
from bcipress.evaluation.models.deep.catalogue import Architecture
from bcipress.evaluation.models.deep.runtime import (
    as_tensor,
    braindecode_models,
    choose_device,
    cores,
    seeded,
)
from bcipress.evaluation.models.deep.transformers import Transformer
from bcipress.evaluation.models.deep.weights import Weights
from bcipress.evaluation.signals.recording import Windows
from bcipress.evaluation.signals.steps import resampled

Stage = Literal["signals", "tokens", "last_block", "output"]
"""How far the frozen part reaches: nowhere, to the first block, to the last block, or to the end."""

NEWER_NAMES = {"t3": "t7", "t4": "t8", "t5": "p7", "t6": "p8"}
PIECE = 8
"""Trials that one CPU thread takes at a time."""
GPU_PIECE = 32
SHAPE = ("n_chans", "n_times", "sfreq", "n_outputs")
"""braindecode's names for what a network may need to be told."""


@dataclass(frozen=True)
class Network:
    """An architecture with its weights, equal to another when their `identity` and device are."""

    identity: str
    device: str
    architecture: Architecture = field(compare=False)
    weights: Weights = field(compare=False)

    @property
    def name(self) -> str:
        return self.architecture.method.name

    def check(self) -> None:
        """Find the mistakes that can be found without a recording."""
        choose_device(self.device)
        self.parameters()

    def maker(self) -> Callable[..., Any]:
        module = self.architecture.module
        if (module if isinstance(module, str) else module.name).startswith("braindecode."):
            braindecode_models()
        maker = pkgutil.resolve_name(module) if isinstance(module, str) else module.load()
        if isinstance(maker, nn.Module) or not callable(maker):
            raise InputError(f"{self.name}: module should name a class or a function that makes the network.")
        return maker  # type: ignore[no-any-return]

    def asks_for(self, argument: str) -> bool:
        with self.blamed("could not be made"):
            arguments = inspect.signature(self.maker()).parameters
        return argument in arguments and argument not in self.architecture.options

    def build(self, seed: int = 0, **shape: float) -> nn.Module:
        """Make a new module. It is told what of `shape` it asks for."""
        with seeded(seed), self.blamed("could not be made"):
            told = {name: value for name, value in shape.items() if self.asks_for(name)}
            module = self.maker()(**told, **self.architecture.options)
        if not isinstance(module, nn.Module):
            raise InputError(
                f"{self.name} gave a {type(module).__name__}, and should give a torch.nn.Module."
            )
        if any(isinstance(tensor, nn.UninitializedParameter) for tensor in module.parameters()):
            raise InputError(
                f"{self.name} has lazy layers. Size them from arguments named n_chans and n_times."
            )
        if not self.weights.is_random:
            state = self.weights.read()
            if isinstance(module, Transformer):
                self.weights.fill(module.body, module.take(state))
            else:
                self.weights.fill(module, state)
        return module.to(choose_device(self.device)).eval()

    def frozen(self, **shape: float) -> nn.Module:
        """Return the one copy that all of a process's threads share, and that none may change."""
        with seeded(0):
            return _frozen(self, **shape)

    def transformer(self) -> Transformer:
        module = self.frozen()
        assert isinstance(module, Transformer)
        return module

    def parameters(self) -> int | None:
        """Count them, unless that depends on the trials' shape."""
        if any(map(self.asks_for, SHAPE)):
            return None
        return sum(parameter.numel() for parameter in self.frozen().parameters())

    def places(self, channels: Sequence[str]) -> dict[str, int]:
        """Return each channel that the network takes, with the row of its embedding."""
        if not self.architecture.blocks:
            return {name: row for row, name in enumerate(channels)}
        known = self.transformer().known
        rows = {channel_key(name): row for row, name in enumerate(known)}
        keys = {name: NEWER_NAMES.get(channel_key(name), channel_key(name)) for name in channels}
        taken = {name: rows[key] for name, key in keys.items() if key in rows}
        if not taken:
            raise InputError(
                f"{self.name} knows none of the channels {some(channels)}. "
                f"It takes names such as {some(known)}."
            )
        if twins := [name for name, row in taken.items() if list(taken.values()).count(row) > 1]:
            raise InputError(
                f"{self.name} would take two of {some(twins)} for one electrode. "
                "Leave one out of the arm's channels."
            )
        return taken

    def rows(self, channels: Sequence[str]) -> Tensor:
        return torch.tensor(list(self.places(channels).values()), device=choose_device(self.device))

    def shape(self, signals: Floats, hz: float) -> dict[str, float]:
        """Describe prepared signals that were recorded at `hz`."""
        return {"n_chans": signals.shape[1], "n_times": signals.shape[2], "sfreq": self.architecture.hz or hz}

    def prepared(self, windows: Windows) -> Floats:
        """Return the channels that the network takes, at its rate and in its units."""
        taken = [windows.channels.index(name) for name in self.places(windows.channels)]
        windows = replace(windows, signals=windows.signals[:, taken])
        windows = resampled(windows, self.architecture.hz or windows.hz)
        samples = windows.signals.shape[-1]
        if self.architecture.blocks and samples % (patch := self.transformer().patch):
            raise InputError(
                f"{self.name} takes whole patches of {patch / windows.hz:g} s, and the trials have "
                f"{samples / windows.hz:.4g} s. Change their window, or add a crop to the arm's steps."
            )
        return (windows.signals / self.architecture.divide_by).astype(np.float32)

    def run_to(self, stage: Stage, windows: Windows) -> Floats:
        signals = self.prepared(windows)
        if stage == "signals":
            return signals
        if not self.architecture.blocks:
            return self.applied(self.checked(self.frozen(**self.shape(signals, windows.hz))), signals)
        net, rows = self.transformer(), self.rows(windows.channels)
        steps: dict[Stage, Callable[[Tensor], Tensor]] = {
            "tokens": lambda batch: net.embed(batch, rows),
            "last_block": lambda batch: net.start(net.embed(batch, rows)),
            "output": lambda batch: net(batch, rows),
        }
        return self.applied(steps[stage], signals)

    def applied(self, step: Callable[[Tensor], Tensor], inputs: Floats) -> Floats:
        device = choose_device(self.device)

        def apply(piece: Floats) -> Floats:
            with torch.no_grad():
                return step(as_tensor(piece, device)).cpu().numpy()

        with cores(device) as spread:
            values = np.concatenate(list(spread(apply, in_pieces(inputs, piece_size(device)))))
        if not np.isfinite(values).all():
            raise InputError(
                f"{self.name} gave values that are not finite. Check its weights and the signals' units, and "
                "where it is trained, lower the learning_rate."
            )
        return values

    def checked(self, module: nn.Module) -> Callable[[Tensor], Tensor]:
        """Run a module that we cannot see into, and flatten its output to a row a trial."""

        def run(batch: Tensor) -> Tensor:
            with self.blamed(f"failed on signals of shape {tuple(batch.shape)}"):
                output = module(batch)
            if not isinstance(output, Tensor) or output.shape[:1] != batch.shape[:1]:
                raise InputError(f"{self.name} should return one tensor with a row a trial.")
            return output.reshape(len(batch), -1)

        return run

    @contextmanager
    def blamed(self, what: str) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{self.name} {what}: {type(error).__name__}: {error}") from error


def piece_size(device: torch.device) -> int:
    return PIECE if device.type == "cpu" else GPU_PIECE


def in_pieces(rows: NDArray[Any], size: int) -> list[NDArray[Any]]:
    return np.split(rows, range(size, len(rows), size))


@lru_cache(maxsize=4)
def _frozen(network: Network, **shape: float) -> nn.Module:
    return network.build(0, **shape).requires_grad_(False)
