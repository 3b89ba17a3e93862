import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import welch

from bcipress import InputError
from bcipress.evaluation.core.trial_set import TrialRows
from bcipress.evaluation.signals.features import Columns
from bcipress.evaluation.signals.recording import Windows
from bcipress.evaluation.signals.spectra import BandPower, Spectrum

TONES = Windows(np.sin(2 * np.pi * np.array([[[8], [20]]]) * np.arange(200) / 100) * 3, 100, ("C3", "C4"))


@given(
    seed=st.integers(0, 99),
    hz=st.sampled_from([100, 125, 160]),
    samples=st.integers(160, 500),
    segment=st.sampled_from([None, 0.5, 1]),
)
def test_the_spectrum_is_scipys_welch(seed, hz, samples, segment):
    signals = np.random.default_rng(seed).normal(40, 10, (3, 2, samples))
    frequencies, power = welch(signals, hz, nperseg=round(segment * hz) if segment else samples)
    ours = Spectrum(kind="spectrum", range=(0, hz / 2), segment=segment).extract(
        Windows(signals, hz, ("a", "b"))
    )
    np.testing.assert_allclose(ours.reshape(3, 2, len(frequencies)), power, rtol=1e-8, atol=1e-12)


def test_a_range_includes_both_ends():
    assert Spectrum(kind="spectrum", range=(8, 20), segment=1).extract(TONES).shape == (1, 2 * 13)


def test_bands_are_half_open_and_hold_a_tones_variance():
    power = BandPower(kind="band_power", edges=[4, 8, 13, 30], segment=1).extract(TONES).reshape(2, 3)
    # A Hann window leaves a sixth of a tone's power in each neighbouring bin.
    np.testing.assert_allclose(power, [[4.5 / 6, 4.5 * 5 / 6, 0], [0, 0, 4.5]], atol=1e-9)


def test_a_flat_channel_is_named_unless_it_is_masked():
    flat = Windows(TONES.signals * [[1], [0]] + 0.1, 100, TONES.channels, available=np.array([[True, False]]))
    with pytest.raises(InputError, match="channel C4 is flat"):
        BandPower(kind="band_power", edges=[4, 13], log=True).extract(flat)
    assert BandPower(kind="band_power", edges=[4, 13], log=True, masked=True).extract(flat)[0, 1] == 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"edges": [1, 80]}, "hold no 80 Hz"),
        ({"edges": [1, 4], "segment": 3}, "does not fit"),
        ({"edges": [1.1, 1.2]}, "holds no bin"),
    ],
)
def test_a_spectrum_that_the_trials_cannot_give_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        BandPower(kind="band_power", **settings).extract(TONES)


def test_columns_are_numbers_or_categories_and_never_a_guess():
    table = pl.DataFrame({"run": ["04", "8"], "side": ["right", "left"], "mixed": ["1", "n/a"]})
    assert Columns(kind="columns", names=["run", "side"]).tabulate(TrialRows.of(table)).tolist() == [
        [4, 0, 1],
        [8, 1, 0],
    ]
    with pytest.raises(InputError, match="holds numbers and also 'n/a'"):
        Columns(kind="columns", names=["mixed"]).tabulate(TrialRows.of(table))
