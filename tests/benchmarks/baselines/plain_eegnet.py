"""EEGNet from scratch on EEGMAT, with MNE and braindecode's EEGClassifier, on all cores.

Takes the recordings' folder, the file for the probabilities, and the number of epochs. The starting values,
the batches and the dropout are drawn as bcipress draws them, so that the answers can be compared.
"""

import sys
from pathlib import Path

import mne
import numpy as np
import torch
from braindecode import EEGClassifier
from braindecode.models import EEGNet
from scipy.signal import resample_poly

FOLDS = 4


class Order:
    def __init__(self, trials):
        self.trials, self.rng = trials, np.random.default_rng([0, 1])

    def __iter__(self):
        return iter(self.rng.permutation(self.trials).tolist())


recordings = []
for path in sorted(Path(sys.argv[1]).glob("Subject*.edf")):
    signals = mne.io.read_raw_edf(path, verbose="error").get_data(range(19), stop=30_000) * 1e6
    cut = signals.reshape(19, 30, 1000).swapaxes(0, 1)
    recordings.append(resample_poly(cut - cut.mean(-1, keepdims=True), 32, 125, axis=-1))
windows = np.concatenate(recordings).astype(np.float32)
person, truth = np.arange(len(windows)) // 60, np.arange(len(windows)) // 30 % 2

probabilities = np.empty((len(windows), 2))
for fold in range(FOLDS):
    test = person % FOLDS == fold
    torch.manual_seed(0)
    net = EEGNet(19, 2, 256, final_layer_with_constraint=True, batch_norm_momentum=0.1)
    # The next batch norm cancels this bias. Adam would follow its rounding errors, which differ by side.
    net.bnorm_temporal.bias.requires_grad_(False)
    classifier = EEGClassifier(
        net,
        optimizer=torch.optim.AdamW,
        lr=0.001,
        batch_size=32,
        max_epochs=int(sys.argv[3]),
        train_split=None,
        iterator_train__shuffle=False,
        iterator_train__drop_last=False,
        iterator_train__sampler=Order((~test).sum()),
        iterator_train__generator=torch.Generator(),
        verbose=0,
    )
    torch.manual_seed(0)
    probabilities[test] = classifier.fit(windows[~test], truth[~test]).predict_proba(windows[test])
np.save(sys.argv[2], probabilities)
