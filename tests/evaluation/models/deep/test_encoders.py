"""Encoders that are read through `return_features`, on checkpoints of random weights that the tests save."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import resample_poly

from bcipress.errors import InputError
from bcipress.evaluation.models.deep.catalogue import NETWORKS, Architecture
from bcipress.release.model import Method
from deep_examples import adapt, encoder, planted, problem_for, saved

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("torch")]
TEN_TWENTY = tuple("O2 O1 Fp1 Fp2 F3 F4 F7 F8 T3 T4 C3 C4 T5 T6 P3 P4 Fz Cz Pz".split())  # noqa: SIM905
SMALL = {
    "cbramod": {"n_layer": 1},
    "biot": {"num_layers": 1},
    "bendr": {"transformer_layers": 1, "encoder_h": 32},
    "signaljepa": {"transformer__num_encoder_layers": 1},
}


@pytest.fixture
def checkpoint(torch, tmp_path):
    """Return braindecode's model, and the encoder that loads its weights."""
    from braindecode import models

    def made(name, given=None, **shape):
        torch.manual_seed(1)
        options = SMALL.get(name.lower(), {})
        model, file = saved(torch, getattr(models, name)(**shape, **options), tmp_path / "model.safetensors")
        return model, encoder(name=name, weights=str(file), **{"options": options, **(given or {})})

    return made


def features(torch, model, signals):
    return model(torch.tensor(np.array(signals)).float(), return_features=True)["features"].detach()


def test_cbramod_takes_any_channels_at_200_hz_in_hundreds_of_microvolts(torch, checkpoint):
    model, feature = checkpoint("CBraMod", n_chans=22, n_times=800, n_outputs=4)
    windows, _ = planted(3, ("E1", "E2", "Cz"), hz=250, seconds=2)
    tokens = features(torch, model, resample_poly(windows.signals, 4, 5, axis=-1) / 100)
    assert tokens.shape == (3, 3, 2, 200)
    np.testing.assert_allclose(feature.extract(windows), tokens.mean((1, 2)), atol=1e-4)
    body = sum(each.numel() for name, each in model.named_parameters() if "final_layer" not in name)
    assert feature.network(windows.channels).parameters == body


@pytest.mark.parametrize("rows", [16, 18])
def test_biot_takes_bipolar_channels_scaled_by_their_95th_percentile(torch, checkpoint, rows):
    from braindecode.models.biot import BIOT_CHANNEL_ORDER

    given = {"options": {"num_layers": 1, "n_chans": 18}} if rows == 18 else {}
    model, feature = checkpoint("BIOT", given, n_chans=rows, n_times=2000, n_outputs=2)
    windows, _ = planted(3, TEN_TWENTY, seconds=2)
    newer = {"T3": "T7", "T4": "T8", "T5": "P7", "T6": "P8"}
    by_name = {newer.get(name, name).upper(): windows.signals[:, row] for row, name in enumerate(TEN_TWENTY)}
    pairs = BIOT_CHANNEL_ORDER[:16]
    bipolar = np.stack([np.subtract(*map(by_name.get, pair.split("-"))) for pair in pairs], 1)
    expected = features(torch, model, bipolar / np.percentile(abs(bipolar), 95, -1)[..., None])

    assert expected.shape == (3, 256)
    np.testing.assert_allclose(feature.extract(windows), expected, atol=1e-4)
    recorded_so = replace(windows, signals=bipolar[:, ::-1], channels=tuple(pairs[::-1]))
    np.testing.assert_allclose(feature.extract(recorded_so), expected, atol=1e-4)
    network = feature.network(TEN_TWENTY)
    assert network.channels_left_out == ["Fz", "Cz", "Pz"]
    assert (len(network.channel_mapping), network.channel_mapping["F7 − T3"]) == (16, "F7-T7")


def test_bendr_takes_its_own_order_with_zeros_and_a_channel_for_the_range(torch, checkpoint):
    from braindecode.models.bendr import BENDR_CHANNEL_ORDER

    model, feature = checkpoint("BENDR", n_chans=20, n_times=1024, n_outputs=2)
    windows, _ = planted(3, ("O1", "P7", "EOG", "T3"), hz=256, seconds=2)
    expected = np.zeros((3, 20, 512))
    for own, trial in zip(expected, windows.signals[:, [0, 1, 3]], strict=True):
        rows = [BENDR_CHANNEL_ORDER.index(name) for name in ("O1", "T5", "T7")]
        own[rows] = np.interp(trial, [trial.min(), trial.max()], [-1, 1])
        own[-1] = 2 * (np.ptp(trial) / 4860.6 - 0.5)

    np.testing.assert_allclose(feature.loaded().prepared(windows), expected, atol=1e-6)
    np.testing.assert_allclose(feature.extract(windows), features(torch, model, expected), atol=1e-4)
    network = feature.network(windows.channels)
    assert (network.channel_mapping, network.channels_left_out) == ({"T3": "T7", "P7": "T5"}, ["EOG"])
    assert network.pretraining_differences[-1].startswith("It is given zeros for Fp1, Fp2, F7,")


