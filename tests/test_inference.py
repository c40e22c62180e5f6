"""Tests of independence: their level, their power and their options."""

import io

import infostream as ist
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter
from signals import autoregression, held, normal_pair
from sklearn.datasets import load_iris, load_wine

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
    assert rejection_rate(lambda _: test(draw(rng, 400), draw(rng, 400)), 600) <= 0.085


@pytest.mark.parametrize("phi", [0, 0.95])
@pytest.mark.parametrize("effect", [lambda z: z, np.square, lambda z: np.sin(2 * z)])
def test_a_common_cause_is_seldom_rejected_given_that_cause(rng, effect, phi):
    def test(_):
        z = autoregression(rng, 400, phi)
        x, y = (effect(z) + 0.5 * autoregression(rng, 400, phi) for _ in range(2))
        return ist.independence_test(x, y, given=z)

    assert rejection_rate(test, 200) <= 0.095


def test_series_that_share_only_a_cycle_are_seldom_rejected(rng):
    """The level is about 8%: cycles that are nearly in phase look like a table of related rows."""

    def daily():
        return np.sin(np.arange(400) * np.pi / 12 + 7 * rng.random()) + rng.random(400)

    assert rejection_rate(lambda _: ist.independence_test(daily(), daily()), 300) <= 0.11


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


def test_only_a_named_estimator_resamples(rng):
    x = rng.random(200)
    default, named = (ist.independence_test(x, x, estimator=e) for e in (None, ist.KSG()))
    assert (named.pvalue, named.resamples) == (1 / 200, 199)
    assert (default.pvalue < 1e-20, default.resamples) == (True, 0)


def test_a_weak_linear_relation_has_about_the_p_value_of_its_correlation(rng):
    x, y = normal_pair(rng, 20_000, 0.025)
    ratio = ist.independence_test(x, y).pvalue / stats.pearsonr(x, y).pvalue
    assert 1 <= ratio <= 2


@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_every_feature_of_a_table_sorted_by_class_is_found(load):
    features, classes = load(return_X_y=True)
    assert max(ist.independence_test(x, classes).pvalue for x in features.T) < 0.01


FAINT = {
    "heavy tails": lambda rng: np.exp(3 * np.array(normal_pair(rng, 500, 0.2))),
    "a fine curve": lambda rng: (x := rng.random(500), np.sin(60 * x) + 1.5 * rng.normal(size=500)),
    "one column of five": lambda rng: (x := rng.normal(size=(500, 5)), x[:, 3] ** 2 > 0.5),
    "spikes": lambda rng: (x := rng.random(2000) < 0.1, rng.random(2000) < 0.04 + 0.12 * x),
    "a glitch": lambda rng: np.c_[normal_pair(rng, 500, 0.25), [1e300, 0]],
}


@pytest.mark.parametrize("kind", FAINT)
def test_power_beyond_correlation(rng, kind):
    assert rejection_rate(lambda _: ist.independence_test(*FAINT[kind](rng)), 40) >= 0.85


@pytest.mark.parametrize("estimator", [None, ist.KSG()])
@pytest.mark.parametrize("as_given", [lambda codes: codes, lambda codes: np.char.mod("s%d", codes)])
def test_many_sites_with_their_own_mean_and_spread_explain_both_sides(rng, as_given, estimator):
    def test(_):
        site = rng.integers(25, size=400)
        mean, spread = rng.normal(size=25)[site], rng.lognormal(size=25)[site]
        x, y = mean + spread * rng.standard_normal((2, 400))
        return ist.independence_test(x, y, given=as_given(site), estimator=estimator, resamples=19)

    assert rejection_rate(test, 100) <= 0.11


@pytest.mark.parametrize("estimator", [None, ist.KSG()])
@pytest.mark.parametrize("test", [ist.independence_test, ist.transfer_entropy_test])
def test_walks_that_restart_together_are_independent_within_their_trials(rng, test, estimator):
    def pair(link):
        a, b = rng.standard_normal((2, 20, 25))
        b += link * (a if test is ist.independence_test else np.roll(a.cumsum(1), 1, axis=1))
        return a.cumsum(1).ravel(), b.cumsum(1).ravel()

    options = {"groups": np.repeat(np.arange(20), 25), "estimator": estimator, "resamples": 19}
    assert rejection_rate(lambda _: test(*pair(0), **options), 100) <= 0.11
    assert rejection_rate(lambda _: test(*pair(1), **options), 10) >= 0.9


def test_scattered_copies_of_rows_do_not_count_twice(rng):
    def test(_):
        return ist.independence_test(*rng.standard_normal((2, 150))[:, rng.integers(150, size=600)])

    assert rejection_rate(test, 200) <= 0.09


def test_rows_says_whether_a_shared_trend_counts(rng):
    x, y = np.linspace(0, 5, 500) + rng.standard_normal((2, 500))
    assert ist.independence_test(x, y, rows="independent").pvalue < 1e-10
    assert ist.independence_test(x, y, rows="series").pvalue > 0.01


def test_a_side_that_the_conditions_settle_is_independent(rng):
    x, y = normal_pair(rng, 300)
    assert ist.independence_test(x, y, given=3 * x + 1).pvalue == 1
    assert ist.independence_test(x, y, given=np.char.mod("row %d", np.arange(300))).pvalue == 1


@pytest.mark.parametrize("lag", [1, 3, 6])
def test_an_automatic_history_reaches_the_lag_that_matters(rng, lag):
    target = lfilter([1], [1, *[0] * (lag - 1), -0.7], rng.standard_normal(3000))
    echo = np.roll(target, lag - 1) + 0.5 * rng.standard_normal(3000)

    estimate = ist.transfer_entropy(echo, target, history="auto")
    assert estimate.history == lag
    assert estimate.value < 0.02
    assert estimate.value == ist.transfer_entropy(echo, target, history=lag).value
    assert repr(estimate).endswith(f"history={lag})")

    test = ist.transfer_entropy_test(echo, target, history="auto")
    assert (test.history, test.estimate) == (lag, estimate)
    assert test.pvalue > 0.01


def test_a_history_is_a_number_or_auto(rng):
    with pytest.raises(ist.InputError, match="history is 'best'"):
        ist.transfer_entropy(*normal_pair(rng, 100), history="best")
    with pytest.raises(TypeError, match="history must be an integer"):
        ist.TransferEntropy(history="auto")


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

    monkeypatch.setattr("infostream._functions.progress._PATIENCE_SECONDS", 0)
    for wanted in True, False:
        monkeypatch.setattr("sys.stderr", terminal := Terminal())
        ist.independence_test(
            *normal_pair(rng, 1000), estimator=ist.KSG(), resamples=999, progress=wanted
        )
        assert ("/1000" in terminal.getvalue()) == wanted


def test_a_regression_on_the_conditions_does_not_chase_outliers(rng):
    def pvalue():
        z, a, b = rng.standard_normal((3, 600))
        return ist.independence_test(np.exp(z + a), np.exp(z + b), given=z).pvalue

    assert np.mean([pvalue() < 0.05 for _ in range(200)]) < 0.11
