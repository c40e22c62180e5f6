import math

import brute_force
import infostream as ist
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial import cKDTree
from scipy.special import gammaln
from signals import rmse

PLAIN = ist.NeighborGraph(corrected=False)

neighbor_sets = st.sets(st.integers(1, 12), min_size=1, max_size=4).map(sorted)
orders = st.sampled_from([0.3, 0.8, 1.0, 1.3])


@st.composite
def points(draw, least_columns=1):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    return rng.standard_t(4, (draw(st.integers(30, 300)), draw(st.integers(least_columns, 25))))


@given(points(), orders, neighbor_sets)
def test_entropy_matches_brute_force(x, alpha, neighbors):
    estimate = ist.entropy(x, alpha=alpha, estimator=ist.NeighborGraph(neighbors, corrected=False))
    assert estimate.value == pytest.approx(brute_force.entropy(x, alpha, neighbors), abs=1e-9)


@given(points(), st.floats(0.05, 1), neighbor_sets, st.sampled_from([0.01, 1]))
def test_graph_sum_matches_brute_force_with_ties(x, share, neighbors, step):
    x, p = np.round(x / step), share * x.shape[1]
    assert ist.graph_sum(x, p, neighbors).value == pytest.approx(
        (brute_force.edges(x, neighbors) ** p).sum(), rel=1e-9
    )


@given(points(2), orders, neighbor_sets)
def test_information_is_minus_the_entropy_of_the_copula(x, alpha, neighbors):
    x[:, 0] = np.round(x[:, 0])
    copula = stats.rankdata(x, "max", axis=0) / len(x)
    assert np.array_equal(ist.empirical_copula(x), copula)
    estimate = ist.total_correlation(
        x, alpha=alpha, estimator=ist.NeighborGraph(neighbors, corrected=False)
    )
    assert estimate.value == pytest.approx(-brute_force.entropy(copula, alpha, neighbors), abs=1e-9)


@given(points(), orders, neighbor_sets)
def test_divergence_matches_brute_force(x, alpha, neighbors):
    sample, reference = x[:14] + 0.5, x[14:]
    estimate = ist.divergence(
        sample, reference, alpha=alpha, estimator=ist.NeighborGraph(neighbors, corrected=False)
    )
    assert estimate.value == pytest.approx(
        brute_force.divergence(sample, reference, alpha, neighbors), abs=1e-9
    )


@pytest.mark.parametrize(
    ("d", "p", "neighbors"), [(1, 0.5, [1]), (2, 1, [1, 2, 3]), (3, 0.6, [4]), (6, 2, [2, 5])]
)
def test_gamma_matches_a_simulation_on_a_torus(rng, d, p, neighbors):
    x = rng.random((30_000, d))
    total = (cKDTree(x, boxsize=1).query(x, [k + 1 for k in neighbors])[0] ** p).sum()
    assert ist.graph_sum(x[:50], p, neighbors).gamma == pytest.approx(
        total / len(x) ** (1 - p / d), rel=0.01
    )


def test_plain_errors_fall_as_rows_grow_on_bounded_densities(rng):
    sizes = 100, 3000, 100_000
    # The density 2x has a Rényi entropy of log(2^alpha / (alpha + 1)) / (1 - alpha).
    truth = 3 * math.log(2**0.7 / 1.7) / 0.3
    entropies = [
        rmse(
            [ist.entropy(rng.random((n, 3)) ** 0.5, alpha=0.7, estimator=PLAIN) for _ in range(5)],
            truth,
        )
        for n in sizes
    ]
    informations = [
        rmse(
            [
                ist.total_correlation(rng.random((n, 3)), alpha=0.7, estimator=PLAIN)
                for _ in range(5)
            ],
            0,
        )
        for n in sizes
    ]
    for errors in entropies, informations:
        assert errors[2] < errors[1] / 2 < errors[0] / 4


def equicorrelated(d, r):
    return np.full((d, d), r) + (1 - r) * np.eye(d)


