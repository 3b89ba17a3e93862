"""Adapting a network to one fold: training with early stopping, then fine-tuning on calibration trials."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor
from torch.nn.functional import cross_entropy

from bcipress.errors import InputError, located
from bcipress.evaluation.core.arrays import Floats, Ints, Labels
from bcipress.evaluation.models.deep.learners import BATCHES, Learner, make_learner
from bcipress.evaluation.models.deep.runtime import (
    as_tensor,
    choose_device,
    cores,
    device_name,
    in_pieces,
    piece_size,
    seeded,
)
from bcipress.evaluation.models.interface import Fitted, FoldData
from bcipress.evaluation.runtime.cache import key_of

if TYPE_CHECKING:
    from bcipress.evaluation.models.deep.settings import Adapt

State = dict[str, Tensor]
KEPT_BYTES = 500_000_000
"""Of the networks that a process keeps for further calibration budgets."""

_first_stages: dict[str, tuple[State, int]] = {}


def fit_predict(recipe: "Adapt", fold: FoldData) -> Fitted:
    if recipe.balanced and not fold.classes:
        raise InputError("balanced weighs classes, and these targets are continuous. Leave it out.")
    outcomes = [Training(recipe, fold, labels).run() for labels in fold.labels]
    values = np.stack([each.values for each in outcomes])
    return replace(
        Fitted.from_values(values, fold),
        probabilities=softmax(values, axis=-1) if fold.classes else None,
        trainable_parameters=outcomes[0].parameters,
        seconds=outcomes[0].seconds,
        epochs=outcomes[0].epoch if recipe.patience else None,
        device=device_name(choose_device(recipe.device)),
    )


def epochs_of(rows: Ints, size: int, epochs: int, seed: int) -> Iterator[list[Ints]]:
    """Yield each epoch's batches. They depend on nothing that differs between matched arms."""
    rng = np.random.default_rng([seed, BATCHES])
    for _ in range(epochs):
        yield in_pieces(rows[rng.permutation(len(rows))], size)


@dataclass(frozen=True)
class Outcome:
    values: Floats
    """For each test trial: logits, or targets in their own units."""
    epoch: int
    """The one whose weights were kept, before any calibration."""
    parameters: int
    seconds: float


