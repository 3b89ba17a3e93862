"""Making a network, fitting signals to its input, and running the part of it that stays frozen."""

import inspect
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import Any, Literal, cast

import numpy as np
import torch
from torch import Tensor, nn

from bcipress.errors import InputError, some
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.names import channel_key
from bcipress.evaluation.models.deep.catalogue import Architecture
from bcipress.evaluation.models.deep.channels import ChannelMap, channel_info, match_channels, placed
from bcipress.evaluation.models.deep.feature_reader import FeatureReader, returns_features
from bcipress.evaluation.models.deep.runtime import (
    as_tensor,
    braindecode_models,
    choose_device,
    cores,
    in_pieces,
    piece_size,
    seeded,
)
from bcipress.evaluation.models.deep.transformers import Transformer
from bcipress.evaluation.models.deep.weights import Weights
from bcipress.evaluation.signals.recording import Windows
from bcipress.evaluation.signals.steps import resampled

Stage = Literal["signals", "tokens", "last_block", "output"]
"""How far the frozen part reaches: nowhere, to the first block, to the last block, or to the end."""

SHAPE = ("n_chans", "n_times", "sfreq", "chs_info", "n_outputs")
"""braindecode's names for what a network may need to be told."""


@dataclass(frozen=True)
class Shape:
    """Of signals that were prepared for a network."""

    channels: tuple[str, ...]
    """The arm's, from which the inputs were made."""
    inputs: int
    samples: int
    hz: float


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

    @property
    def is_braindecodes(self) -> bool:
        module = self.architecture.module
        return (module if isinstance(module, str) else module.name).startswith("braindecode.")

    @property
    def needs_shape(self) -> bool:
        return any(map(self.asks_for, SHAPE))

    def check(self) -> None:
        """Find the mistakes that can be found without a recording."""
        choose_device(self.device)
        placed((), self.architecture.montage)
        self.parameters()

    def maker(self) -> Callable[..., Any]:
        module = self.architecture.module
        if self.is_braindecodes:
            braindecode_models()
        maker = pkgutil.resolve_name(module) if isinstance(module, str) else module.load()
        if isinstance(maker, nn.Module) or not callable(maker):
            raise InputError(f"{self.name}: module should name a class or a function that makes the network.")
        return maker  # type: ignore[no-any-return]

    def asks_for(self, argument: str) -> bool:
        with self.blamed("could not be made"):
            arguments = inspect.signature(self.maker()).parameters
        return argument in arguments and argument not in self.architecture.options

    def build(self, seed: int = 0, shape: Shape | None = None, outputs: int | None = None) -> nn.Module:
        """Make a new module, which is told what it asks for. Without `outputs`, it gives features."""
        told = self._described(shape) if shape else {}
        if outputs or self.is_braindecodes:
            # braindecode's classes need a size even for an output layer that is then removed.
            told["n_outputs"] = outputs or 2
        with seeded(seed), self.blamed("could not be made"):
            told = {name: value for name, value in told.items() if self.asks_for(name)}
            module = self.maker()(**told, **self.architecture.options)
        if not isinstance(module, nn.Module):
            raise InputError(
                f"{self.name} gave a {type(module).__name__}, and should give a torch.nn.Module."
            )
        if not outputs and (returns_features(module) or self.is_braindecodes):
            module = FeatureReader(self.name, module, self.architecture.unused)
        if any(isinstance(tensor, nn.UninitializedParameter) for tensor in module.parameters()):
            raise InputError(
                f"{self.name} has lazy layers. Size them from arguments named n_chans and n_times."
            )
        if not self.weights.is_random:
            state = self.weights.read()
            if isinstance(module, Transformer | FeatureReader):
                self.weights.fill(module.body, module.take(state))
            else:
                self.weights.fill(module, state)
        return cast(nn.Module, module).to(choose_device(self.device)).eval()

    def _described(self, shape: Shape) -> dict[str, Any]:
        """Describe prepared signals in braindecode's terms."""
        told: dict[str, Any] = {"n_chans": shape.inputs, "n_times": shape.samples, "sfreq": shape.hz}
        if self.architecture.layout == "some" and self.asks_for("chs_info"):
            told["chs_info"] = channel_info(
                [*self.channel_map(shape.channels).inputs], self.architecture.montage
            )
        return told

    def frozen(self, shape: Shape | None = None) -> nn.Module:
        """Return the one copy that all of a process's threads share, and that none may change."""
        with seeded(0):
            return _frozen(self, shape if self.needs_shape else None)

    def transformer(self) -> Transformer:
        module = self.frozen()
        assert isinstance(module, Transformer)
        return module

    def parameters(self) -> int | None:
        """Count them, unless that may depend on the trials' shape."""
        if not self.needs_shape:
            return _count(self.frozen())
        return _listed_size(self) if self.architecture.pretraining else None

    def known_channels(self) -> Sequence[str]:
        if ":" not in (listed := self.architecture.channels):
            return listed.split()
        braindecode_models()
        return pkgutil.resolve_name(listed)  # type: ignore[no-any-return]

    def channel_map(self, channels: tuple[str, ...]) -> ChannelMap:
        return match_channels(self.name, channels, self.known_channels(), self.architecture.layout)

    def rows(self, channels: tuple[str, ...]) -> Tensor:
        """Return the row of each input in a `Transformer`'s table of channels."""
        table = [channel_key(name) for name in self.transformer().known]
        rows = [table.index(channel_key(name)) for name in self.channel_map(channels).inputs]
        return torch.tensor(rows, device=choose_device(self.device))

    def shape(self, signals: Floats, channels: tuple[str, ...], hz: float) -> Shape:
        """Describe prepared signals that were recorded with these channels and rate."""
        return Shape(channels, signals.shape[1], signals.shape[2], self.architecture.hz or hz)

    def prepared(self, windows: Windows) -> Floats:
        """Return the channels that the network takes, at its rate and in its units."""
        architecture = self.architecture
        windows = replace(windows, signals=self.channel_map(windows.channels).apply(windows.signals))
        windows = resampled(windows, architecture.hz or windows.hz)
        samples = windows.signals.shape[-1]
        if samples % architecture.patch:
            raise InputError(
                f"{self.name} takes whole patches of {architecture.patch / windows.hz:g} s, and the trials "
                f"have {samples / windows.hz:.4g} s. Change their window, or add a crop to the arm's steps."
            )
        if samples < architecture.shortest:
            raise InputError(
                f"{self.name} needs at least {architecture.shortest / windows.hz:g} s, and the trials have "
                f"{samples / windows.hz:.4g} s. Make their window longer."
            )
        signals = windows.signals / architecture.divide_by
        return (architecture.rescale[0](signals) if architecture.rescale else signals).astype(np.float32)

    def run_to(self, stage: Stage, windows: Windows) -> Floats:
        signals = self.prepared(windows)
        if stage == "signals":
            return signals
        if not self.architecture.blocks:
            with self.naming_unplaced(windows.channels):
                module = self.frozen(self.shape(signals, windows.channels, windows.hz))
                return self.applied(self.checked(module), signals)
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

    @contextmanager
    def naming_unplaced(self, channels: tuple[str, ...]) -> Iterator[None]:
        """Add a likely cause to a failure. Most networks ask for positions, and few use them."""
        try:
            yield
        except InputError as error:
            known = placed(channels, montage := self.architecture.montage)
            unplaced = [name for name in channels if name not in known]
            if self.architecture.pretraining or not unplaced or not self.asks_for("chs_info"):
                raise
            raise InputError(
                f"{error} It may need the positions of {some(unplaced)}, which the montage {montage} lacks. "
                "Name another of MNE's as montage, or leave these channels out."
            ) from error


def _count(module: nn.Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters())


@lru_cache(maxsize=4)
def _frozen(network: Network, shape: Shape | None) -> nn.Module:
    module = network.build(0, shape).requires_grad_(False)
    if shape and isinstance(module, FeatureReader):
        # SignalJEPA fills a table on its first call, which threads must not do at once.
        network.checked(module)(
            torch.ones(1, shape.inputs, shape.samples, device=choose_device(network.device))
        )
    return module


@cache
def _listed_size(network: Network) -> int:
    """A listed encoder has one size for any trials. Making it also tries its weights."""
    channels, hz = tuple(network.known_channels()) or ("Cz",), network.architecture.hz or 1
    signals = network.prepared(Windows(np.ones((1, len(channels), round(4 * hz))), hz, channels))
    return _count(network.build(0, network.shape(signals, channels, hz)))