@pytest.mark.parametrize("alpha", [0.6, 0.8, 0.95])
@pytest.mark.parametrize("d", [2, 3, 5, 10])
@pytest.mark.parametrize("r", [0, 0.5, 0.9])
def test_default_renyi_measures_on_normals(rng, alpha, d, r):
    c = equicorrelated(d, r)
    log_det = np.linalg.slogdet(c)[1]
    entropy = d / 2 * (math.log(2 * math.pi) + math.log(alpha) / (alpha - 1)) + log_det / 2
    blend = np.linalg.slogdet(alpha * np.linalg.inv(c) + (1 - alpha) * np.eye(d))[1]
    information = (-alpha * log_det - blend) / (2 * (alpha - 1))
    samples = list(enumerate(rng.multivariate_normal(np.zeros(d), c, (3, 4000))))
    assert (
        rmse([ist.entropy(x, alpha=alpha, seed=i) for i, x in samples], entropy) <= 0.03 + 0.01 * d
    )
    assert (
        rmse([ist.total_correlation(x, alpha=alpha, seed=i) for i, x in samples], information)
        <= 0.03 + 0.01 * d
    )


def student_entropy(d, dof, alpha):
    def log_integral(power):
        return d / 2 * math.log(dof * math.pi) + gammaln(power - d / 2) - gammaln(power)

    return (log_integral(alpha * (dof + d) / 2) - alpha * log_integral((dof + d) / 2)) / (1 - alpha)


def normal_entropy(d, alpha):
    return d / 2 * (math.log(2 * math.pi) + math.log(alpha) / (alpha - 1))


def student(rng, d, dof=8):
    return rng.standard_normal((4000, d)) / np.sqrt(rng.chisquare(dof, (4000, 1)) / dof)


NOT_NORMAL = {
    "box": (lambda rng, d: rng.random((4000, d)), lambda d, alpha: 0),
    "Student": (student, lambda d, alpha: student_entropy(d, 8, alpha)),
    "exponential": (
        lambda rng, d: rng.exponential(size=(4000, d)),
        lambda d, alpha: d * math.log(alpha) / (alpha - 1),
    ),
    "mixture": (
        lambda rng, d: rng.standard_normal((4000, d)) + 12 * rng.integers(0, 2, (4000, 1)),
        lambda d, alpha: normal_entropy(d, alpha) + math.log(2),
    ),
}


@pytest.mark.parametrize("alpha", [0.7, 0.95])
@pytest.mark.parametrize("d", [2, 5, 10])
@pytest.mark.parametrize("name", NOT_NORMAL)
def test_the_correction_does_no_material_harm_to_entropy(rng, name, d, alpha):
    draw, truth = NOT_NORMAL[name]
    samples = [draw(rng, d) for _ in range(3)]
    default, plain = (
        rmse([ist.entropy(x, alpha=alpha, estimator=e) for x in samples], truth(d, alpha))
        for e in (None, PLAIN)
    )
    assert default <= 1.25 * plain + 0.02 + 0.005 * d


@pytest.mark.parametrize("alpha", [0.7, 0.95])
@pytest.mark.parametrize("d", [2, 5, 10])
@pytest.mark.parametrize("inner", [np.random.Generator.random, np.random.Generator.standard_normal])
def test_the_correction_does_no_material_harm_to_information(rng, inner, d, alpha):
    # Two far blocks of equal mass: the copula's density is 2^(d - 1) on each, at every order.
    samples = [inner(rng, (4000, d)) + 20 * rng.integers(0, 2, (4000, 1)) for _ in range(3)]
    default, plain = (
        rmse(
            [ist.total_correlation(x, alpha=alpha, estimator=e) for x in samples],
            (d - 1) * math.log(2),
        )
        for e in (None, PLAIN)
    )
    assert default <= 1.25 * plain + 0.02 + 0.005 * d


@pytest.mark.parametrize("estimator", [None, ist.NeighborGraph(), ist.Tree(), ist.Gessaman()])
@pytest.mark.parametrize("d", [1, 2])
def test_divergence_of_shifted_normals(rng, estimator, d):
    sample, reference = rng.standard_normal((20_000, d)) + 0.5, rng.standard_normal((30_000, d))
    assert ist.divergence(sample, reference, estimator=estimator).value == pytest.approx(
        d / 8, abs=0.03
    )


@pytest.mark.parametrize(
    ("d", "shift", "scale"), [(1, 0, 2), (1, 2, 1), (5, 0.5, 1), (10, 0, 1), (3, 0.3, 0.6)]
)
def test_default_divergence_where_neighbors_fall_short(rng, d, shift, scale):
    truth = d * ((scale**2 + shift**2 - 1) / 2 - math.log(scale))
    values = [
        ist.divergence(
            scale * rng.standard_normal((3000, d)) + shift, rng.standard_normal((4000, d))
        )
        for _ in range(5)
    ]
    assert rmse(values, truth) <= 0.04 + 0.06 * truth