def test_signaljepa_takes_the_rows_of_its_pretrained_channels(torch, checkpoint):
    from braindecode.models import SignalJEPA

    whole, feature = checkpoint("SignalJEPA", channel_embedding="pretrain_aligned")
    assert feature.loaded().known_channels() == [each["ch_name"] for each in whole.chs_info]
    named = [{"ch_name": name} for name in ("O2", "T7")]
    model = SignalJEPA(chs_info=named, channel_embedding="pretrain_aligned", **SMALL["signaljepa"]).eval()
    model.load_state_dict(whole.state_dict())
    windows, _ = planted(3, ("o2", "FCz", "T3"), hz=256, seconds=3)
    tokens = features(torch, model, resample_poly(windows.signals[:, [0, 2]], 1, 2, axis=-1))
    np.testing.assert_allclose(feature.extract(windows), tokens.mean(1), atol=1e-4)
    assert feature.network(windows.channels).channels_left_out == ["FCz"]


def test_any_other_model_with_features_needs_its_rate_and_scale_or_an_entry(torch, checkpoint, monkeypatch):
    shape = {"n_chans": 2, "n_times": 400, "n_outputs": 5}
    model, feature = checkpoint("SignalJEPA_PostLocal", {"hz": 200, "divide_by": 10}, **shape)
    windows, _ = planted(3, seconds=2)
    expected = features(torch, model, windows.signals / 10).mean(1)
    np.testing.assert_allclose(feature.extract(windows), expected, atol=1e-4)
    with pytest.raises(InputError, match="does not know what signals these SignalJEPA_PostLocal weights"):
        encoder(name="SignalJEPA_PostLocal", weights=feature.weights.name)

    module = "braindecode.models:SignalJEPA_PostLocal"
    entry = Architecture(Method(name="New"), module, hz=200, divide_by=10, channels="C3 C4")
    monkeypatch.setitem(NETWORKS, "new", entry)
    more = replace(windows, signals=windows.signals[:, [0, 0, 1]], channels=("C3", "EOG", "C4"))
    listed = encoder(name="new", weights=feature.weights.name)
    np.testing.assert_allclose(listed.extract(more), expected, atol=1e-4)


def test_class_scores_never_pass_for_features():
    windows, _ = planted(2, seconds=2)
    options = {"n_outputs": 2, "num_layers": 1}
    biot = encoder(module="braindecode.models:BIOT", options=options, weights="random")
    assert biot.extract(windows).shape == (2, 256)
    assert encoder(name="eegnet", options={"n_outputs": 2}, weights="random").extract(windows).shape == (
        2,
        192,
    )
    with pytest.raises(InputError, match="SSTDPN gives class scores, and no features"):
        encoder(name="SSTDPN", weights="random").extract(windows)


@pytest.mark.parametrize("name", SMALL)
def test_the_whole_encoder_trains_from_its_frozen_output_and_the_same_head(name):
    windows, labels = planted(10, TEN_TWENTY, seconds=2)

    def scores(update, rate):
        model = adapt(update, name=name, options=SMALL[name], epochs=1, learning_rate=rate)
        return model.fit_predict(problem_for(model, windows, labels)).scores

    start = scores("head", 1e-12)
    np.testing.assert_allclose(scores("all", 1e-12), start, atol=1e-4)
    assert np.abs(scores("all", 1e-2) - scores("head", 1e-2)).max() > 1e-2


@pytest.mark.parametrize(
    ("name", "shape", "message"),
    [
        ("cbramod", {"seconds": 1.5}, "whole patches of 1 s"),
        ("biot", {"channels": TEN_TWENTY, "seconds": 0.5}, "needs at least 1 s, and the trials have 0.5 s"),
        ("biot", {"channels": TEN_TWENTY[2:]}, "BIOT also needs the channels O1, O2"),
        ("signaljepa", {}, "needs at least 1.1875 s"),
        ("bendr", {"channels": ("T3", "Cz", "T7")}, "two of T3, T7 for one electrode"),
        ("bendr", {"channels": ("TP9", "AF7")}, "knows none of the channels TP9, AF7"),
    ],
)
def test_signals_that_do_not_fit_are_refused(name, shape, message):
    with pytest.raises(InputError, match=message):
        encoder(name=name, weights="random").extract(planted(2, **shape)[0])


def test_weights_that_do_not_fit_are_refused_before_any_recording_is_read(checkpoint):
    _, feature = checkpoint("CBraMod", {"options": {"n_layer": 2}}, n_chans=1, n_times=200, n_outputs=2)
    with pytest.raises(InputError, match=r"missing from the file: encoder\.layers\.1"):
        feature.fingerprint()


def test_eegpt_takes_only_the_channels_of_its_pretraining():
    from braindecode.models.eegpt import EEGPT_CHANNELS

    taken = encoder(name="eegpt", weights="random").loaded().channel_map(tuple(EEGPT_CHANNELS))
    assert (len(taken.inputs), taken.left_out) == (58, ["AF7", "AF8", "PO5", "PO6"])


def test_differences_are_stated_of_pretrained_weights_alone(checkpoint):
    _, feature = checkpoint("CBraMod", n_chans=1, n_times=200, n_outputs=2)
    assert "0.3–75 Hz" in feature.network(("Cz",)).pretraining_differences[0]
    control = encoder(name="cbramod", options=SMALL["cbramod"], weights="random")
    assert control.network(("Cz",)).pretraining_differences == []
