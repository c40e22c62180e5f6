import math

import infostream as ist
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from signals import normal_information, normal_pair, rmse


@st.composite
def tied_pairs(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, widths = draw(st.integers(30, 400)), draw(st.tuples(st.integers(1, 3), st.integers(1, 2)))
    data = rng.standard_normal((n, sum(widths))) + rng.standard_normal((n, 1))
    for column in data.T:
        if step := draw(st.sampled_from([0, 0.05, 1, 3])):
            column[:] = np.round(column / step)
    return data[:, : widths[0]], data[:, widths[0] :]


def equation_12(data, split, lower, upper):
    inside = (data[None] > lower[:, None]) & (data[None] <= upper[:, None])
    joint, in_x, in_y = (
        part.all(axis=2).sum(axis=1) for part in (inside, inside[..., :split], inside[..., split:])
    )
    used = joint > 0
    return joint, np.sum(
        joint[used] / len(data) * np.log(joint[used] * len(data) / (in_x * in_y)[used])
    )


def median_cells(data, min_cell, lower, upper, turn=0):
    for axis in (np.arange(data.shape[1]) + turn) % data.shape[1]:
        values = np.sort(data[:, axis])
        median = values[math.ceil(len(values) / 2) - 1]
        for cut in [median, *values[values < median][-1:]]:
            left = data[:, axis] <= cut
            if min(left.sum(), (~left).sum()) >= min_cell:
                at = np.arange(data.shape[1]) == axis
                yield from median_cells(
                    data[left], min_cell, lower, np.where(at, cut, upper), axis + 1
                )
                yield from median_cells(
                    data[~left], min_cell, np.where(at, cut, lower), upper, axis + 1
                )
                return
    yield lower, upper


@given(tied_pairs(), st.integers(1, 20))
def test_tree_matches_a_recursive_definition(pair, min_cell):
    data = np.hstack(pair)
    everywhere = np.full(data.shape[1], np.inf)
    lower, upper = np.array(list(median_cells(data, min_cell, -everywhere, everywhere))).transpose(
        1, 0, 2
    )
    cells = ist.partition(*pair, ist.Tree(min_cell=min_cell, corrected=False))
    assert np.array_equal(cells.lower, lower)
    assert np.array_equal(cells.upper, upper)


@given(tied_pairs(), st.integers(2, 12), st.sampled_from([ist.Tree, ist.Gessaman, ist.Grid]))
def test_plain_value_matches_a_brute_force_count(pair, size, kind):
    estimator = (
        ist.Grid(bins=size // 2 + 1) if kind is ist.Grid else kind(min_cell=size, corrected=False)
    )
    cells = ist.partition(*pair, estimator)
    counts, value = equation_12(np.hstack(pair), pair[0].shape[1], cells.lower, cells.upper)
    assert np.array_equal(cells.counts, counts)
    assert counts.sum() == len(pair[0])
    assert kind is ist.Grid or counts.min() >= size
    assert ist.mutual_information(*pair, estimator=estimator).value == pytest.approx(
        value, abs=1e-12
    )


def test_large_partition_matches_a_brute_force_count(rng):
    x, y = normal_pair(rng, 150_000)
    x = np.round(x, 2)
    cells = ist.partition(x, y, ist.Tree(min_cell=1500, corrected=False))
    assert cells.value == pytest.approx(
        equation_12(np.c_[x, y], 1, cells.lower, cells.upper)[1], abs=1e-12
    )


@given(tied_pairs(), st.sampled_from([ist.Tree(), ist.Gessaman()]))
def test_corrected_contributions_sum_to_the_estimate(pair, estimator):
    assert ist.partition(*pair, estimator).value == pytest.approx(
        ist.mutual_information(*pair, estimator=estimator).value
    )


def test_gessaman_takes_the_root_in_integers_and_gives_the_last_slab_the_remainder(rng):
    x, y = rng.standard_normal((1000, 2)), rng.standard_normal(1000)
    assert (
        ist.partition(x, y, ist.Gessaman(min_cell=8, corrected=False)).counts.tolist() == [8] * 125
    )
    counts = ist.partition(
        *normal_pair(rng, 101), ist.Gessaman(min_cell=11, corrected=False)
    ).counts
    assert counts.tolist() == [11, 11, 11, 11, 11, 11, 11, 11, 13]


@pytest.mark.parametrize(("n", "bins"), [(2000, 9), (50_000, 150), (20_000, 400)])
def test_grid_matches_numpy(rng, n, bins):
    x, y = normal_pair(rng, n)
    joint = np.histogram2d(x, y, bins)[0]
    expected = (
        stats.entropy(joint.sum(0)) + stats.entropy(joint.sum(1)) - stats.entropy(joint.ravel())
    )
    assert ist.mutual_information(x, y, estimator=ist.Grid(bins)).value == pytest.approx(
        expected, abs=1e-12
    )


def test_kernel_matches_the_definition(rng):
    x, y = normal_pair(rng, 300)
    kx, ky = (stats.norm.pdf(v[:, None] - v, scale=0.4 * v.std(ddof=1)) for v in (x, y))
    expected = np.log((kx * ky).mean(1) / (kx.mean(1) * ky.mean(1))).mean()
    assert ist.mutual_information(x, y, estimator=ist.Kernel(0.4)).value == pytest.approx(
        expected, abs=1e-12
    )


@pytest.mark.parametrize(
    ("kind", "n", "min_cell", "squared_biases"),
    [
        (ist.Tree, 3164, 24, (2.7e-4, 1.4e-4, 5.8e-3)),
        (ist.Tree, 5626, 43, (8.5e-5, 2.4e-5, 6.7e-3)),
        (ist.Gessaman, 3164, 26, (2.4e-4, 1.3e-4, 5.9e-3)),
        (ist.Gessaman, 5626, 33, (1.6e-4, 8.2e-5, 4.4e-3)),
    ],
)
def test_table_one_of_the_paper(rng, kind, n, min_cell, squared_biases):
    estimator = kind(min_cell=min_cell, corrected=False)
    for r, squared in zip((0, 0.3, 0.8), squared_biases, strict=True):
        values = [
            ist.mutual_information(*normal_pair(rng, n, r), estimator=estimator).value
            for _ in range(300)
        ]
        assert abs(np.mean(values) - normal_information(r)) == pytest.approx(
            math.sqrt(squared), abs=0.004
        )


def cauchy(values):
    return stats.cauchy.ppf(stats.norm.cdf(values))


ORDINARY = {
    **{
        f"normal {r}": (lambda rng, n, r=r: normal_pair(rng, n, r), normal_information(r))
        for r in (0, 0.6, 0.9, 0.99)
    },
    "skewed": (lambda rng, n: np.exp(normal_pair(rng, n)), normal_information(0.8)),
    "heavy tails": (lambda rng, n: cauchy(normal_pair(rng, n)), normal_information(0.8)),
    "uniform noise": (
        lambda rng, n: (x := rng.random(n), x + 0.2 * rng.random(n)),
        0.1 - math.log(0.2),
    ),
    "exponential noise": (
        lambda rng, n: rng.exponential(size=(2, n)).cumsum(axis=0),
        np.euler_gamma,
    ),
}


@pytest.mark.parametrize(("n", "draws", "limit"), [(10**4, 20, 0.03), (10**5, 5, 0.012)])
@pytest.mark.parametrize("name", ORDINARY)
def test_corrected_tree_error(rng, name, n, draws, limit):
    draw, truth = ORDINARY[name]
    assert (
        rmse(
            [ist.mutual_information(*draw(rng, n), estimator=ist.Tree()) for _ in range(draws)],
            truth,
        )
        <= limit
    )


@pytest.mark.parametrize("kind", [ist.Tree, ist.Gessaman])
@pytest.mark.parametrize("r", [0.3, 0.6, 0.9])
def test_correction_halves_the_error_on_vectors(rng, kind, r):
    pairs = [normal_pair(rng, 10**4, r, 2) for _ in range(10)]
    plain, corrected = (
        rmse(
            [ist.mutual_information(*pair, estimator=kind(corrected=on)) for pair in pairs],
            normal_information(r, 2),
        )
        for on in (False, True)
    )
    assert corrected <= plain / 2


@pytest.mark.parametrize(
    "estimator", [kind(corrected=on) for kind in (ist.Tree, ist.Gessaman) for on in (False, True)]
)
def test_error_falls_as_rows_grow(rng, estimator):
    errors = [
        rmse(
            [
                ist.mutual_information(*normal_pair(rng, n), estimator=estimator)
                for _ in range(draws)
            ],
            0.5108,
        )
        for n, draws in ((10**3, 30), (10**4, 20), (10**5, 8), (10**6, 2))
    ]
    assert errors == sorted(errors, reverse=True)


@pytest.mark.parametrize("estimator", [ist.Tree(), ist.Gessaman()])
def test_corrected_forms_handle_ties(rng, estimator):
    def value(x, y):
        return ist.mutual_information(x, y, estimator=estimator).value

    levels, mostly_ones = rng.integers(0, 4, 10**5), rng.random(10**5) < 0.7
    assert value(levels, levels) == pytest.approx(math.log(4), abs=0.002)
    assert value(mostly_ones, mostly_ones) == pytest.approx(stats.entropy([0.3, 0.7]), abs=0.005)
    assert value(*np.round(2 * np.array(normal_pair(rng, 10**5)))) == pytest.approx(
        0.476, abs=0.012
    )
    assert value(mostly_ones[:30_000], rng.random(30_000)) == pytest.approx(0, abs=0.006)
    for step in 1, 0.1, 0.01, 0.002:
        assert value(*np.round(np.array(normal_pair(rng, 10**5, 0)) / step)) == pytest.approx(
            0, abs=0.006
        )


def test_only_ranks_matter(rng):
    x, y = normal_pair(rng, 5000)
    order = np.argsort(x)
    expected = ist.mutual_information(x, y, estimator=ist.Tree()).value
    assert (
        ist.mutual_information(np.exp(3 * x[order]), 1e-12 * y[order], estimator=ist.Tree()).value
        == expected
    )


@pytest.mark.parametrize(("offset", "step"), [(0, 0.25), (1e15, 1), (0, 1e300), (0, 5e-324)])
def test_grid_counts_values_on_its_edges_as_its_cells_say(rng, offset, step):
    x, y = offset + step * rng.integers(-12, 13, (2, 999))
    cells = ist.partition(x, y, ist.Grid(12))
    assert np.array_equal(cells.counts, equation_12(np.c_[x, y], 1, cells.lower, cells.upper)[0])
