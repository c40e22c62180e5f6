"""Each of the default's rules, on inputs whose value is known."""

import math

import infostream as ist
import numpy as np
import pytest
from scipy import stats
from signals import autoregression, normal_information, normal_pair

G = normal_information(0.8)
NORMAL_ENTROPY = 0.5 * math.log(2 * math.pi * math.e)


def text(codes):
    return np.char.add("id", np.asarray(codes).astype(str))


def near(value, tolerance):
    return pytest.approx(value, abs=tolerance)


# Levels


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_changes_of_a_rounded_total(rng, dtype):
    steps = np.round(8 * rng.standard_normal(4000))
    changes = np.diff((250 + 0.01 * steps.cumsum()).astype(dtype))
    assert ist.entropy(changes).value == near(NORMAL_ENTROPY + math.log(0.08), 0.05)
    assert ist.divergence(changes, 0.01 * rng.permutation(steps)[:3000]).value == near(0, 0.05)


def test_ranks_and_grids(rng):
    ranks = stats.rankdata(normal_pair(rng, 3000, 0.97), axis=1)
    assert ist.mutual_information(*ranks).value == near(normal_information(0.97), 0.08)
    assert ist.entropy(np.linspace(0, 2, 3000)).value == near(math.log(2), 0.05)


@pytest.mark.parametrize("values", [[0, 255], [False, True], [-7.0, 1e6], [10, 20, 30, 50]])
def test_whole_numbers_have_their_discrete_entropy(rng, values):
    x = rng.choice(values, 5000)
    assert ist.entropy(x).value == near(math.log(len(values)), 0.01)
    assert ist.entropy(x, resolution=0.5).value == near(math.log(len(values) / 2), 0.05)
    assert ist.entropy(np.full(50, values[0])).value == 0


def test_sparse_whole_numbers(rng):
    counts = np.round(1e4 * rng.standard_normal(3000))
    expected = near(NORMAL_ENTROPY + math.log(1e4), 0.06)
    assert ist.entropy(counts).value == expected
    assert ist.entropy(np.c_[50 * counts, np.ones(3000)]).value == expected


@pytest.mark.parametrize("levels", [100, 1000, 30_000])
def test_labels_too_many_for_their_rows_show_only_what_they_share(rng, levels):
    x, y, z = rng.integers([[levels], [levels], [3]], size=(3, 2000))
    assert ist.mutual_information(text(x), text(y)).value == near(0, 0.15)
    assert ist.mutual_information(text(x), text(z)).value == near(0, 0.15)
    assert ist.mutual_information(text(3 * x + z), text(y + z), given=z).value == near(0, 0.2)
    assert ist.mutual_information(text(x), text(x % 2)).value == near(math.log(2), 0.03)


@pytest.mark.parametrize("frequency", [3, 20, 60])
def test_a_fine_curve_keeps_its_value_where_the_tree_takes_over(rng, frequency):
    x, noise = rng.standard_normal((2, 80_000))
    y = np.sin(frequency * x) + 0.3 * noise
    below, *above = (ist.mutual_information(x[:n], y[:n]).value for n in (19_999, 20_000, 80_000))
    assert above == near([below, below], 0.05)


def test_values_that_crowd_towards_zero_keep_their_digits(rng):
    assert ist.entropy(rng.random(5000) ** 8).value == near(math.log(8) - 7, 0.3)


# Twins


def test_copies_keep_their_weight(rng):
    label = rng.random(4000) < 0.1
    rows = rng.permutation(np.repeat(np.arange(4000), np.where(label, 9, 1)))
    reading = label + rng.random(4000)
    assert ist.mutual_information(label[rows], reading[rows]).value == near(math.log(2), 0.03)


@pytest.mark.parametrize("step", [1e-3, 1e-2])
def test_copies_of_one_rounded_column(rng, step):
    x = np.round(rng.standard_normal(2000) / step) * step
    assert ist.entropy(rng.choice(x, 8000)).value == near(NORMAL_ENTROPY, 0.08)


def test_copies_on_both_sides_of_a_switch(rng):
    x, y = rng.standard_normal((2, 1000))[:, rng.integers(0, 1000, 10_000)]
    assert ist.mutual_information(x, y, given=np.arange(10_000) > 4000).value == near(0, 0.03)


def test_an_atom_among_copies(rng):
    is_on = rng.random(4000) < 0.5
    x, y = (5 + np.array(normal_pair(rng, 4000))) * is_on
    rows = rng.integers(0, 4000, 20_000)
    assert ist.mutual_information(x[rows], y[rows]).value == near(G / 2 + math.log(2), 0.06)


def test_a_freeze_is_one_reading_and_a_rail_is_an_atom(rng):
    x = rng.standard_normal(5000)
    frozen = np.r_[x[:2000], np.full(300, x[2000]), x[2000:]]
    found = ist.entropy(frozen, local=True)
    assert found.value == near(NORMAL_ENTROPY, 0.05)
    assert found.local.shape == frozen.shape
    assert ist.entropy(frozen, rows="independent").value == -math.inf
    assert ist.entropy(np.sort(np.maximum(x, 0))).value == -math.inf


# Time


def test_a_switch_does_not_pass_for_sorting(rng):
    x, y = (autoregression(rng, 20_000, 0.99) for _ in range(2))
    found = ist.mutual_information(x, y, given=np.arange(20_000) > 9000)
    assert found.value == near(0, 0.04)
    assert 40 < found.estimator.effective_rows < 500