class Training:
    """One network, for one fold and one set of labels."""

    def __init__(self, recipe: "Adapt", fold: FoldData, labels: Labels) -> None:
        self.recipe, self.fold, self.labels = recipe, fold, labels
        self.network, self.device = recipe.loaded(), choose_device(recipe.device)
        self.seconds = 0.0
        self.others, self.calibration = np.split(np.arange(len(labels)), [len(labels) - fold.calibration])
        if fold.classes:
            self.targets = torch.tensor(labels.astype(np.int64), device=self.device)
        else:
            # A few small steps cannot reach targets in arbitrary units, so they are standardised.
            self.centre, spread = labels[self.others].mean(axis=0), labels[self.others].std(axis=0)
            self.spread = np.where(spread > 0, spread, 1)
            self.targets = as_tensor((labels - self.centre) / self.spread, self.device)

    def run(self) -> Outcome:
        if len(self.calibration):
            state, epoch = self._shared_first_stage()
            with self._learner() as learner:
                learner.load_state_dict(state)
                self.train(learner, self.calibration, self.recipe.calibration_epochs)
        else:
            learner, epoch = self._first_stage()
        with self._own_generator():
            values = self.network.applied(learner.eval(), self.fold.test).astype(float)
        values = values if self.fold.classes else values * self.spread + self.centre
        return Outcome(values, epoch, sum(tensor.numel() for tensor in learner.trainable()), self.seconds)

    def train(self, learner: Learner, rows: Ints, epochs: int, validation: Ints | None = None) -> int:
        """Train in place, and return the epoch whose weights it is left with."""
        recipe, trained, weights = self.recipe, learner.trainable(), self._weights(rows)
        optimiser = torch.optim.AdamW(
            trained, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=self.device.type != "mps"
        )
        # A head's step is too small to share out, and another network may normalise over its batch.
        piece = recipe.batch_size if recipe.update == "head" or recipe.is_opaque else piece_size(self.device)

        def loss(weights: Floats, among: Ints, rows: Ints) -> Tensor:
            """Return these rows' part of the weighted mean loss `among` more."""
            output, targets = learner(as_tensor(self.fold.train[rows], self.device)), self.targets[rows]
            if self.fold.classes:
                losses = cross_entropy(output, targets, reduction="none")
            else:
                losses = (output - targets).square().mean(1)
            return losses @ as_tensor(weights[rows] / weights[among].sum(), self.device)

        def gradients(batch: Ints, rows: Ints) -> tuple[Tensor | None, ...]:
            return torch.autograd.grad(loss(weights, batch, rows), trained, allow_unused=True)

        lowest, best_epoch, best = np.inf, 0, None
        with cores(self.device) as spread, self._timed():
            for epoch, batches in enumerate(epochs_of(rows, recipe.batch_size, epochs, self.fold.seed), 1):
                learner.train()
                for batch in batches:
                    optimiser.zero_grad()
                    for parts in spread(partial(gradients, batch), in_pieces(batch, piece)):
                        _add_gradients(trained, parts)
                    optimiser.step()
                if validation is None:
                    continue
                learner.eval()
                part_of_loss = torch.no_grad()(partial(loss, self._weights(validation), validation))
                if (reached := sum(map(float, spread(part_of_loss, in_pieces(validation, piece))))) < lowest:
                    lowest, best_epoch, best = reached, epoch, _state_of(learner)
                elif epoch - best_epoch == recipe.patience:
                    break
        if best is None:
            return epochs
        learner.load_state_dict(best)
        return best_epoch

    def _first_stage(self) -> tuple[Learner, int]:
        rows, validation = self._split()
        with self._learner() as learner:
            return learner, self.train(learner, rows, self.recipe.epochs, validation)

    def _shared_first_stage(self) -> tuple[State, int]:
        """Every budget of every person in a fold starts from one network, so it is trained once."""
        fold, others = self.fold, len(self.others)
        recipe = self.recipe.model_copy(update={"calibration_epochs": 1}).fingerprint()
        given = fold.train[:others], self.labels[:others], fold.classes, fold.seed, fold.channels, fold.hz
        key = key_of(recipe, *given, *self._split())
        if (stage := _first_stages.pop(key, None)) is None:
            learner, epoch = self._first_stage()
            stage = _state_of(learner), epoch
        _first_stages[key] = stage
        while sum(each.nbytes for state, _ in _first_stages.values() for each in state.values()) > KEPT_BYTES:
            del _first_stages[next(iter(_first_stages))]
        return stage

    def _split(self) -> tuple[Ints, Ints | None]:
        """Return the first stage's training rows, and those that it stops on."""
        if not self.recipe.patience:
            return self.others, None
        with located("patience"):
            folds = self.fold.inner_folds()
        # A loss on some of the classes would reward predicting only those.
        whole = (each for each in folds if len(np.unique(self.labels[each[1]])) >= self.fold.classes)
        return next(whole, folds[0])

    def _weights(self, rows: Ints) -> Floats:
        """Return one for every training row, balanced among `rows`."""
        weights = np.ones(len(self.labels))
        if self.recipe.balanced:
            weights[rows] = 1 / np.bincount(self.labels[rows])[self.labels[rows]]
        return weights

    @contextmanager
    def _learner(self) -> Iterator[Learner]:
        """Each stage starts from the seed, so that a reused first stage changes nothing in the second."""
        with self._own_generator():
            with self.network.naming_unplaced(self.fold.channels):
                learner = make_learner(self.recipe, self.network, self.fold)
            yield learner

    @contextmanager
    def _own_generator(self) -> Iterator[None]:
        with seeded(self.fold.seed) if self.recipe.is_opaque else nullcontext():
            yield

    @contextmanager
    def _timed(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        if self.device.type != "cpu":
            torch.accelerator.synchronize()
        self.seconds += time.perf_counter() - started


def _add_gradients(trained: list[torch.nn.Parameter], parts: tuple[Tensor | None, ...]) -> None:
    for tensor, part in zip(trained, parts, strict=True):
        if part is not None:
            # The fused optimiser takes a gradient to be laid out in memory as its parameter is.
            tensor.grad = (
                torch.empty_like(tensor).copy_(part) if tensor.grad is None else tensor.grad.add_(part)
            )


def _state_of(learner: Learner) -> State:
    return {key: tensor.clone() for key, tensor in learner.state_dict().items()}
