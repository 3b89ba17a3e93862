"""Adaptation, on LaBraM's and EEGPT's real architectures with random weights and simulated signals."""

from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest

from bcipress.errors import InputError
from benchmarks.adaptation import plain_fit, random_labram
from deep_examples import adapt, encoder, planted, problem_for

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("torch")]
RULES = ["head", "last_block", "lora"]


@pytest.fixture(scope="module")
def learners(torch, need):
    return need("bcipress.evaluation.models.deep.learners")


def train(learner, model, problem):
    from bcipress.evaluation.models.deep.training import Training

    Training(model, problem, problem.labels[0]).train(learner, np.arange(len(problem.train)), model.epochs)


@pytest.fixture(scope="module")
def braindecodes(torch):
    return random_labram(seconds=1)


def fit(model, *given, **named):
    return model.fit_predict(problem_for(model, *(given or planted()), **named))


@pytest.mark.parametrize(("rule", "count"), [("head", 402), ("last_block", 482_882), ("lora", 38_802)])
def test_only_the_published_number_of_parameters_is_trained(torch, learners, rule, count):
    model = adapt(rule, epochs=1, learning_rate=0.01)
    network, problem = model.loaded(), problem_for(model, *planted())
    frozen = deepcopy(network.transformer().state_dict())
    learner = learners.make_learner(model, network, problem)
    before = deepcopy(learner.trainable())

    train(learner, model, problem)

    assert model.fit_predict(problem).trainable_parameters == count
    assert all(torch.equal(frozen[key], tensor) for key, tensor in network.transformer().state_dict().items())
    assert not torch.equal(before[0], learner.trainable()[0])


@pytest.mark.parametrize("rule", [*RULES, "all"])
def test_the_cached_path_equals_a_plain_loop_over_braindecodes_model(torch, braindecodes, rule):
    windows, labels = planted(27)
    labels[-8:] = 0
    # 21 training trials make batches of 12 and 9, each in unequal pieces.
    fitted = fit(adapt(rule, epochs=2, batch_size=12, learning_rate=1e-3, balanced=True), windows, labels)

    def plain(epochs):
        weight = torch.tensor(1 / np.bincount(labels[6:])).float()
        train, test = windows.signals[6:], windows.signals[:6]
        return plain_fit(
            braindecodes, rule, windows.channels, train, labels[6:], test, 0, epochs, 12, 1e-3, weight
        )

    np.testing.assert_allclose(np.log(fitted.probabilities[0]), plain(2), atol=2e-5)
    assert np.abs(np.log(fitted.probabilities[0]) - plain(0)).max() > 1e-2


def test_lora_starts_as_nothing_then_changes_the_output_and_equals_its_merged_weights(
    torch, learners, braindecodes
):
    model = adapt("lora", epochs=4, learning_rate=0.01)
    windows, labels = planted()
    problem = problem_for(model, windows, labels)
    learner = learners.make_learner(model, model.loaded(), problem)
    frozen = encoder(name="labram", weights="random", device="cpu").extract(windows)[:6]

    np.testing.assert_allclose(learner.encode(torch.tensor(problem.test)).detach(), frozen, atol=1e-5)
    train(learner, model, problem)
    adapted = learner.encode(torch.tensor(problem.test)).detach().numpy()
    assert np.abs(adapted - frozen).max() > 0.01

    merged = deepcopy(braindecodes).requires_grad_(False)
    for block, update in zip(merged.blocks, learner.trained, strict=True):
        assert update.up.any()
        block.attn.qkv.weight += 8 / 4 * (update.up.T @ update.down).detach()
    tokens = merged(torch.tensor(windows.signals[:6] / 100).float(), True, ch_names=list(windows.channels))
    np.testing.assert_allclose(adapted, tokens.mean(1), atol=1e-5)


def test_arms_start_from_one_head_and_see_the_same_batches(learners):
    def observed(rule, seed):
        model = adapt(rule, epochs=2, batch_size=6)
        problem = problem_for(model, *planted(), seed=seed)
        learner = learners.make_learner(model, model.loaded(), problem)
        head, seen = [tensor.tolist() for tensor in learner.head.parameters()], []
        row_of = {row.tobytes(): number for number, row in enumerate(problem.train)}
        learner.register_forward_pre_hook(
            lambda _, given: seen.append([row_of[row.tobytes()] for row in given[0].numpy()])
        )
        train(learner, model, problem)
        return head, seen

    head, seen = observed("head", 1)
    assert observed("last_block", 1) == observed("lora", 1) == (head, seen)
    first, second = np.concatenate(seen[:3]).tolist(), np.concatenate(seen[3:]).tolist()
    assert first != second
    assert sorted(first) == sorted(second) == list(range(14))
    other_head, other_seen = observed("head", 2)
    assert other_head != head
    assert other_seen != seen


