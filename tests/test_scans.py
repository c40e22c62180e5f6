"""Every pair of columns, and one pair at many lags."""

import infostream as ist
import numpy as np
import pandas as pd
import pytest
from signals import autoregression, normal_pair


@pytest.mark.parametrize("estimator", [None, ist.KSG(), ist.KSG(scale="none"), ist.Tree()])
def test_pairwise_equals_each_pair_alone_whatever_the_other_channels_hold(rng, estimator):
    x, y = normal_pair(rng, 800)
    gappy = np.where(rng.random(800) < 0.3, np.nan, x + y)
    table = pd.DataFrame(
        {"x": x, "empty": np.nan, "y": y, "gappy": gappy, "state": np.where(x > 0, "on", "off")}
    )
    matrix = ist.pairwise(table, estimator=estimator)
    assert matrix.names == tuple(table)
    for a, b in ("x", "y"), ("y", "gappy"), ("x", "state"):
        assert (
            matrix[a, b]
            == matrix[b, a]
            == ist.mutual_information(table[a], table[b], estimator=estimator)
        )
    assert (matrix.values[0, 2], matrix.n[2, 3]) == (
        matrix["x", "y"].value,
        np.isfinite(gappy).sum(),
    )
    assert np.isnan(matrix.values[1]).all()
    assert matrix.flags[0, 1] == {"not_ready"}


@pytest.mark.parametrize("estimator", [None, ist.KSG()])
def test_lag_scan_equals_each_lag_alone(rng, estimator):
    x, y = normal_pair(rng, 600)
    x[100] = np.nan
    scan = ist.lag_scan(x, y, [3, 0, -2], estimator=estimator)
    assert scan.best == 0
    for lag, estimate in zip(scan.lags, scan.estimates, strict=True):
        assert estimate == ist.mutual_information(
            x[3 - lag : 598 - lag], y[3:598], estimator=estimator
        )
    with pytest.raises(ist.InputError, match="lags leave 0 of the 600"):
        ist.lag_scan(x, y, [10**30])


@pytest.mark.parametrize("estimator", [None, ist.KSG()])
def test_conditional_pairs_equal_each_pair_alone(rng, estimator):
    z, a, b, c = rng.standard_normal((4, 600))
    table = pd.DataFrame({"a": z + a, "b": z + b, "c": np.where(c > 1, np.nan, a + c)})
    given = pd.DataFrame({"z": z, "site": rng.choice(["north", "south"], 600)})
    given.loc[7, "z"] = np.nan

    options = {"given": given, "estimator": estimator}
    for (x, y), estimate in ist.pairwise(table, **options).pairs.items():
        assert estimate == ist.mutual_information(table[x], table[y], **options)
    tests = ist.pairwise_test(table, given=given)
    assert tests.discoveries(0.01) == [("a", "c")]
    assert tests.pvalues[0, 1] == ist.independence_test(table.a, table.b, given=given).pvalue


def test_bad_conditions_are_refused(rng):
    table = rng.random((100, 3))
    with pytest.raises(ist.InputError, match="data has 100 rows and given has 99"):
        ist.pairwise(table, given=table[1:, 0])
    with pytest.raises(ist.InputError, match="Tree does not estimate conditional"):
        ist.pairwise(table, given=table[:, 0], estimator=ist.Tree())
    with pytest.raises(ist.InputError, match="100 rows and 3 labels"):
        ist.pairwise(table, groups=[1, 2, 3])


@pytest.mark.parametrize("rows", ["series", "independent"])
def test_scans_pass_on_what_the_order_means(rng, rows):
    x, y = (autoregression(rng, 2000, 0.98) for _ in "xy")
    alone = ist.mutual_information(x, y, rows=rows)
    assert (alone.estimator.stride > 1) == (rows == "series")
    assert ist.pairwise(np.c_[x, y], rows=rows)[0, 1] == alone
    assert ist.lag_scan(x, y, [0], rows=rows).estimates == (alone,)


def test_no_lag_of_a_scan_crosses_a_change_of_group(rng):
    x, y = rng.standard_normal((2, 50, 12))
    trials = np.repeat(np.arange(50), 12)
    options = {"estimator": ist.KSG()}
    scan = ist.lag_scan(x.ravel(), y.ravel(), [2, -1], groups=trials, **options)
    assert scan.estimates == (
        ist.mutual_information(x[:, :-3].ravel(), y[:, 2:-1].ravel(), **options),
        ist.mutual_information(x[:, 3:].ravel(), y[:, 2:-1].ravel(), **options),
    )
    with pytest.raises(ist.InputError, match="0 of the 600 rows within their groups"):
        ist.lag_scan(x.ravel(), y.ravel(), [12], groups=trials)
