"""Where a network's weights come from, and loading them without running any code."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import PlainSerializer, PlainValidator, ValidationInfo

from bcipress.errors import InputError, some
from bcipress.evaluation.runtime.pinning import watched
from bcipress.files import sha256_of

if TYPE_CHECKING:
    from torch import Tensor, nn

RANDOM = "random"
SUFFIXES = (".safetensors", ".pt", ".pth", ".bin", ".ckpt")


@dataclass(frozen=True)
class Weights:
    name: str
    """"random", a name on the Hugging Face Hub, or a file's path."""
    folder: Path = Path()

    @property
    def is_random(self) -> bool:
        return self.name == RANDOM

    @property
    def is_local(self) -> bool:
        return self.name.lower().endswith(SUFFIXES)

    @property
    def published(self) -> str:
        return "a local file" if self.is_local else self.name

    def file(self) -> Path:
        if not self.is_local:
            return _downloaded(self.name)
        if not (file := self.folder / Path(self.name).expanduser()).is_file():
            raise InputError(
                f"{file}: there is no such file of weights. Its path starts at the study's folder."
            )
        return file

    def sha256(self) -> str | None:
        if self.is_random:
            return None
        return watched(self.file()) if self.is_local else _hub_hash(self.name)

    def read(self) -> dict[str, "Tensor"]:
        import torch
        from safetensors.torch import load_file

        file = self.file()
        try:
            if file.suffix.lower() == ".safetensors":
                return load_file(file)
            saved = torch.load(file, map_location="cpu", weights_only=True)
        except Exception as error:
            # PyTorch's own message advises turning the protection off.
            raise InputError(
                f"{file}: this is damaged, or holds more than tensors, and pickled code is never run. "
                "Save the network's state_dict() with safetensors.torch.save_file."
            ) from error
        state = saved.get("state_dict", saved) if isinstance(saved, dict) else None
        if not isinstance(state, dict) or not all(torch.is_tensor(value) for value in state.values()):
            raise InputError(
                f"{file}: this is not a table of named tensors. Save the network's state_dict()."
            )
        return state

    def fill(self, module: "nn.Module", state: dict[str, "Tensor"]) -> None:
        """Replace every one of the module's tensors. One that stayed random would pass for pretrained."""
        wanted = module.state_dict()
        misfits = {
            "missing from the file": [key for key in wanted if key not in state],
            "not in the network": [key for key in state if key not in wanted],
            "of another shape": [
                f"{key} is {tuple(state[key].shape)} and should be {tuple(tensor.shape)}"
                for key, tensor in wanted.items()
                if key in state and state[key].shape != tensor.shape
            ],
        }
        if listed := [f"  {len(keys)} {how}: {some(keys, 20)}" for how, keys in misfits.items() if keys]:
            raise InputError(
                "\n".join([f"{self.name}: these weights do not fit the network. Keys:", *listed])
            )
        module.load_state_dict(state)


@cache
def _hub_hash(name: str) -> str:
    return sha256_of(_downloaded(name))


@cache
def _downloaded(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    repository, _, revision = name.partition("@")
    try:
        return Path(hf_hub_download(repository, "model.safetensors", revision=revision or None))
    except Exception as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise InputError(
            f"the weights {name!r} could not be fetched from the Hugging Face Hub ({cause}). Check the name "
            f"and the connection, or download model.safetensors from https://huggingface.co/{repository} "
            "elsewhere and give its path as weights."
        ) from error


def _weights(name: object, info: ValidationInfo) -> Weights:
    if isinstance(name, str):
        weights = Weights(name, Path((info.context or {}).get("folder", ".")).resolve())
        if weights.is_random or weights.is_local or re.fullmatch(r"\w[\w.-]*/\w[\w.-]*(@[\w./-]+)?", name):
            return weights
    raise ValueError(
        f"{name!r} is not {RANDOM!r}, a name on the Hugging Face Hub such as 'owner/model', or a file that "
        f"ends in one of {some(SUFFIXES)}."
    )


WeightsSource = Annotated[Weights, PlainValidator(_weights), PlainSerializer(lambda given: given.published)]