@pytest.mark.parametrize(
    ("name", "rule", "rate"),
    [("labram", rule, 3e-3) for rule in RULES] + [("labram", "all", 1e-4), ("eegnet", "all", 1e-2)],
)
def test_each_rule_learns_a_planted_effect_from_the_labels(name, rule, rate):
    model = adapt(rule, name=name, epochs=6, batch_size=8, learning_rate=rate)
    windows, labels = planted(72)
    problem = problem_for(model, windows, labels, held_out=24)
    fitted = model.fit_predict(replace(problem, labels=np.stack([labels[24:], 1 - labels[24:]])))
    right, reversed_labels = (fitted.predicted == labels[:24]).mean(axis=1)
    assert right > 0.9
    assert reversed_labels < 0.1


def test_eegpt_adapts_from_its_frozen_output(torch, learners):
    windows, labels = planted(10, hz=256, seconds=0.5)
    frozen = encoder(name="eegpt", weights="random", device="cpu").extract(windows)[:6]
    for rule, count in [("last_block", 3_152_384 + 4098), ("lora", 8 * 4 * (512 + 1536) + 4098)]:
        model = adapt(rule, name="eegpt", epochs=1)
        problem = problem_for(model, windows, labels)
        learner = learners.make_learner(model, model.loaded(), problem)
        np.testing.assert_allclose(learner.encode(torch.tensor(problem.test)).detach(), frozen, atol=1e-5)
        assert model.fit_predict(problem).trainable_parameters == count


@pytest.mark.parametrize(("name", "rule"), [("labram", "last_block"), ("labram", "lora"), ("eegnet", "all")])
def test_a_fit_is_the_same_to_the_bit_on_any_number_of_threads(torch, name, rule):
    model = adapt(rule, name=name, epochs=2)
    problem = problem_for(model, *planted(30))
    state = torch.get_rng_state()
    alone = model.fit_predict(problem).scores
    assert torch.equal(state, torch.get_rng_state())

    def on_threads(count):
        torch.get_num_threads()
        torch.set_num_threads(count)
        return model.fit_predict(problem).scores

    with ThreadPoolExecutor(2) as pool:
        assert all(np.array_equal(alone, again) for again in pool.map(on_threads, [2, 3]))
    torch.set_num_threads(1)
    assert not np.array_equal(alone, model.fit_predict(replace(problem, seed=1)).scores)


def test_continuous_targets_come_back_in_their_own_units():
    windows, labels = planted(60)
    targets = np.column_stack([1000 + 50 * labels, -0.01 * labels])
    model = adapt("head", epochs=40, learning_rate=0.003)
    fitted = fit(model, windows, targets, classes=0)
    assert (np.abs(fitted.predicted[0] - targets[:6]).mean(axis=0) < [10, 0.002]).all()
    with pytest.raises(InputError, match="these targets are continuous"):
        fit(adapt("head", balanced=True), windows, targets, classes=0)


def test_a_users_network_keeps_its_own_head_or_is_given_one():
    own = adapt(
        "all",
        name=None,
        weights=None,
        module="braindecode.models:EEGNet",
        epochs=1,
        options={"final_layer_with_constraint": True},
    )
    # Temporal 8×64, spatial 16×2, separable 16×16 twice, three batch norms, and 16×6 values to two classes.
    assert fit(own).trainable_parameters == 512 + 32 + 512 + 2 * (8 + 16 + 16) + 2 * 97
    bare = adapt("all", name=None, module="torch.nn.Linear", options={"in_features": 200, "out_features": 3})
    assert fit(bare).trainable_parameters == 201 * 3 + 2 * 7


def test_training_that_diverges_says_so():
    with pytest.raises(InputError, match="lower the learning_rate"):
        fit(adapt("last_block", learning_rate=1e30))


def test_fingerprints_share_what_is_the_same_and_nothing_else():
    head = adapt("head")
    assert (
        head.own_features().fingerprint()
        == encoder(name="labram", weights="random", device="cpu").fingerprint()
    )
    assert head.own_features().fingerprint() == adapt("head", epochs=9).own_features().fingerprint()
    assert head.fingerprint() == adapt("head", seeds=[7], pretraining_overlap="none").fingerprint()
    assert len({adapt(rule).own_features().fingerprint() for rule in [*RULES, "all"]}) == 4
    changes = [{}, {"epochs": 2}, {"rank": 2}, {"alpha": 1}, {"batch_size": 8}, {"learning_rate": 1}]
    changes += [{"weight_decay": 0}, {"balanced": True}, {"name": "eegpt"}]
    assert len({adapt("lora", **change).fingerprint() for change in changes}) == len(changes)


def test_prepared_signals_are_shared_between_options_and_not_between_rates():
    changes = [{}, {"options": {"F1": 4}}, {"hz": 100}, {"divide_by": 10}, {"name": "labram"}]
    models = [adapt("all", **{"name": "eegnet", **change}) for change in changes]
    signals = [model.own_features().fingerprint() for model in models]
    assert signals[0] == signals[1]
    assert len(set(signals)) == 4
    assert len({model.fingerprint() for model in models}) == 5
