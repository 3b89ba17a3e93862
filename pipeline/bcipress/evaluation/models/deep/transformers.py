"""LaBraM and EEGPT, taken apart so that a frozen start can be computed once.

Each holds braindecode's module and its weights, and serves any channels and any whole number of patches.
"""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from bcipress.errors import InputError
from bcipress.evaluation.models.deep.blocks import ALL, LowRank, run_block
from bcipress.evaluation.models.deep.runtime import braindecode_models


class Transformer(nn.Module):
    """Its steps pass on (trials, sequences, tokens, width). Attention stays within a sequence."""

    patch: ClassVar[int]
    """Samples."""
    pooled: ClassVar[slice]
    """The tokens of a sequence that reach the output."""
    unused: ClassVar[tuple[str, ...]]
    """Starts of the keys in a checkpoint that are no part of the encoder."""

    body: Any
    """braindecode's module, with its `blocks` and its last `norm`."""
    known: Sequence[str]
    """The channels that it has an embedding for, in their order."""

    def embed(self, signals: Tensor, channels: Tensor) -> Tensor:
        """Turn signals into tokens. `channels` are positions in `known`."""
        raise NotImplementedError

    def pool(self, tokens: Tensor) -> Tensor:
        raise NotImplementedError

    def take(self, state: dict[str, Tensor]) -> dict[str, Tensor]:
        """Return a checkpoint's tensors for `body`."""
        return {key: tensor for key, tensor in state.items() if not key.startswith(self.unused)}

    def start(self, tokens: Tensor) -> Tensor:
        """Run every block but the last."""
        for block in list(self.body.blocks)[:-1]:
            tokens = run_block(block, tokens)
        return tokens

    def finish(self, tokens: Tensor, blocks: Sequence[nn.Module], updates: Sequence[LowRank] = ()) -> Tensor:
        """Run the remaining blocks, and return (trials, values)."""
        for block, update in zip_longest(blocks, updates):
            tokens = run_block(block, tokens, update, self.pooled if block is blocks[-1] else ALL)
        return self.pool(self.body.norm(tokens))

    def forward(self, signals: Tensor, channels: Tensor) -> Tensor:
        return self.finish(self.embed(signals, channels), self.body.blocks)


class Labram(Transformer):
    patch = 200
    pooled = slice(1, None)
    unused = ("final_layer.",)

    def __init__(self) -> None:
        super().__init__()
        models = braindecode_models()
        # The published size. `use_mean_pooling` would swap the checkpoint's last norm for an untrained one.
        self.body = models.Labram(n_chans=1, n_times=15 * self.patch, n_outputs=0)
        self.known = models.labram.LABRAM_CHANNEL_ORDER

    def take(self, state: dict[str, Tensor]) -> dict[str, Tensor]:
        # It has a row a second, and one to spare, for the window length that the checkpoint was made with.
        if (times := state.get("temporal_embedding")) is not None and times.ndim == 3:
            self.body.temporal_embedding = nn.Parameter(torch.empty(1, times.shape[1], self.body.embed_dim))
        return super().take(state)

    def embed(self, signals: Tensor, channels: Tensor) -> Tensor:
        seconds = signals.shape[-1] // self.patch
        places, times = self.body.position_embedding[0], self.body.temporal_embedding[0, :-1]
        if seconds > len(times):
            raise InputError(
                f"these LaBraM weights take at most {len(times)} s, and the trials have {seconds} s. "
                "Add a crop to the arm's steps."
            )
        patches = self.body.patch_embed(signals) + (places[channels + 1, None] + times[:seconds]).flatten(
            0, 1
        )
        first = (self.body.cls_token + places[0]).expand(len(signals), -1, -1)
        return torch.cat([first, patches], dim=1)[:, None]

    def pool(self, tokens: Tensor) -> Tensor:
        return tokens.mean((1, 2))


class Eegpt(Transformer):
    patch = 64
    pooled = slice(-4, None)
    # `chans_id` is the order of channels when the file was saved, and the last three served pretraining.
    unused = ("final_layer.", "chans_id", "encoder.", "predictor.", "reconstructor.")

    def __init__(self) -> None:
        super().__init__()
        models = braindecode_models()
        # The default stride of 32 has the same parameters, so no checkpoint would reveal the mistake.
        self.body = models.EEGPT(
            n_chans=1,
            n_times=self.patch,
            patch_stride=self.patch,
            chan_proj_type="none",
            return_encoder_output=True,
        ).target_encoder
        self.known = models.eegpt.EEGPT_CHANNELS

    def take(self, state: dict[str, Tensor]) -> dict[str, Tensor]:
        return {key.removeprefix("target_encoder."): tensor for key, tensor in super().take(state).items()}

    def embed(self, signals: Tensor, channels: Tensor) -> Tensor:
        patches = self.body.patch_embed(signals) + self.body.chan_embed(channels)
        return torch.cat([patches, self.body.summary_token.expand(*patches.shape[:2], -1, -1)], dim=2)

    def pool(self, tokens: Tensor) -> Tensor:
        return tokens.mean(1).flatten(1)
