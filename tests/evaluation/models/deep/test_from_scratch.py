"""braindecode's architectures by name, early stopping and calibration, beside plain scripts."""

from copy import deepcopy
from dataclasses import replace

import mne
import numpy as np
import pytest

from bcipress.errors import InputError
from deep_examples import adapt, people_fold, planted

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("torch")]
CHANNELS = ("C3", "Cz", "C4", "Pz")
EEGNET = {"final_layer_with_constraint": True, "batch_norm_momentum": 0.1}


def scratch(name="eegnet", **given):
    return adapt("all", name=name, weights=None, **{"batch_size": 8, "learning_rate": 0.01, **given})


def noisy(trials=60):
    """A third of the labels are wrong, so that the validation loss soon rises."""
    windows, labels = planted(trials, CHANNELS, hz=128)
    return windows, labels ^ (np.random.default_rng(1).random(trials) < 1 / 3)


def plain_network(torch, name, samples=128, **options):
    from braindecode import models

    info = mne.create_info(list(CHANNELS), 128, "eeg").set_montage("colin27_1005")
    torch.manual_seed(0)
    return getattr(models, name)(chs_info=info["chs"], n_times=samples, sfreq=128, n_outputs=2, **options)


def plain_epochs(torch, net, signals, labels, epochs, rate=0.01):
    """Yield after each epoch. Only the seeds of the batches and of dropout are bcipress's."""
    signals, labels = torch.tensor(signals).float(), torch.tensor(labels)
    if type(net).__name__ == "EEGNet":
        # The next batch norm cancels this bias, and Adam would make steps of its rounding errors.
        net.bnorm_temporal.bias.register_hook(torch.zeros_like)
    optimiser, rng = torch.optim.AdamW(net.parameters(), rate), np.random.default_rng([0, 1])
    torch.manual_seed(0)
    for epoch in range(1, epochs + 1):
        net.train()
        for rows in torch.tensor(rng.permutation(len(labels))).split(8):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(net(signals[rows]), labels[rows]).backward()
            optimiser.step()
        yield epoch


def logits(torch, net, signals):
    return net.eval()(torch.tensor(signals).float()).detach()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ShallowFBCSPNet", {"drop_prob": 0}),
        ("DGCNN", {}),
        ("EEGITNet", {"drop_prob": 0}),
        ("EEGNet", EEGNET),
    ],
)
def test_an_architecture_by_its_name_equals_a_plain_loop(torch, name, options):
    model, (windows, labels) = scratch(name, epochs=2, options=options, learning_rate=1e-3), noisy(40)
    fitted = model.fit_predict(people_fold(model, windows, labels))

    net = plain_network(torch, name, **options)
    before = logits(torch, net, windows.signals[32:])
    list(plain_epochs(torch, net, windows.signals[:32], labels[:32], 2, 1e-3))
    expected = logits(torch, net, windows.signals[32:])
    np.testing.assert_allclose(fitted.scores[0], expected, atol=2e-3)
    np.testing.assert_allclose(fitted.probabilities[0], expected.softmax(-1), atol=2e-3)
    assert (expected - before).abs().max() > 0.03
    assert fitted.trainable_parameters == sum(each.numel() for each in net.parameters() if each.requires_grad)
    assert fitted.epochs is None