def test_rows_decides_what_a_rising_column_is(rng):
    rising = np.sort(rng.random(20_000))
    signal = autoregression(rng, 20_000, 0.99)
    as_table = ist.mutual_information(rising, signal)
    assert "autocorrelated" in as_table.flags
    assert as_table.value > 0.5
    assert ist.mutual_information(rising, signal, rows="series").value == near(0, 0.06)
    assert not ist.mutual_information(rising, signal, rows="independent").flags


def test_effective_rows(rng):
    x, y = normal_pair(rng, 1000)
    assert ist.mutual_information(x, y).estimator.effective_rows == 1000
    assert ist.mutual_information(x.repeat(7), y.repeat(7)).estimator.effective_rows == 1000
    slow = ist.entropy(autoregression(rng, 40_000, 0.95))
    assert 500 < slow.estimator.effective_rows < 2000


def test_an_interval_does_not_mind_sorting(rng):
    x, y = normal_pair(rng, 4000)
    low, high = ist.mutual_information(np.sort(x), y[np.argsort(x)], interval=0.99).interval
    assert G - 0.1 < low < G < high < G + 0.1


def test_lags_stay_within_groups(rng):
    source = rng.standard_normal((1500, 3))
    target = np.roll(source, 1, axis=1) + 0.5 * rng.standard_normal((1500, 3))
    trial = np.arange(1500).repeat(3)
    found = ist.transfer_entropy(source.ravel(), target.ravel(), groups=text(trial))
    assert found.value == near(0.805, 0.05)
    assert (found.n, found.dropped) == (3000, 0)

    with pytest.raises(ist.InputError, match="keep each group's rows together"):
        ist.transfer_entropy(source.ravel(), target.ravel(), groups=np.arange(4500) % 3)
    with pytest.raises(ist.InputError, match="4500 rows and 2 labels"):
        ist.transfer_entropy(source.ravel(), target.ravel(), groups=[1, 2])


# Strata


@pytest.mark.parametrize("name", [text, lambda codes: codes, lambda codes: np.sqrt(codes + 0.5)])
@pytest.mark.parametrize("rows_each", [40, 600])
def test_a_reading_that_identifies_its_site(rng, name, rows_each):
    site = rng.permutation(np.arange(60).repeat(rows_each))
    reading = rng.permutation(60)[site] + rng.random(len(site))
    assert ist.mutual_information(name(site), reading).value == near(math.log(60), 0.06)


@pytest.mark.parametrize("name", [text, lambda codes: codes])
@pytest.mark.parametrize("rows_each", [3, 20])
@pytest.mark.parametrize("r", [0, 0.8])
def test_panels(rng, name, rows_each, r):
    subject = np.arange(3000) // rows_each
    x, y = normal_pair(rng, 3000, r) + 2 * rng.standard_normal(3000)[subject]
    found = ist.mutual_information(x, y, given=name(subject))
    assert found.value == near(normal_information(r), 0.05)


def test_two_conditions_with_many_labels(rng):
    row, column = rng.integers(0, 60, (2, 3000))
    effects = 2 * rng.standard_normal((2, 60))
    x, y = effects[0, row] + effects[1, column] + rng.standard_normal((2, 3000))
    given = {"row": text(row), "column": text(column)}
    assert ist.mutual_information(x, y, given=given).value == near(0, 0.02)


# Divergence


@pytest.mark.parametrize("width", [1, 7, 120])
def test_like_samples_do_not_diverge(rng, width):
    centers = 3 * rng.standard_normal((6, width))
    rows = np.maximum(centers[rng.integers(0, 6, 2300)] + rng.standard_normal((2300, width)), 0)
    # The noise grows with the columns, since a few central rows are everyone's neighbors.
    noise = 0.04 + 0.006 * math.sqrt(width)
    assert ist.divergence(rows[:300], rows[300:]).value == near(0, 3 * noise)
    assert ist.divergence(rows[300:], rows[:300]).value == near(0, 3 * noise)


def test_a_subset_of_the_reference(rng):
    reference = rng.standard_normal((4000, 2))
    assert ist.divergence(reference[reference[:, 0] > 0], reference).value == near(0.693, 0.07)


def test_a_stuck_sensor_diverges(rng):
    found = ist.divergence(np.full(1000, 50.5), rng.standard_normal(3000))
    assert found.value > 3
    assert "saturated" in found.flags


def test_a_small_batch_of_many_labels(rng):
    reference = text(rng.integers(0, 200, 5000))
    values = [ist.divergence(text(rng.integers(0, 200, 100)), reference).value for _ in range(20)]
    assert np.mean(values) == near(0, 0.08)


def test_correlation(rng):
    x, y = normal_pair(rng, 5000)
    assert ist.mutual_information(x, y).correlation == near(0.8, 0.02)
    matrix = ist.pairwise(np.c_[x, -y, rng.standard_normal(5000)])
    assert matrix.correlations[0, 1:] == near([0.8, 0], 0.05)


def test_a_label_of_few_rows_does_not_hide_a_shift(rng):
    def table(shift):
        return {"site": text(rng.integers(300, size=1500)), "x": shift + rng.standard_normal(1500)}

    assert ist.divergence(table(1.2), table(0)).value == near(0.72, 0.2)


@pytest.mark.parametrize("levels", [2, 5, 12])
def test_a_target_that_is_one_of_many_coarse_columns_shares_its_entropy(rng, levels):
    table = rng.integers(levels, size=(3000, 15))
    assert ist.mutual_information(table, table[:, 4]).value == near(math.log(levels), 0.05)
