"""Adapting a network to one fold: what each rule trains, and the one loop that trains it."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Floats, Ints, Labels
from bcipress.evaluation.models.deep.blocks import LowRank
from bcipress.evaluation.models.deep.networks import Network, in_pieces, piece_size
from bcipress.evaluation.models.deep.runtime import as_tensor, choose_device, cores, device_name, seeded
from bcipress.evaluation.models.deep.transformers import Transformer
from bcipress.evaluation.models.interface import Fitted, FoldData

if TYPE_CHECKING:
    from bcipress.evaluation.models.deep.settings import Adapt

# Each has its own stream of a seed's numbers, so that no rule's draws move another's.
HEAD, BATCHES, ADAPTERS = range(3)


class Learner(nn.Module):
    """Goes from the frozen part's output to predictions. Its parameters are those that are trained."""

    def __init__(self, encode: Callable[[Tensor], Tensor], *trained: nn.Module) -> None:
        super().__init__()
        self.encode = encode
        self.trained = nn.ModuleList(trained)
        self.head: nn.Module = nn.Identity()

    def forward(self, inputs: Tensor) -> Tensor:
        return self.head(self.encode(inputs))  # type: ignore[no-any-return]

    def trainable(self) -> list[nn.Parameter]:
        return [tensor for tensor in self.parameters() if tensor.requires_grad]


def fit_predict(recipe: "Adapt", fold: FoldData) -> Fitted:
    if recipe.balanced and not fold.classes:
        raise InputError("balanced weighs classes, and these targets are continuous. Leave it out.")
    network = recipe.loaded()
    values, seconds = [], []
    for labels in fold.labels:
        with seeded(fold.seed) if recipe.is_opaque else nullcontext():
            learner = make_learner(recipe, network, fold)
            seconds.append(train(learner, recipe, fold, labels))
            values.append(_in_users_terms(network.applied(learner.eval(), fold.test), fold, labels))
    return replace(
        Fitted.from_values(np.stack(values), fold),
        trainable_parameters=sum(tensor.numel() for tensor in learner.trainable()),
        seconds=seconds[0],
        device=device_name(choose_device(recipe.device)),
    )


def make_learner(recipe: "Adapt", network: Network, fold: FoldData) -> Learner:
    device = choose_device(recipe.device)
    outputs = fold.classes or fold.labels.shape[-1]
    match recipe.update:
        case "head":
            learner = Learner(lambda features: features)
        case "last_block":
            net = network.transformer()
            block = deepcopy(net.body.blocks[-1]).requires_grad_()
            learner = Learner(lambda tokens: net.finish(tokens, [block]), block)
        case "lora":
            net = network.transformer()
            updates = adapters(net, recipe.rank, recipe.alpha, fold.seed)
            learner = Learner(lambda tokens: net.finish(tokens, net.body.blocks, updates), *updates)
        case "all" if network.architecture.blocks:
            whole, rows = network.build(fold.seed), network.rows(fold.channels)
            learner = Learner(lambda signals: whole(signals, rows), whole)
        case "all":
            shape = network.shape(fold.train, fold.hz)
            own_head = {"n_outputs": outputs} if network.asks_for("n_outputs") else {}
            whole = network.build(fold.seed, **shape, **own_head)
            learner = Learner(network.checked(whole), whole)
    width = network.applied(learner.to(device), fold.train[:1]).shape[1]
    if not (recipe.update == "all" and network.asks_for("n_outputs") and width == outputs):
        learner.head = first_head(width, outputs, fold.seed).to(device)
    return learner


def first_head(width: int, outputs: int, seed: int) -> nn.Linear:
    # Made without values, since its own would come from the global generator.
    head = nn.Linear(width, outputs, device="meta")
    rng = np.random.default_rng([seed, HEAD])
    head.weight = nn.Parameter(_uniform(rng, width, (outputs, width)))
    head.bias = nn.Parameter(_uniform(rng, width, (outputs,)))
    return head


def adapters(net: Transformer, rank: int, alpha: float, seed: int) -> list[LowRank]:
    rng = np.random.default_rng([seed, ADAPTERS])
    shapes = [block.attn.qkv.weight.shape for block in net.body.blocks]
    return [LowRank(_uniform(rng, width, (rank, width)), outputs, alpha) for outputs, width in shapes]


def _uniform(rng: np.random.Generator, inputs: int, shape: tuple[int, ...]) -> Tensor:
    """PyTorch's default for a linear layer."""
    return torch.tensor(rng.uniform(-1, 1, shape) / math.sqrt(inputs), dtype=torch.float32)


def batches(trials: int, size: int, epochs: int, seed: int) -> Iterator[Ints]:
    """Yield the rows of each step. They depend on nothing that differs between matched arms."""
    rng = np.random.default_rng([seed, BATCHES])
    for _ in range(epochs):
        yield from in_pieces(rng.permutation(trials), size)


def train(learner: Learner, recipe: "Adapt", fold: FoldData, labels: Labels) -> float:
    """Train in place, and return the seconds that it took."""
    device = choose_device(recipe.device)
    loss = _loss(fold, labels, device)
    weights = 1 / np.bincount(labels)[labels] if recipe.balanced else np.ones(len(labels))
    trained = learner.train().trainable()
    optimiser = torch.optim.AdamW(
        trained, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=device.type != "mps"
    )
    # A head's step is too small to share out, and another network may normalise over its batch.
    piece = recipe.batch_size if recipe.update == "head" or recipe.is_opaque else piece_size(device)

    def gradients(batch: Ints, rows: Ints) -> tuple[Tensor | None, ...]:
        losses = loss(learner(as_tensor(fold.train[rows], device)), rows)
        share = as_tensor(weights[rows] / weights[batch].sum(), device)
        return torch.autograd.grad(losses @ share, trained, allow_unused=True)

    with cores(device) as spread:
        started = time.perf_counter()
        for batch in batches(len(labels), recipe.batch_size, recipe.epochs, fold.seed):
            optimiser.zero_grad()
            for parts in spread(partial(gradients, batch), in_pieces(batch, piece)):
                for tensor, part in zip(trained, parts, strict=True):
                    if part is not None:
                        tensor.grad = part.contiguous() if tensor.grad is None else tensor.grad + part
            optimiser.step()
        if device.type != "cpu":
            torch.accelerator.synchronize()
        return time.perf_counter() - started


def _loss(fold: FoldData, labels: Labels, device: torch.device) -> Callable[[Tensor, Ints], Tensor]:
    """Return a function from some rows' outputs to each one's loss."""
    if fold.classes:
        classes = torch.tensor(labels.astype(np.int64), device=device)
        return lambda output, rows: cross_entropy(output, classes[rows], reduction="none")
    centre, spread = _scale(labels)
    targets = as_tensor((labels - centre) / spread, device)
    return lambda output, rows: (output - targets[rows]).square().mean(1)


def _scale(targets: Floats) -> tuple[Floats, Floats]:
    """A few small steps cannot reach targets in arbitrary units, so they are standardised."""
    spread = targets.std(axis=0)
    return targets.mean(axis=0), np.where(spread > 0, spread, 1)


def _in_users_terms(output: Floats, fold: FoldData, labels: Labels) -> Floats:
    """Return probabilities, or targets in their own units."""
    if fold.classes:
        return torch.tensor(output, dtype=torch.float64).softmax(-1).numpy()
    centre, spread = _scale(labels)
    return output * spread + centre
