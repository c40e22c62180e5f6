import io
import math

import infostream as ist
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter
from signals import autoregression, held, normal_information, normal_pair

SERIES = {
    "white": lambda rng, n: rng.standard_normal(n),
    "AR 0.8": lambda rng, n: autoregression(rng, n, 0.8),
    "AR 0.99": lambda rng, n: autoregression(rng, n, 0.99),
    "resonant": lambda rng, n: lfilter([1], [1, -1.9, 0.98], rng.standard_normal(n + 200))[200:],
    "random walk": lambda rng, n: rng.standard_normal(n).cumsum(),
    "trend": lambda rng, n: np.linspace(0, 10, n) + rng.standard_normal(n),
    "rounded": lambda rng, n: np.round(2 * autoregression(rng, n, 0.95)),
    "held": lambda rng, n: held(autoregression(rng, n, 0.9), 5),
    "held on irregular ticks": lambda rng, n: rng.standard_normal(n)[
        (np.random.default_rng(0).random(n) < 0.2).cumsum()
    ],
    "states": lambda rng, n: (rng.random(n) < 0.05).cumsum() % 3,
}


def rejection_rate(test, trials):
    return np.mean([test(seed).pvalue <= 0.05 for seed in range(trials)])


@pytest.mark.parametrize("kind", SERIES)
@pytest.mark.parametrize("test", [ist.independence_test, ist.transfer_entropy_test])
def test_independent_series_are_seldom_rejected(rng, test, kind):
    draw = SERIES[kind]
    assert (
        rejection_rate(
            lambda seed: test(draw(rng, 400), draw(rng, 400), resamples=19, seed=seed), 300
        )
        <= 0.085
    )


@pytest.mark.parametrize("phi", [0, 0.95])
@pytest.mark.parametrize("effect", [lambda z: z, np.square, lambda z: np.sin(2 * z)])
def test_a_common_cause_is_seldom_rejected_given_that_cause(rng, effect, phi):
    def test(seed):
        z = autoregression(rng, 400, phi)
        x, y = (effect(z) + 0.5 * autoregression(rng, 400, phi) for _ in range(2))
        return ist.independence_test(x, y, given=z, resamples=19, seed=seed)

    assert rejection_rate(test, 200) <= 0.095


def test_power(rng):
    def pair(link, noise, phi=0.8, delay=0):
        x = autoregression(rng, 600, phi)
        return x, np.roll(link(x), delay) + noise * rng.standard_normal(600)

    assert rejection_rate(lambda _: ist.independence_test(*pair(np.square, 0.7)), 40) >= 0.85
    assert (
        rejection_rate(lambda _: ist.independence_test(*pair(lambda x: 0.2 * x, 1, 0)), 40) >= 0.85
    )
    assert (
        rejection_rate(
            lambda _: ist.independence_test(*pair(np.square, 0.7), given=rng.random(600)), 20
        )
        >= 0.85
    )
    assert (
        rejection_rate(lambda _: ist.transfer_entropy_test(*pair(np.square, 0.7, 0.5, 1)), 20)
        >= 0.85
    )


def test_dependent_labels_states_and_held_readings_are_found(rng):
    states, (x, y) = SERIES["states"](rng, 1000), normal_pair(rng, 1000)
    for pair in (states, states), (np.where(x > 0, "high", "low"), y), (held(x, 5), held(y, 5)):
        assert ist.independence_test(*pair).pvalue < 0.006


@pytest.mark.parametrize("estimator", [None, ist.KSG(), ist.Tree()])
def test_a_result_holds_the_estimate_and_is_repeatable(rng, estimator):
    x, y = normal_pair(rng, 500, 0.1)
    result = ist.independence_test(x, y, estimator=estimator, resamples=99)
    assert result.estimate == ist.mutual_information(x, y, estimator=estimator)
    assert result == ist.independence_test(x, y, estimator=estimator, resamples=99)


def test_few_rows_allow_few_shifts(rng):
    x = rng.random(30)
    result = ist.independence_test(x, x)
    assert result.pvalue == 1 / (result.resamples + 1) > 1 / 31


@pytest.mark.parametrize("resamples", [0, -1, 10**9])
def test_absurd_resamples(rng, resamples):
    with pytest.raises(ist.InputError, match="resamples"):
        ist.independence_test(*normal_pair(rng, 100), resamples=resamples)


def test_false_discoveries_are_controlled(rng):
    table = {f"noise {i}": autoregression(rng, 500, 0.9) for i in range(6)} | {
        "empty": np.full(500, np.nan)
    }
    table["echo"] = table["noise 0"] + 0.3 * rng.standard_normal(500)
    result = ist.pairwise_test(table)
    assert result.discoveries() == [("noise 0", "echo")]
    tested = np.triu(~np.isnan(result.pvalues))
    assert tested.sum() == 21
    assert result.qvalues[tested] == pytest.approx(
        stats.false_discovery_control(result.pvalues[tested])
    )


