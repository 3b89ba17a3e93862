"""Frozen encoders, held to braindecode's own forward pass on checkpoints saved from its architectures."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import resample_poly

from bcipress.errors import InputError
from benchmarks.adaptation import random_labram
from deep_examples import encoder, planted, saved

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("torch")]


@pytest.fixture(scope="module")
def labram(torch, tmp_path_factory):
    from braindecode.models import Labram

    torch.manual_seed(1)
    model = Labram(n_chans=3, n_times=400, n_outputs=5)
    return saved(torch, model, tmp_path_factory.mktemp("labram") / "model.safetensors")


@pytest.fixture(scope="module")
def eegpt(torch, tmp_path_factory):
    from braindecode.models import EEGPT

    torch.manual_seed(1)
    model = EEGPT(
        chs_info=[{"ch_name": name} for name in ("O1", "T7", "Cz")],
        n_times=128,
        chan_proj_type="none",
        patch_stride=64,
        return_encoder_output=True,
    )
    return saved(torch, model, tmp_path_factory.mktemp("eegpt") / "model.safetensors")


def test_labram_is_the_mean_of_braindecodes_patch_tokens(torch, labram):
    model, file = labram
    windows, _ = planted(11, ("EEG T3-REF", "ECG", "o2", "T6"), hz=250, seconds=2)
    feature = encoder(name="labram", weights=str(file))

    signals = torch.tensor(resample_poly(windows.signals[:, [0, 2, 3]], 4, 5, axis=-1) / 100).float()
    tokens = model(signals.contiguous(), ch_names=["T3", "O2", "T6"], return_features=True)["features"]
    assert tokens.shape == (11, 6, 200)
    np.testing.assert_allclose(feature.extract(windows), tokens.mean(1).detach(), atol=1e-5)

    network = feature.network(windows.channels)
    assert (network.weights, network.channels_left_out) == ("pretrained", ["ECG"])
    assert network.channel_mapping == {}
    assert network.weights_sha256 == hashlib.sha256(file.read_bytes()).hexdigest()
    assert network.pretraining_overlap == "not established"


def test_long_sequences_take_fused_attention_to_the_same_answer(torch):
    model, (windows, _) = random_labram(seconds=15), planted(2, ("C3", "C4", "Cz", "O1", "O2"), seconds=15)
    tokens = model(torch.tensor(windows.signals / 100).float(), True, ch_names=list(windows.channels))
    ours = encoder(name="labram", weights="random").extract(windows)
    np.testing.assert_allclose(ours, tokens.mean(1).detach(), atol=1e-5)


def test_eegpt_averages_two_patches_whatever_order_of_channels_was_saved(torch, eegpt):
    model, file = eegpt
    windows, _ = planted(3, ("Cz", "AF7", "O1", "T3"), hz=500, seconds=0.5)
    feature = encoder(name="eegpt", weights=str(file))

    signals = torch.tensor(resample_poly(windows.signals[:, [2, 3, 0]], 64, 125, axis=-1) / 1000).float()
    tokens = model(signals).detach()
    assert tokens.shape == (3, 2, 4, 512)
    np.testing.assert_allclose(feature.extract(windows), tokens.mean(1).flatten(1), atol=2e-5)

    network = feature.network(windows.channels)
    assert (network.parameters, network.channels_left_out) == (25_287_168, ["AF7"])
    assert network.channel_mapping == {"T3": "T7"}


def test_threads_and_batches_do_not_change_features():
    feature = encoder(name="labram", weights="random", device="cpu")
    windows, _ = planted()
    alone = feature.extract(windows)
    with ThreadPoolExecutor(3) as pool:
        assert all(np.array_equal(alone, again) for again in pool.map(feature.extract, [windows] * 3))
    np.testing.assert_allclose(
        feature.extract(replace(windows, signals=windows.signals[-1:])), alone[-1:], atol=1e-5
    )


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ({"seconds": 1.5}, "whole patches of 1 s, and the trials have 1.5 s"),
        ({"seconds": 16}, "at most 15 s"),
        ({"channels": ("E1", "E2")}, "knows none of the channels E1, E2"),
        ({"channels": ("T3", "Cz", "EEG T3-REF")}, "two of T3, EEG T3-REF for one electrode"),
    ],
)
def test_signals_that_do_not_fit_are_refused(shape, message):
    with pytest.raises(InputError, match=message):
        encoder(name="labram", weights="random").extract(planted(2, **shape)[0])


def test_keys_that_do_not_fit_are_listed_before_any_recording_is_read(torch, labram, tmp_path):
    state = {
        key.replace("norm.", "fc_norm.") if key.startswith("norm.") else key: tensor
        for key, tensor in labram[0].state_dict().items()
    }
    torch.save({"state_dict": {**state, "cls_token": torch.zeros(1, 1, 400)}}, tmp_path / "tuned.pt")
    with pytest.raises(InputError) as caught:
        encoder(tmp_path, name="labram", weights="tuned.pt").fingerprint()
    assert "2 missing from the file: norm.weight, norm.bias" in str(caught.value)
    assert "2 not in the network: fc_norm.weight, fc_norm.bias" in str(caught.value)
    assert "cls_token is (1, 1, 400) and should be (1, 1, 200)" in str(caught.value)


def test_pickled_code_is_not_run(torch, tmp_path):
    class Touch:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    torch.save({"cls_token": Touch()}, tmp_path / "model.pt")
    with pytest.raises(InputError, match="pickled code is never run"):
        encoder(tmp_path, name="labram", weights="model.pt").fingerprint()
    assert not (tmp_path / "ran").exists()


def test_a_missing_or_damaged_file_is_named(tmp_path):
    feature = encoder(tmp_path, name="labram", weights="model.safetensors")
    with pytest.raises(InputError, match=r"model\.safetensors: there is no such file"):
        feature.fingerprint()
    (tmp_path / "model.safetensors").write_bytes(b"half a download")
    with pytest.raises(InputError, match=r"model\.safetensors: this is damaged"):
        feature.fingerprint()


def test_the_hub_is_asked_once_and_its_failure_is_final(labram, monkeypatch):
    asked = []

    def download(repository, filename, revision):
        asked.append((repository, filename, revision))
        if repository != "example-lab/labram":
            raise OSError("404 Not Found")
        return str(labram[1])

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    feature = encoder(name="labram", weights="example-lab/labram@v2")
    local = encoder(name="labram", weights=str(labram[1]))
    assert feature.fingerprint() == feature.fingerprint() == local.fingerprint()
    assert asked == [("example-lab/labram", "model.safetensors", "v2")]
    with pytest.raises(InputError, match=r"'example-lab/absent' could not be fetched .*404 Not Found"):
        encoder(name="labram", weights="example-lab/absent").extract(planted()[0])


OWN = """
import torch

