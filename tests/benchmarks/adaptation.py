"""LaBraM's three update rules at EEGMAT's shape, beside a plain PyTorch loop over braindecode's model.

Both sides start from the same random weights and simulated windows, and make five folds × three seeds of
five epochs on the CPU. Call `warm_up` first and time them in one process: importing braindecode takes longer
than a head-only study. They return logits less their log-sum, as (seeds, windows, classes).
"""

from copy import deepcopy
from itertools import chain

import numpy as np
from scipy.special import log_softmax

from bcipress.evaluation.models.deep.settings import Adapt
from bcipress.evaluation.models.interface import FoldData
from bcipress.evaluation.signals.recording import Windows

TARGETS = {"head": 20, "last_block": 4, "lora": 1}
TOLERANCE = 1e-4
WINDOWS = {"head": 80, "last_block": 80, "lora": 40}
"""Four fifths of each fill whole batches of 32."""
FOLDS = 5
SEEDS = [0, 1, 2]
HZ = 200
CHANNELS = tuple("Fp1 Fp2 F3 F4 F7 F8 T7 T8 C3 C4 P7 P8 P3 P4 O1 O2 Fz Cz Pz".split())  # noqa: SIM905


def warm_up():
    """Import what both sides need, including what PyTorch leaves until the first optimiser."""
    import torch

    from bcipress.evaluation.models.deep import learners, runtime

    runtime.braindecode_models()
    torch.optim.AdamW(learners.first_head(1, 1, 0).parameters())


def plain(rule):
    model = random_labram(seconds=2)
    microvolts, labels = _simulated(rule)
    return _each_fit(
        len(labels),
        lambda train, test, seed: plain_fit(
            model, rule, CHANNELS, microvolts[train], labels[train], microvolts[test], seed
        ),
    )


def ours(rule):
    from bcipress.evaluation.models.deep.networks import _frozen

    _frozen.cache_clear()
    model = Adapt(kind="adapt", name="labram", update=rule, weights="random", device="cpu")
    microvolts, labels = _simulated(rule)
    frozen = model.own_features().extract(Windows(microvolts, HZ, CHANNELS))

    def fit(train, test, seed):
        problem = FoldData(frozen[train], labels[None, train], frozen[test], 2, seed, CHANNELS, HZ)
        return log_softmax(model.fit_predict(problem).scores[0], -1)

    return _each_fit(len(labels), fit)


def _simulated(rule):
    rng = np.random.default_rng(0)
    labels = np.arange(WINDOWS[rule]) % 2
    rhythm = 10 * labels[:, None, None] * np.sin(2 * np.pi * 10 * np.arange(2 * HZ) / HZ)
    return rhythm + rng.normal(0, 20, (len(labels), len(CHANNELS), 2 * HZ)), labels


def _each_fit(windows, fit):
    logits = np.empty((len(SEEDS), windows, 2))
    for fold in range(FOLDS):
        held_out = np.arange(windows) % FOLDS == fold
        for index, seed in enumerate(SEEDS):
            logits[index, held_out] = fit(~held_out, held_out, seed)
    return logits


def random_labram(seconds):
    """braindecode's model with the values of `weights = "random"`, cut to the windows' length."""
    import torch
    from braindecode.models import Labram

    torch.manual_seed(0)
    model = Labram(n_chans=len(CHANNELS), n_times=15 * HZ, n_outputs=0)
    model.temporal_embedding = torch.nn.Parameter(model.temporal_embedding[:, : seconds + 1].detach())
    model.patch_embed[0].n_patchs = seconds
    return model


def plain_fit(model, rule, channels, train, labels, test, seed, epochs=5, size=32, rate=1e-4, weight=None):
    """Only the starting values and the order of batches come from bcipress."""
    import torch
    from torch import nn

    from bcipress.evaluation.models.deep.learners import ADAPTERS, first_head
    from bcipress.evaluation.models.deep.training import epochs_of

    class Lora(nn.Module):
        """braindecode reads `qkv.weight` itself, so the adapter has to be a parametrisation of the weight."""

        def __init__(self, rng):
            super().__init__()
            self.down = nn.Parameter(torch.tensor(rng.uniform(-1, 1, (4, 200)) / 200**0.5).float())
            self.up = nn.Parameter(torch.zeros(600, 4))

        def forward(self, weight):
            return weight + 8 / 4 * self.up @ self.down

    model = deepcopy(model).requires_grad_(rule == "all")
    if rule == "last_block":
        model.blocks[-1].requires_grad_()
    if rule == "lora":
        rng = np.random.default_rng([seed, ADAPTERS])
        for block in model.blocks:
            nn.utils.parametrize.register_parametrization(block.attn.qkv, "weight", Lora(rng))
    head = first_head(200, 2, seed)
    trained = [tensor for tensor in [*model.parameters(), *head.parameters()] if tensor.requires_grad]
    optimiser = torch.optim.AdamW(trained, lr=rate, weight_decay=0.01)

    def logits(signals):
        return head(model(signals, ch_names=list(channels), return_patch_tokens=True).mean(1))

    train, test, labels = (
        torch.tensor(train / 100).float(),
        torch.tensor(test / 100).float(),
        torch.tensor(labels),
    )
    for rows in chain(*epochs_of(np.arange(len(train)), size, epochs, seed)):
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits(train[rows]), labels[rows], weight).backward()
        optimiser.step()
    with torch.no_grad():
        return logits(test).log_softmax(-1).numpy()