def slow_pair(rng, n, r, phi):
    x = autoregression(rng, n, phi)
    return x, r * x + math.sqrt(1 - r**2) * autoregression(rng, n, phi)


@pytest.mark.parametrize("phi", [0, 0.9])
@pytest.mark.parametrize("r", [0, 0.5, 0.95])
def test_intervals_cover_the_mutual_information(rng, r, phi):
    intervals = np.array(
        [
            ist.mutual_information(*slow_pair(rng, 2000, r, phi), interval=0.95).interval
            for _ in range(150)
        ]
    )
    assert (
        np.mean(
            (intervals[:, 0] <= normal_information(r)) & (normal_information(r) <= intervals[:, 1])
        )
        >= 0.9
    )
    assert np.median(np.diff(intervals)) < (0.5 if phi else 0.15)


@pytest.mark.parametrize("phi", [0, 0.9])
def test_intervals_cover_the_other_measures(rng, phi):
    def covers(estimate, truth):
        return estimate.interval[0] <= truth <= estimate.interval[1]

    hits = []
    for _ in range(100):
        x, y = slow_pair(rng, 2000, 0, phi)
        hits.append([
            covers(ist.entropy(x, interval=0.95), 0.5 * math.log(2 * math.pi * math.e)),
            covers(ist.divergence(x + 0.5, y, interval=0.95), 0.125),
            covers(ist.mutual_information(x, x**2 + 0.7 * y, interval=0.95), 0.61),
        ])  # fmt: skip
    assert np.all(np.mean(hits, axis=0) >= 0.88)


@pytest.mark.parametrize("step", [1e-9, 1])
@pytest.mark.parametrize("phi", [0, 0.95])
def test_local_values_average_to_the_value(rng, step, phi):
    x, y = np.round(np.array(slow_pair(rng, 1000, 0.8, phi)) / step) * step
    x[5] = np.nan
    named = [ist.KSG(), ist.Tree(), ist.Grid(), ist.Kernel(), ist.NeighborGraph()]
    estimates = [
        *(
            ist.mutual_information(x, y, estimator=estimator, local=True)
            for estimator in [None, *named]
        ),
        *(
            ist.divergence(x, y, estimator=estimator, local=True)
            for estimator in (None, ist.Tree())
        ),
        ist.entropy(x, local=True),
        ist.transfer_entropy(x, y, local=True),
    ]
    for estimate in estimates:
        assert estimate.local.shape == (estimate.n,)
        assert estimate.local.mean() == pytest.approx(estimate.value, abs=1e-9)


@pytest.mark.parametrize("estimator", [None, ist.KSG(k=8), ist.Tree(), ist.NeighborGraph((8,))])
def test_local_values_follow_the_log_density_ratio(rng, estimator):
    x, y = normal_pair(rng, 5000)
    truth = stats.norm.logpdf(y, 0.8 * x, 0.6) - stats.norm.logpdf(y)
    assert (
        np.corrcoef(ist.mutual_information(x, y, estimator=estimator, local=True).local, truth)[
            0, 1
        ]
        > 0.7
    )
    assert np.corrcoef(ist.entropy(x, local=True).local, x**2)[0, 1] > 0.7


def test_details_that_make_no_sense(rng):
    x, y = normal_pair(rng, 100)
    with pytest.raises(ist.InputError, match="only for Shannon"):
        ist.entropy(x, alpha=0.5, local=True)
    with pytest.raises(ist.InputError, match="between 0 and 1"):
        ist.mutual_information(x, y, interval=95)
    with pytest.raises(ist.InputError, match="recompute=True"):
        ist.MutualInformation().estimate(interval=0.95)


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


def test_far_apart_stretches_of_one_real_channel_are_independent(public_data):
    readings = pd.read_csv(public_data / "skab/anomaly-free.csv", sep=";", index_col=0)
    plant = pd.DataFrame(np.loadtxt(public_data / "tep/d00_te.dat.gz"))
    pairs = [
        (readings[name][i:][:1000], readings[name][i + 5000 :][:1000])
        for name in readings
        for i in range(0, 3001, 1000)
    ]
    pairs += [(plant[name][:400], plant[name][560:]) for name in plant]
    assert (
        np.mean(
            [ist.independence_test(x.to_numpy(), y.to_numpy()).pvalue <= 0.05 for x, y in pairs]
        )
        <= 0.1
    )


def test_a_long_run_shows_progress_only_if_asked(rng, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr("infostream._progress._PATIENCE_SECONDS", 0)
    for wanted in True, False:
        monkeypatch.setattr("sys.stderr", terminal := Terminal())
        ist.independence_test(*normal_pair(rng, 10_000), resamples=999, progress=wanted)
        assert ("/1000" in terminal.getvalue()) == wanted