class Net(torch.nn.Linear):
    def __init__(self, n_times, width):
        super().__init__(n_times, width, bias=False)
"""


def test_a_users_module_is_told_the_shape_and_followed_through_edits(torch, tmp_path):
    (tmp_path / "own_encoder.py").write_text(OWN, encoding="utf-8")
    given = {"module": "own_encoder:Net", "options": {"width": 3}, "divide_by": 10, "weights": "net.pt"}
    feature = encoder(tmp_path, **given)
    windows, _ = planted()
    fingerprints = set()
    for gain in (1, 2):
        torch.save({"weight": gain * torch.eye(3, 200)}, tmp_path / "net.pt")
        expected = gain * windows.signals[..., :3].reshape(20, 6) / 10
        np.testing.assert_allclose(feature.extract(windows), expected, rtol=1e-6)
        fingerprints.add(feature.fingerprint())

    (tmp_path / "own_encoder.py").write_text(
        OWN + "    def forward(self, x): return x, x\n", encoding="utf-8"
    )
    feature = encoder(tmp_path, **given)
    assert len({*fingerprints, feature.fingerprint()}) == 3
    with pytest.raises(InputError, match="should return one tensor with a row a trial"):
        feature.extract(windows)


@pytest.mark.parametrize(
    ("module", "options", "message"),
    [
        ("torch.nn.LazyLinear", {"out_features": 3}, "has lazy layers"),
        ("torch.nn.Linear", {"width": 3}, "could not be made: TypeError: .*'width'"),
        ("random.random", {}, "gave a float, and should give a torch.nn.Module"),
        ("torch.pi", {}, "should name a class or a function"),
    ],
)
def test_what_makes_no_network_is_refused_before_any_recording_is_read(module, options, message):
    with pytest.raises(InputError, match=message):
        encoder(module=module, options=options, weights="random").fingerprint()


def test_an_absent_device_is_refused(torch, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="finds no cuda device"):
        encoder(name="labram", weights="random", device="cuda").fingerprint()


@pytest.mark.parametrize(("cuda", "mps", "chosen"), [(1, 1, "cuda"), (0, 1, "mps"), (0, 0, "cpu")])
def test_the_device_is_chosen_from_what_there_is(torch, monkeypatch, cuda, mps, chosen):
    from bcipress.evaluation.models.deep.runtime import choose_device

    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert choose_device("auto").type == chosen
