"""Faster ways to run braindecode's own layers on a CPU. The results differ only by rounding."""

from copy import deepcopy
from typing import Any

import torch
from scipy.fft import next_fast_len
from torch import Tensor, nn
from torch.fft import irfft, rfft
from torch.nn.functional import pad

from bcipress.evaluation.models.deep.runtime import braindecode_models

CHANNELS_LAST = (
    "ATCNet",
    "CTNet",
    "Deep4Net",
    "EEGConformer",
    "EEGInceptionERP",
    "EEGITNet",
    "EEGNet",
    "EEGNeX",
    "EEGTCNet",
)
"""Those that were measured to gain from that layout of memory. Some others fail with it."""
FIRST_LAYERS = ("conv_temporal", "bnorm_temporal", "conv_spatial", "bnorm_1")
BLOCK = 64
"""Time steps whose products are summed at once."""


def speed_up(model: Any) -> None:
    """Change a braindecode model in place."""
    if type(model) is braindecode_models().EEGNet and _can_be_reordered(model):
        model.conv_spatial = SpatialFirst(model.conv_temporal, model.bnorm_temporal, model.conv_spatial)
        model.conv_temporal = model.bnorm_temporal = nn.Identity()
    elif type(model).__name__ in CHANNELS_LAST:
        model.to(memory_format=torch.channels_last)


def _can_be_reordered(model: Any) -> bool:
    """Try both orders on copies, since options and braindecode's later versions may change the layers."""
    names = [name for name, _ in model.named_children()]
    if " ".join(FIRST_LAYERS) not in " ".join(names):
        return False
    generator = torch.Generator().manual_seed(0)
    theirs = deepcopy(nn.Sequential(*map(model.get_submodule, FIRST_LAYERS)))
    with torch.no_grad():
        # Large values show a bias or a limit on the weights, which starting values would hide.
        for tensor in theirs.parameters():
            tensor.add_(torch.randn(tensor.shape, generator=generator))
    *layers, following = deepcopy(theirs)
    ours = nn.Sequential(SpatialFirst(*layers), following)
    signals = 1 + 3 * torch.randn(2, 1, model.n_chans, 32, generator=generator)

    def behaviour(net: nn.Module) -> list[Tensor]:
        output = net.train()(signals)
        gradients = torch.autograd.grad(output.sin().mean(), list(net.parameters()), materialize_grads=True)
        return [output, *gradients, net.eval()(signals), *(each for each in net.buffers() if each.ndim)]

    try:
        with torch.enable_grad():
            pairs = list(zip(behaviour(ours), behaviour(theirs), strict=True))
        return all((own - other).abs().max() <= 1e-4 * (1 + other.abs().max()) for own, other in pairs)
    except (AttributeError, RuntimeError, TypeError, ValueError):
        return False


class SpatialFirst(nn.Module):
    """A temporal convolution, a batch norm and a depthwise spatial convolution, applied in the other order.

    Given the batch's mean and variance all three are linear. Mixing the channels first leaves one signal a
    spatial filter to convolve, and every channel's filtered copies are never formed.
    """

    def __init__(self, temporal: Any, norm: Any, spatial: Any) -> None:
        super().__init__()
        self.temporal, self.norm, self.spatial = temporal, norm, spatial

    def forward(self, signals: Tensor) -> Tensor:
        """Map (trials, 1, channels, samples) to (trials, spatial filters, 1, steps)."""
        norm, kernels, mixing = self.norm, self.temporal.weight.flatten(1), self.spatial.weight.flatten(1)
        padded = pad(signals[:, 0], [self.temporal.padding[1]] * 2)
        mean, variance = (
            self._moments(padded, kernels) if self.training else (norm.running_mean, norm.running_var)
        )
        gain = (variance + norm.eps).rsqrt() * norm.weight
        offset = norm.bias - gain * mean
        depth = len(mixing) // len(kernels)
        # With kernels this long, the Fourier transform is faster than PyTorch's depthwise convolution.
        size = next_fast_len(padded.shape[-1], real=True)
        filters = rfft(gain[:, None] * kernels, size).conj().repeat_interleave(depth, 0)
        filtered = irfft(rfft(mixing.expand(len(padded), -1, -1).bmm(padded), size) * filters, size)
        level = offset.repeat_interleave(depth) * mixing.sum(1)
        # The next batch norm removes this, so its gradient is rounding error, which Adam would follow.
        # An exact zero still lets weight decay act.
        level = level.detach() + 0 * level
        output: Tensor = filtered[..., : padded.shape[-1] - kernels.shape[1] + 1] + level[:, None]
        return output[:, :, None]

    def _moments(self, padded: Tensor, kernels: Tensor) -> tuple[Tensor, Tensor]:
        """Return each temporal filter's mean and variance over the batch, and update the norm's record."""
        rows, taps = padded.flatten(0, 1), kernels.shape[1]
        steps = rows.shape[1] - taps + 1
        count = len(rows) * steps
        lagged_mean = rows.sum(0).double().unfold(0, steps, 1).sum(1) / count
        products = rows.new_zeros(taps, taps, dtype=torch.float64)
        for start in range(0, steps, BLOCK):
            block = rows[:, start : start + BLOCK + taps - 1]
            width = block.shape[1]
            # The squares along the diagonal: one for each step of the convolution.
            products += (
                (block.T @ block).as_strided((width - taps + 1, taps, taps), (width + 1, width, 1)).sum(0)
            )
        covariance, weights = products / count - lagged_mean.outer(lagged_mean), kernels.double()
        mean, variance = (
            (weights @ lagged_mean).float(),
            (weights @ covariance * weights).sum(1).clamp(0).float(),
        )
        with torch.no_grad():
            self.norm.running_mean.lerp_(mean, self.norm.momentum)
            self.norm.running_var.lerp_(variance * (count / (count - 1)), self.norm.momentum)
        return mean, variance
