"""What each update rule trains, and its starting values."""

import math
from collections.abc import Callable
from copy import deepcopy
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from bcipress.evaluation.models.deep.blocks import LowRank
from bcipress.evaluation.models.deep.feature_reader import returns_features
from bcipress.evaluation.models.deep.fusion import speed_up
from bcipress.evaluation.models.deep.networks import Network
from bcipress.evaluation.models.deep.runtime import choose_device
from bcipress.evaluation.models.deep.transformers import Transformer
from bcipress.evaluation.models.interface import FoldData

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


def make_learner(recipe: "Adapt", network: Network, fold: FoldData) -> Learner:
    device = choose_device(recipe.device)
    outputs = fold.classes or fold.labels.shape[-1]
    own_head = recipe.is_opaque and _keeps_own_head(network)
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
            shape = network.shape(fold.train, fold.channels, fold.hz)
            whole = network.build(fold.seed, shape, outputs if own_head else None)
            if network.is_braindecodes and device.type == "cpu":
                speed_up(whole)
            learner = Learner(network.checked(whole), whole)
    width = network.applied(learner.to(device).eval(), fold.train[:1]).shape[1]
    if not (own_head and network.asks_for("n_outputs") and width == outputs):
        learner.head = first_head(width, outputs, fold.seed).to(device)
    return learner


def _keeps_own_head(network: Network) -> bool:
    """A pretrained encoder, or its random control, gets the head that its frozen arms get."""
    is_encoder = bool(network.architecture.pretraining) or not network.weights.is_random
    return not (is_encoder and network.is_braindecodes and returns_features(network.maker()))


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
