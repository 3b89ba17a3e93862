"""One transformer block, run on braindecode's own layers, with room for a low-rank update.

braindecode's LaBraM reads `qkv.weight` and never calls `qkv`, so it would skip an adapter wrapped round that.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, scaled_dot_product_attention

ALL = slice(None)
FEW_TOKENS = 64
"""Up to here, two plain products beat the CPU's fused attention, which works through tiles."""


class LowRank(nn.Module):
    """LoRA: adds `scale · upᵀ @ down` to a weight, without ever forming that product."""

    def __init__(self, down: Tensor, outputs: int, alpha: float) -> None:
        super().__init__()
        self.down = nn.Parameter(down)
        # A row a rank: its gradients are five times slower to compute the other way round.
        self.up = nn.Parameter(torch.zeros(len(down), outputs))
        self.scale = alpha / len(down)

    def add_to(self, output: Tensor, rows: Tensor) -> Tensor:
        return output.addmm_(linear(rows, self.down), self.up, alpha=self.scale)


def run_block(block: Any, given: Tensor, update: LowRank | None = None, kept: slice = ALL) -> Tensor:
    """Map (trials, sequences, tokens, width) to the same. Tokens not `kept` are attended to, then dropped."""
    attention, tokens = block.attn, given.flatten(0, 1)
    rows = block.norm1(tokens).flatten(0, 1)
    fused = attention.qkv(rows)
    if update is not None:
        fused = update.add_to(fused, rows)
    heads = fused.view(*tokens.shape[:2], 3, attention.num_heads, -1).permute(2, 0, 3, 1, 4)
    query, key, value = heads.contiguous().unbind()
    if kept != ALL:
        query, tokens = query[:, :, kept], tokens[:, kept]
    if hasattr(attention, "q_norm"):
        query, key = attention.q_norm(query), attention.k_norm(key)
    mixed = _attend(query, key, value)
    tokens = _add(tokens, attention.proj(mixed.transpose(1, 2).flatten(2)), getattr(block, "gamma_1", None))
    tokens = _add(tokens, block.mlp(block.norm2(tokens)), getattr(block, "gamma_2", None))
    return tokens.view(*given.shape[:2], *tokens.shape[1:])


def _attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    if not query.is_cpu or key.shape[2] > FEW_TOKENS:
        return scaled_dot_product_attention(query, key, value)
    scale = key.shape[-1] ** -0.5
    scores = torch.baddbmm(key.new_zeros(()), query.flatten(0, 1), key.flatten(0, 1).mT, beta=0, alpha=scale)
    return scores.softmax(-1).bmm(value.flatten(0, 1)).view(query.shape)


def _add(tokens: Tensor, change: Tensor, gain: Tensor | None) -> Tensor:
    return tokens + change if gain is None else torch.addcmul(tokens, change, gain)