def test_default_divergence_far_from_normals(rng):
    assert ist.divergence(rng.random((4000, 2)), 2 * rng.random((4000, 2))).value == pytest.approx(
        math.log(4), abs=0.1
    )
    sample, reference = (
        rng.standard_normal(4000) + 8 * (rng.random(4000) < share) for share in (0.5, 0.05)
    )
    assert ist.divergence(sample, reference).value == pytest.approx(
        stats.entropy([1, 1], [1, 19]), abs=0.1
    )


@pytest.mark.parametrize("alpha", [0.5, 0.9, 1.3])
def test_renyi_divergence_of_shifted_normals(rng, alpha):
    sample, reference = rng.standard_normal((20_000, 2)) + 0.5, rng.standard_normal((30_000, 2))
    assert ist.divergence(sample, reference, alpha=alpha).value == pytest.approx(
        alpha / 4, abs=0.04
    )


def test_plain_partition_divergence_is_the_plug_in_value_on_the_cells_of_the_reference(rng):
    sample, reference = rng.standard_normal(500) + 0.5, rng.standard_normal(800)
    shares = np.bincount(np.searchsorted(np.sort(reference)[99:-1:100], sample)) / 500
    estimate = ist.divergence(sample, reference, estimator=ist.Tree(min_cell=100, corrected=False))
    assert estimate.value == pytest.approx(stats.entropy(shares, np.ones(8)), abs=1e-12)


@pytest.mark.parametrize(
    "estimator", [None, ist.KSG(), ist.Tree(), ist.Gessaman(), ist.NeighborGraph()]
)
def test_total_correlation_of_normals(rng, estimator):
    c = equicorrelated(3, 0.6)
    estimate = ist.total_correlation(
        rng.multivariate_normal(np.zeros(3), c, 30_000), estimator=estimator
    )
    assert estimate.value == pytest.approx(-np.linalg.slogdet(c)[1] / 2, abs=0.03)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
@pytest.mark.parametrize("estimator", [None, PLAIN])
def test_extreme_units_only_shift_the_entropy(rng, scale, estimator):
    x = rng.standard_normal((500, 3))
    expected = ist.entropy(x, alpha=0.5, estimator=estimator).value + 3 * math.log(scale)
    assert ist.entropy(x * scale, alpha=0.5, estimator=estimator).value == pytest.approx(
        expected, abs=1e-6
    )


def test_duplicates_make_the_plain_entropy_minus_infinity_with_a_flag(rng):
    estimate = ist.entropy(rng.integers(0, 2, (300_000, 3)), estimator=PLAIN)
    assert (estimate.value, estimate.flags) == (-math.inf, {"ties"})


@pytest.mark.parametrize(
    ("message", "call"),
    [
        (
            "above 0 and below 1.5",
            lambda x: ist.entropy(x, alpha=1.5, estimator=ist.NeighborGraph()),
        ),
        ("above 0 and at most 16", lambda x: ist.entropy(x, alpha=0)),
        ("above 0 and at most 16", lambda x: ist.total_correlation(x, alpha=math.nan)),
        ("from 1 to 256", lambda x: ist.NeighborGraph(neighbors=(0, 1))),
        ("from 1 to 256", lambda x: ist.NeighborGraph(neighbors=())),
        ("from 1 to 256", lambda x: ist.NeighborGraph(neighbors=range(1, 10**12))),
        ("only 1 is possible with vectors", lambda x: ist.mutual_information(x, x, alpha=0.5)),
        ("use NeighborGraph", lambda x: ist.total_correlation(x, alpha=0.5, estimator=ist.KSG())),
        ("from 0 to the number of columns, 3", lambda x: ist.graph_sum(x, 4)),
        ("sample has 2 columns, but .* 3", lambda x: ist.divergence(x[:, :2], x)),
        ("reference has 2 usable rows", lambda x: ist.divergence(x, x[:2])),
        ("data is 1-D", lambda x: ist.total_correlation(x[:, 0])),
    ],
)
def test_out_of_range(rng, message, call):
    with pytest.raises(ist.InputError, match=message):
        call(rng.random((50, 3)))
