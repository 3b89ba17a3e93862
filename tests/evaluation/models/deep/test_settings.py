"""What works without PyTorch."""

import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from bcipress import errors
from bcipress.errors import InputError
from bcipress.evaluation.signals.steps import Step
from bcipress.evaluation.study.settings import Study
from deep_examples import adapt, encoder

STUDIES = Path(__file__).parents[4] / "data" / "studies"


def test_reading_a_study_loads_no_pytorch():
    code = (
        "import sys, bcipress.evaluation.study.settings as s; s.Study.read(sys.argv[1]); print(*sys.modules)"
    )
    loaded = subprocess.check_output(
        [sys.executable, "-c", code, STUDIES / "eegmat-labram-updates.toml"], text=True
    )
    assert "bcipress.evaluation.models.deep.settings" in loaded.split()
    assert not {"torch", "braindecode", "huggingface_hub"} & set(loaded.split())


def test_the_shipped_arms_are_matched_and_follow_the_published_recipe():
    models = [arm.model for arm in Study.read(STUDIES / "eegmat-labram-updates.toml").arms[:3]]
    assert [model.update for model in models] == ["head", "last_block", "lora"]
    for model in models:
        assert (model.learning_rate, model.weight_decay, model.batch_size, model.epochs) == (
            1e-4,
            0.01,
            32,
            5,
        )
        assert (model.rank, model.alpha, model.balanced) == (4, 8, False)
        assert model.declared_seeds() == [20260922, 20260923, 20260924]
        assert model.source.name == "braindecode/labram-pretrained"


def test_without_the_extra_a_study_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda name: None)
    for component in (encoder(name="eegpt"), adapt("lora"), adapt("lora").own_features()):
        with pytest.raises(InputError, match=r'pip install "\.\[deep\]"'):
            component.fingerprint()


@pytest.mark.parametrize(
    ("update", "given", "message"),
    [
        ("head", {"name": "labran"}, "Did you mean 'labram'"),
        ("head", {"name": None}, "the key 'name' is missing"),
        ("last-block", {}, "Did you mean 'last_block'"),
        ("head", {"weights": "rand"}, "'rand' is not 'random', a name on the Hugging Face Hub"),
        ("head", {"weights": "/home/me/weights"}, "a file that ends in"),
        ("head", {"hz": 250}, "sets its own options, hz"),
        ("head", {"name": "BIOT", "divide_by": 10}, "sets its own hz and divide_by"),
        ("all", {"patience": 5}, "with epochs = 5, patience = 5 could never stop"),
        ("head", {"rank": 8}, "belong to update = 'lora'"),
        ("lora", {"name": "eegnet"}, "works on labram and eegpt"),
        ("head", {"name": "eegnet", "weights": None}, "no pretrained weights of its own"),
        ("head", {"module": "mine:Net", "weights": None}, "no pretrained weights of its own"),
    ],
)
def test_mistakes_name_their_fix(update, given, message):
    with pytest.raises(InputError, match=message):
        adapt(update, **given)


def test_a_local_path_is_never_published():
    dumped = encoder(name="labram", weights="/home/someone/ward-7.safetensors").model_dump_json()
    assert "a local file" in dumped
    assert "someone" not in dumped
    assert "ward-7" not in dumped


def test_only_pretrained_weights_are_called_so():
    pretrained, random = encoder(name="labram"), encoder(name="labram", weights="random")
    assert pretrained.credits()["labram"].pretrained
    assert "pretrained weights" in pretrained.describe()
    assert not random.credits()["labram-random"].pretrained
    assert "random weights" in random.describe()
    assert "pretrained" not in random.describe()


def test_eegnet_from_scratch_is_no_random_control():
    model = adapt("all", name="eegnet", weights=None)
    assert "trained from scratch" in model.describe()
    assert "random" not in model.describe()
    assert not model.credits()["eegnet"].pretrained
    assert model.network(("C3",)) is None


def test_braindecodes_spelling_of_a_listed_network_gets_its_rate_and_scale():
    assert encoder(name="CBraMod").describe() == encoder(name="cbramod").describe()
    assert "microvolts ÷ 100 at 200 Hz" in encoder(name="CBraMod").describe()


def band(low, high):
    return {"kind": "filter", "band": [low, high]}


@pytest.mark.parametrize(
    ("name", "steps", "expected"),
    [
        ("labram", [band(0.1, 75), {"kind": "notch", "hz": 50}, {"kind": "demean"}], []),
        (
            "labram",
            [],
            ["0.1–75 Hz; this study uses no band-pass filter.", "at 50 Hz; this study uses none."],
        ),
        ("labram", [band(0.1, 75), {"kind": "notch", "hz": 60}], ["at 50 Hz; this study uses one at 60 Hz."]),
        ("labram", [band(1, 75), {"kind": "filter", "lowpass": 30}], ["uses a pass band of 1–30 Hz."]),
        ("signaljepa", [band(0.5, 40), {"kind": "resample", "hz": 64}], ["resamples to 64 Hz"]),
        ("signaljepa", [band(0.5, 40), {"kind": "scale"}], ["scale step changes the signals’ units"]),
        ("eegpt", [{"kind": "average_reference"}], []),
        ("eegpt", [{"kind": "filter", "highpass": 1}], ["a high-pass filter at 1 Hz.", "a common-average"]),
        ("bendr", [{"kind": "average_reference"}], ["no common-average reference; this study applies one."]),
    ],
)
def test_a_studys_steps_are_compared_with_the_pretraining(name, steps, expected):
    said = encoder(name=name).architecture.pretraining.differences(
        TypeAdapter(list[Step]).validate_python(steps)
    )
    for sentence, part in zip(said, expected, strict=True):
        assert part in sentence
