"""The one adapter that reads a braindecode model as an encoder."""

import inspect
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from torch import Tensor, nn

from bcipress.errors import InputError
from bcipress.evaluation.models.deep.runtime import braindecode_models


def returns_features(model: Any) -> bool:
    """Whether a module, or its class, follows braindecode's way of giving features."""
    return "return_features" in inspect.signature(getattr(model, "forward", model)).parameters


class FeatureReader(nn.Module):
    """Removes a model's output layer, and averages its features over all but their last axis."""

    def __init__(self, name: str, body: nn.Module, unused: Sequence[str]) -> None:
        super().__init__()
        self.body, self.unused, self.asks = body, ("final_layer", *unused), returns_features(body)
        # In some other models the classes' scores are made before `final_layer`, and would pass for features.
        if not self.asks and not isinstance(body, braindecode_models().EEGNet):
            raise InputError(
                f"braindecode's {name} gives class scores, and no features. "
                'Train it with a model of kind = "adapt" and update = "all".'
            )
        for part in self.unused:
            with suppress(AttributeError):
                body.set_submodule(part, nn.Identity(), strict=True)

    def take(self, state: dict[str, Tensor]) -> dict[str, Tensor]:
        """Return a checkpoint's tensors for `body`."""
        return {key: tensor for key, tensor in state.items() if not key.startswith(self.unused)}

    def forward(self, signals: Tensor) -> Tensor:
        if not self.asks:
            return self.body(signals)  # type: ignore[no-any-return]
        features: Tensor = self.body(signals, return_features=True)["features"]
        return features.reshape(len(features), -1, features.shape[-1]).mean(1)
