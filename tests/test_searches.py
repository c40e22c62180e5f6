"""Samples large enough for every index, at scales beyond single precision and short ranks."""

import brute_force
import infostream as ist
import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.special import digamma

SCALES = {
    "plain": lambda table, rng: table,
    "offset": lambda table, rng: table + 1e9,
    "huge": lambda table, rng: table * 1e55,
    "tiny": lambda table, rng: table * 1e-55,
    "uneven units": lambda table, rng: table * np.logspace(-12, 12, table.shape[1]),
    "tight clumps": lambda table, rng: rng.integers(3, size=(len(table), 1)) + 1e-10 * table,
    "a far clump": lambda table, rng: table * np.where(rng.random((len(table), 1)) < 0.2, 1e30, 1),
    "a fine clump": lambda table, rng: (
        table * np.where(rng.random((len(table), 1)) < 0.2, 1e-30, 1)
    ),
    "mostly zeros": lambda table, rng: table * np.where(rng.random(table.shape) < 0.15, 1, 1e-12),
    "near ties": lambda table, rng: np.round(table) + 1e-8 * rng.random(table.shape),
}


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(
    ("width", "k", "algorithm", "theiler"), [(4, 3, 1, 0), (7, 17, 2, 0), (6, 8, 1, 70)]
)
def test_ksg_matches_brute_force(rng, scale, width, k, algorithm, theiler):
    table = SCALES[scale](rng.standard_normal((589, width)).cumsum(axis=1), rng)
    x, y, options = table[:, :3], table[:, 3:], {"k": k, "algorithm": algorithm, "theiler": theiler}
    estimate = ist.mutual_information(x, y, estimator=ist.KSG(scale="none", **options))
    assert estimate.value == pytest.approx(brute_force.ksg([x, y], **options), abs=1e-9)


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(("width", "neighbors"), [(1, [1, 9]), (4, [1, 2]), (25, [3, 70])])
def test_graphs_match_brute_force(rng, scale, width, neighbors):
    sample, reference = np.split(SCALES[scale](rng.standard_normal((1100, width)), rng), [530])
    graph = ist.NeighborGraph(neighbors, corrected=False)
    with np.errstate(all="ignore"):
        expected = brute_force.entropy(sample, 1, neighbors)
    assert ist.entropy(sample, estimator=graph).value == pytest.approx(expected, abs=1e-9)
    if np.isfinite(expected) and (lengths := brute_force.edges(sample, neighbors, reference)).all():
        ratios = lengths / brute_force.edges(sample, neighbors)
        expected = width * np.log(ratios).mean() + np.log(len(reference) / (len(sample) - 1))
        assert ist.divergence(sample, reference, estimator=graph).value == pytest.approx(
            expected, abs=1e-9
        )


@pytest.mark.parametrize("rows", [65_534, 65_535, 70_000])
def test_counts_match_scipy_where_ranks_outgrow_sixteen_bits(rng, rows):
    # Whole numbers, so that half less than a radius is exactly the open ball.
    table = np.round(1e9 * rng.standard_normal((rows, 5)).cumsum(axis=1))
    found = ist.mutual_information(
        table[:, :3], table[:, 3:], estimator=ist.KSG(scale="none"), local=True
    ).local
    picked = np.r_[:300, table.argmin(axis=0), table.argmax(axis=0)]
    radii = KDTree(table).query(table[picked], [5], p=np.inf)[0][:, 0] - 0.5
    counts = [
        KDTree(side).query_ball_point(side[picked], radii, np.inf, return_length=True)
        for side in np.hsplit(table, [3])
    ]
    assert found[picked] == pytest.approx(
        digamma(4) + digamma(rows) - digamma(counts).sum(axis=0), abs=1e-9
    )
