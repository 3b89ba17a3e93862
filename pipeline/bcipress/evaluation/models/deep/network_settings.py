"""The keys that name a network and its weights, and what a release says of it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import model_validator

from bcipress.errors import require_extra
from bcipress.evaluation.core.component import Component
from bcipress.evaluation.core.setting_types import Positive
from bcipress.evaluation.models.deep.catalogue import NETWORKS, Architecture, architecture_named
from bcipress.evaluation.models.deep.weights import RANDOM, Weights, WeightsSource
from bcipress.evaluation.runtime.user_code import ImportPath
from bcipress.prose import series
from bcipress.release.fields import Text
from bcipress.release.model import Encoder, Method
from bcipress.settings import Settings

if TYPE_CHECKING:
    from bcipress.evaluation.models.deep.networks import Network, Stage


class NetworkSettings(Component):
    name: Text | None = None
    """A key of `NETWORKS` or a class of braindecode's; or beside `module`, what pages call it."""
    module: ImportPath | None = None
    options: dict[str, Any] = {}
    hz: Positive | None = None
    divide_by: Positive | None = None
    montage: Text | None = None
    weights: WeightsSource | None = None
    pretraining_overlap: Text = "not established"
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"

    @model_validator(mode="after")
    def _network_is_clear(self) -> Self:
        if self.architecture.blocks and (self.options or self.hz or self.divide_by):
            raise ValueError(f"{self.name} sets its own options, hz and divide_by. Leave them out.")
        if self.architecture.pretraining and (self.hz or self.divide_by):
            raise ValueError(f"{self.name} sets its own hz and divide_by. Leave them out.")
        unlisted = not self.module and self.method_id not in NETWORKS
        if unlisted and not self.source.is_random and not (self.hz and self.divide_by):
            raise ValueError(
                f"bcipress does not know what signals these {self.name} weights were trained on. Give their "
                "rate as hz, and as divide_by the microvolts in one unit of their input."
            )
        if not (self.weights or self.architecture.hub or self.trains_all):
            raise ValueError(
                f"{self.architecture.method.name} has no pretrained weights of its own. Give weights, or "
                'train it from scratch with a model of kind = "adapt" and update = "all".'
            )
        return self

    @property
    def trains_all(self) -> bool:
        return False

    @property
    def architecture(self) -> Architecture:
        if self.module:
            listed = Architecture(Method(name=self.name or self.module.name), self.module)
        else:
            listed = architecture_named(self.name or "")
        return replace(
            listed,
            options={**listed.options, **self.options},
            hz=self.hz or listed.hz,
            divide_by=self.divide_by or listed.divide_by,
            montage=self.montage or listed.montage,
        )

    @property
    def method_id(self) -> str:
        if self.module:
            return self.module.name.replace(":", "-").replace(".", "-").strip("_")
        return (self.name or "").casefold()

    @property
    def source(self) -> Weights:
        return self.weights or Weights(self.architecture.hub or RANDOM)

    @property
    def is_ordinary(self) -> bool:
        """Whether it is normally trained from scratch, so that its random weights are no control."""
        return self.trains_all and self.source.is_random and not self.architecture.hub

    def loaded(self) -> "Network":
        for needed in ("torch", "braindecode", "safetensors", "huggingface_hub"):
            require_extra(needed, "deep", f"A study with {self.architecture.method.name}")
        code = self.module.fingerprint(self.options) if self.module else self.method_id
        given = (
            code,
            sorted(self.options.items()),
            self.hz,
            self.divide_by,
            self.montage,
            self.source.sha256(),
        )

        from bcipress.evaluation.models.deep.networks import Network

        return Network(repr(given), self.device, self.architecture, self.source)

    def fingerprint_to(self, stage: "Stage") -> str:
        network = self.loaded()
        network.check()
        return f"{network.identity} {self.device} {stage}"

    def wording(self) -> str:
        architecture = self.architecture
        weights = "random" if self.source.is_random else "pretrained"
        rate = f" at {architecture.hz:g} Hz" if architecture.hz else ""
        scale = f" ÷ {architecture.divide_by:,g}" if architecture.divide_by != 1 else ""
        start = "" if self.is_ordinary else f"{weights} weights; "
        units = f"{architecture.rescale[1]}," if architecture.rescale else f"microvolts{scale}"
        # A user's own options may hold anything, such as a path.
        options = "" if self.module else "".join(f"; {key} = {value}" for key, value in self.options.items())
        montage = f"; positions from MNE’s {self.montage}" if self.montage else ""
        return f"{architecture.method.name} ({start}{units}{rate}{options}{montage})"

    def credits(self) -> dict[str, Method]:
        method, method_id = self.architecture.method, self.method_id
        if self.is_ordinary or not self.source.is_random:
            return {method_id: method.model_copy(update={"pretrained": not self.source.is_random})}
        return {f"{method_id}-random": method.model_copy(update={"name": f"{method.name}, random weights"})}

    def network(self, channels: tuple[str, ...], steps: Sequence[Settings] = ()) -> Encoder | None:
        if self.is_ordinary:
            return None
        network = self.loaded()
        taken, pretraining = network.channel_map(channels), self.architecture.pretraining
        differences = (
            list(pretraining.differences(steps)) if pretraining and not self.source.is_random else []
        )
        if taken.absent:
            differences.append(f"It is given zeros for {series(taken.absent)}, which this arm lacks.")
        return Encoder(
            name=network.name,
            weights="random" if self.source.is_random else "pretrained",
            weights_sha256=self.source.sha256(),
            parameters=network.parameters(),
            channels_left_out=taken.left_out,
            channel_mapping=taken.renamed,
            pretraining_differences=differences,
            pretraining_overlap=None if self.source.is_random else self.pretraining_overlap,
        )

    def libraries(self) -> list[str]:
        return ["torch", *(self.module.libraries() if self.module else ["braindecode"])]