@pytest.mark.parametrize("seed", range(6))
def test_eegnets_first_layers_give_the_same_in_the_other_order(torch, seed):
    from bcipress.evaluation.models.deep.fusion import speed_up

    rng = np.random.default_rng(seed)
    sizes = {"F1": rng.integers(1, 9), "D": rng.integers(1, 4), "kernel_length": rng.integers(2, 80)}
    samples, options = int(rng.integers(90, 300)), {key: int(value) for key, value in sizes.items()}
    theirs = plain_network(torch, "EEGNet", samples, **options, **EEGNET)
    with torch.no_grad():
        for tensor in theirs.parameters():
            tensor += 0.2 * torch.randn_like(tensor)
    # Unfiltered recordings have offsets far above their signal.
    signals = 20 * torch.randn(5, 4, samples) + 4000 * (seed == 2)
    ours, results = deepcopy(theirs), []
    tensors = [list(net.parameters()) for net in (ours, theirs)]
    speed_up(ours)
    assert type(ours.conv_spatial).__name__ == "SpatialFirst"
    for net, trained in zip((ours, theirs), tensors, strict=True):
        torch.manual_seed(0)
        output = net.train()(signals)
        results.append(
            [
                output,
                *torch.autograd.grad(output.square().sum(), trained, materialize_grads=True),
                net.eval()(signals),
            ]
        )
    for own, expected in zip(*results, strict=True):
        torch.testing.assert_close(own, expected, rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize(
    "change", ["no affine", "no momentum", "bias", "padding", "limit", "activation", "no second norm"]
)
def test_an_eegnet_whose_layers_differ_keeps_its_own_order(torch, change):
    from bcipress.evaluation.models.deep.fusion import speed_up

    model = plain_network(torch, "EEGNet", 128, **EEGNET)
    if change == "no affine":
        model.bnorm_temporal = torch.nn.BatchNorm2d(8, affine=False)
    if change == "no momentum":
        model.bnorm_temporal.momentum = None
    if change == "bias":
        model.conv_temporal.bias = torch.nn.Parameter(torch.zeros(8))
    if change == "padding":
        model.conv_temporal.padding_mode = "replicate"
    if change == "limit":
        model.conv_temporal.register_forward_pre_hook(
            lambda layer, _: setattr(layer.weight, "data", layer.weight.data.renorm(2, 0, 2))
        )
    if change == "activation":
        model.bnorm_temporal = torch.nn.Sequential(model.bnorm_temporal, torch.nn.ELU())
    if change == "no second norm":
        model.bnorm_1 = torch.nn.Identity()
    layers, generator = list(model.children()), torch.get_rng_state()
    speed_up(model)
    assert list(model.children()) == layers
    assert torch.equal(torch.get_rng_state(), generator)


def test_architectures_train_in_the_layout_of_memory_that_they_are_given():
    from bcipress.evaluation.models.deep.fusion import CHANNELS_LAST

    windows, labels = planted(5, CHANNELS, hz=250, seconds=2)
    for name in (*CHANNELS_LAST, "SCCNet", "TSception"):
        model = scratch(name, epochs=1)
        assert model.fit_predict(people_fold(model, windows, labels)).scores.shape == (1, 1, 2)


def test_channels_are_placed_by_the_montage_whatever_their_spelling():
    model, (windows, labels) = scratch("DGCNN", epochs=1), noisy(20)

    def scores(channels, model=model):
        return model.fit_predict(people_fold(model, replace(windows, channels=channels), labels)).scores

    assert np.array_equal(scores(CHANNELS), scores(("EEG C3-REF", "cz..", "C4", "PZ")))
    assert not np.array_equal(scores(CHANNELS), scores(("O1", "Fp2", "C4", "Pz")))
    numbered = ("E1", "E2", "E30", "E4")
    with pytest.raises(
        InputError, match="positions of E1, E2, E30, E4, which the montage colin27_1005 lacks"
    ):
        scores(numbered)
    assert np.isfinite(scores(numbered, scratch("DGCNN", epochs=1, montage="GSN-HydroCel-32"))).all()
    assert np.isfinite(scores(numbered, scratch(epochs=1))).all()
    with pytest.raises(InputError, match="Did you mean 'biosemi64'"):
        scratch(montage="biosemi-64").fingerprint()


def test_every_name_is_one_of_braindecodes_classes():
    from braindecode.models.util import interpolated_models_dict, models_dict

    for name, made in (models_dict | interpolated_models_dict).items():
        model = adapt("all", name=name.upper())
        assert model.architecture.blocks or model.loaded().maker() is made
    with pytest.raises(InputError, match="Did you mean 'ShallowFBCSPNet'"):
        scratch("ShallowFBCSP")
    assert (
        "Deep4Net (microvolts; drop_prob = 0.1)" in scratch("deep4net", options={"drop_prob": 0.1}).describe()
    )


def stopped_by_hand(torch, windows, labels):
    """The first of four training people is the validation set."""
    net, losses, states = plain_network(torch, "EEGNet", **EEGNET), [], []
    for epoch in plain_epochs(torch, net, windows.signals[12:48], labels[12:48], 40):
        output = logits(torch, net, windows.signals[:12])
        losses.append(torch.nn.functional.cross_entropy(output, torch.tensor(labels[:12])))
        states.append(deepcopy(net.state_dict()))
        if epoch - (best := np.argmin(losses) + 1) == 3:
            break
    assert 1 < best < epoch < 40
    net.load_state_dict(states[best - 1])
    return net, best


def test_patience_keeps_the_best_epoch_on_a_training_person(torch):
    model, (windows, labels) = scratch(epochs=40, patience=3), noisy()
    fitted = model.fit_predict(people_fold(model, windows, labels))
    net, best = stopped_by_hand(torch, windows, labels)
    assert fitted.epochs == best
    np.testing.assert_allclose(fitted.scores[0], logits(torch, net, windows.signals[48:]), atol=1e-4)


@pytest.fixture
def first_stages(torch, monkeypatch):
    """Start with none kept, and list those that are trained."""
    from bcipress.evaluation.models.deep import training

    trained, first_stage = [], training.Training._first_stage
    monkeypatch.setattr(training, "_first_stages", {})
    monkeypatch.setattr(
        training.Training, "_first_stage", lambda self: trained.append(1) or first_stage(self)
    )
    return trained


def test_calibration_trials_fine_tune_the_folds_one_network_and_never_stop_it(torch, first_stages):
    model, (windows, labels) = scratch(epochs=40, patience=3, calibration_epochs=2), noisy()
    start, best = stopped_by_hand(torch, windows, labels)
    flipped = np.concatenate([labels[:48], 1 - labels[48:]])
    for budget, given in [(4, labels), (8, labels), (8, flipped)]:
        fitted, net, end = (
            model.fit_predict(people_fold(model, windows, given, 5, budget)),
            deepcopy(start),
            48 + budget,
        )
        list(plain_epochs(torch, net, windows.signals[48:end], given[48:end], 2))
        np.testing.assert_allclose(fitted.scores[0], logits(torch, net, windows.signals[end:]), atol=1e-4)
        assert fitted.epochs == best
    assert len(first_stages) == 1


@pytest.mark.parametrize(("name", "update"), [("eegnet", "all"), ("labram", "last_block")])
def test_a_first_stage_is_reused_only_where_nothing_differs(first_stages, monkeypatch, name, update):
    model, (windows, labels) = adapt(update, name=name, epochs=1), planted(15)
    fold = people_fold(model, windows, labels, calibration=2)
    fresh = model.fit_predict(fold).scores
    assert np.array_equal(fresh, model.fit_predict(fold).scores)
    assert len(first_stages) == 1
    for changed in ({"seed": 1}, {"labels": 1 - fold.labels}, {"train": 2 * fold.train}):
        model.fit_predict(replace(fold, **changed))
    model.model_copy(update={"learning_rate": 0.5}).fit_predict(fold)
    assert len(first_stages) == 5

    monkeypatch.setattr("bcipress.evaluation.models.deep.training.KEPT_BYTES", 0)
    assert all(np.array_equal(fresh, model.fit_predict(fold).scores) for _ in range(2))
    assert len(first_stages) == 6


def test_the_validation_set_is_the_first_inner_fold_with_every_class():
    from bcipress.evaluation.models.deep.training import Training

    model, (windows, labels) = scratch(epochs=2, patience=1), planted(20)
    labels[:4] = 0
    fold = people_fold(model, windows, labels, calibration=2)
    train, validation = Training(model, fold, fold.labels[0])._split()
    assert (train.tolist(), validation.tolist()) == ([*range(4), *range(8, 16)], [4, 5, 6, 7])


NOISY = """
import numpy, random, torch

class Net(torch.nn.Linear):
    def __init__(self, n_times):
        super().__init__(n_times, 1)

    def forward(self, x):
        return super().forward(x) + numpy.random.rand() + random.random()
"""


def test_a_users_network_may_draw_from_any_global_generator(tmp_path):
    (tmp_path / "noisy_network.py").write_text(NOISY, encoding="utf-8")
    model = scratch(None, folder=tmp_path, module="noisy_network:Net", epochs=1)
    fold = people_fold(model, *noisy(10))
    assert np.array_equal(model.fit_predict(fold).scores, model.fit_predict(fold).scores)
