"""The study file's `kind = "encoder"` features and `kind = "adapt"` models."""

from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.setting_types import OneOrMore, Positive
from bcipress.evaluation.models.deep.catalogue import NETWORKS
from bcipress.evaluation.models.deep.network_settings import NetworkSettings
from bcipress.evaluation.models.interface import Fitted, FoldData, Model
from bcipress.evaluation.signals.features import SignalFeature
from bcipress.evaluation.signals.recording import Windows
from bcipress.prose import counted

if TYPE_CHECKING:
    from bcipress.evaluation.models.deep.networks import Stage

RANK, ALPHA = 4, 8.0
STAGES: dict[str, "Stage"] = {
    "head": "output",
    "last_block": "last_block",
    "lora": "tokens",
    "all": "signals",
}


class FrozenEncoder(NetworkSettings, SignalFeature):
    kind: Literal["encoder"]

    def extract(self, windows: Windows) -> Floats:
        return self.loaded().run_to("output", windows)

    def fingerprint(self) -> str:
        return self.fingerprint_to("output")

    def describe(self) -> str:
        return f"frozen {self.wording()}, read as {self.architecture.output}"


class Adapt(NetworkSettings, Model):
    regresses: ClassVar[bool] = True
    takes_features: ClassVar[bool] = False

    kind: Literal["adapt"]
    update: Literal["head", "last_block", "lora", "all"]
    rank: int = Field(default=RANK, ge=1, le=512)
    alpha: Positive = ALPHA
    epochs: int = Field(default=5, ge=1)
    patience: int | None = Field(default=None, ge=1)
    calibration_epochs: int = Field(default=5, ge=1)
    batch_size: int = Field(default=32, ge=1)
    learning_rate: Positive = 1e-4
    weight_decay: float = Field(default=0.01, ge=0)
    balanced: bool = False
    seeds: OneOrMore[Annotated[int, Field(ge=0, lt=2**63)]] = Field(default=[0, 1, 2], min_length=1)

    @model_validator(mode="after")
    def _rule_fits(self) -> Self:
        if self.update in ("last_block", "lora") and not self.architecture.blocks:
            able = " and ".join(name for name, entry in NETWORKS.items() if entry.blocks)
            raise ValueError(
                f"update = {self.update!r} works on {able}. Use 'head' or 'all' for this network."
            )
        if self.update != "lora" and (self.rank, self.alpha) != (RANK, ALPHA):
            raise ValueError("rank and alpha belong to update = 'lora'.")
        if self.patience and self.patience >= self.epochs:
            raise ValueError(
                f"with epochs = {self.epochs}, patience = {self.patience} could never stop the training. "
                "Raise epochs, which is the most that may be run."
            )
        return self

    @property
    def trains_all(self) -> bool:
        return self.update == "all"

    @property
    def is_opaque(self) -> bool:
        """Whether layers that we cannot see into are trained, which may draw random numbers."""
        return self.trains_all and not self.architecture.blocks

    def own_features(self) -> "FrozenPart":
        return FrozenPart(model=self)

    def declared_seeds(self) -> list[int]:
        return self.seeds

    def fit_predict(self, fold: FoldData) -> Fitted:
        from bcipress.evaluation.models.deep.training import fit_predict

        return fit_predict(self, fold)

    def fingerprint(self) -> str:
        """Leave out the seeds, so that adding one keeps the others' fits."""
        recipe = self.model_dump(exclude={"seeds", *NetworkSettings.model_fields})
        return f"{self.fingerprint_to(STAGES[self.update])} {recipe}"

    def describe(self) -> str:
        network = self.wording()
        trained = {
            "head": f"a linear head on frozen {network}",
            "last_block": f"the last block of {network} and a linear head",
            "lora": f"rank-{self.rank} LoRA (alpha {self.alpha:g}) on every fused QKV weight of {network}, "
            "and a linear head",
            "all": f"the whole of {network}",
        }[self.update]
        how = "trained from scratch" if self.trains_all and self.source.is_random else "trained"
        length, kept = counted(self.epochs, "epoch"), " and scored after the last"
        if self.patience:
            length = f"up to {length}"
            kept = (
                ", with early stopping: one inner fold of the training data is held out for validation, "
                f"training stops after {counted(self.patience, 'epoch')} without a lower validation loss, "
                "and the best epoch’s weights are used"
            )
        return (
            f"{trained}, {how} for {length} with AdamW (learning rate "
            f"{self.learning_rate:g}, weight decay {self.weight_decay:g}, batches of {self.batch_size}"
            f"{', balanced class weights' * self.balanced}){kept}"
            + "; its training time leaves out the one pass through the frozen part"
            * (not self.trains_all)
        )

    def describe_calibration(self) -> str:
        return f"the trained network is fine-tuned on them for {counted(self.calibration_epochs, 'epoch')}"


class FrozenPart(SignalFeature):
    """What a rule never changes, computed once for all its epochs, folds and seeds."""

    model: Adapt

    def extract(self, windows: Windows) -> Floats:
        return self.model.loaded().run_to(STAGES[self.model.update], windows)

    def fingerprint(self) -> str:
        model = self.model
        whole = model.fingerprint_to(STAGES[model.update])
        # Prepared signals do not depend on the network's options or weights, so these can be tuned.
        return (
            f"signals for {model.method_id} {model.module is None} {model.hz} {model.divide_by}"
            if model.trains_all
            else whole
        )

    def describe(self) -> str:
        return "the windows’ samples"

    def libraries(self) -> list[str]:
        return self.model.libraries()
