"""Without lags, each group's rows are gathered before their order is judged."""

import infostream as ist
import numpy as np
import pandas as pd
import pytest
from signals import autoregression

DEVICES, ROWS = 40, 150
REFERENCE = np.random.default_rng(1).standard_normal((2000, 2))
MEASURES = {
    "information": lambda t, **options: ist.mutual_information(t.x, t.y, **options),
    "total correlation": lambda t, **options: ist.total_correlation(t[["x", "y"]], **options),
    "entropy": lambda t, **options: ist.entropy(t[["x", "y"]], **options),
    "divergence": lambda t, **options: ist.divergence(t[["x", "y"]], REFERENCE, **options),
}


@pytest.fixture
def fleet(rng):
    """Each device's two independent slow sensors, with a few readings lost, sorted by device."""
    x, y = (
        np.concatenate([autoregression(rng, ROWS, 0.9999) for _ in range(DEVICES)]) for _ in "xy"
    )
    x[rng.random(len(x)) < 0.01] = np.nan
    devices = np.repeat([f"pump {number}" for number in range(DEVICES)], ROWS)
    return pd.DataFrame({"x": x, "y": y, "device": devices, "step": np.arange(len(x)) % ROWS})


def in_turn(fleet):
    return fleet.sort_values("step", kind="stable")


@pytest.mark.parametrize("measure", MEASURES)
def test_devices_in_turn_give_the_estimate_of_the_sorted_table(fleet, measure):
    mixed = in_turn(fleet)
    expected = MEASURES[measure](fleet, local=True)
    found = MEASURES[measure](mixed, groups=mixed.device, local=True)
    assert found == expected == MEASURES[measure](fleet, groups=fleet.device)
    assert found != MEASURES[measure](mixed)

    assert found.local_rows.tolist() == np.flatnonzero(mixed.x.notna()).tolist()
    pd.testing.assert_frame_equal(found.to_frame().sort_index(), expected.to_frame())


@pytest.mark.parametrize("given", [None, "step"])
def test_so_does_every_pair(fleet, given):
    def pairs(table, **options):
        return ist.pairwise(table[["x", "y"]], given=given and table[given], **options).pairs

    mixed = in_turn(fleet)
    assert pairs(mixed, groups=mixed.device) == pairs(fleet)


def test_groups_may_come_at_uneven_rates(fleet, rng):
    delay = rng.exponential(1, len(fleet)) * (1 + np.arange(len(fleet)) // ROWS % 5)
    mixed = fleet.assign(time=pd.Series(delay).groupby(fleet.device).cumsum()).sort_values("time")
    found = ist.mutual_information(mixed.x, mixed.y, groups=mixed.device)
    gathered = pd.concat(rows for _, rows in mixed.groupby("device", sort=False))
    assert found == ist.mutual_information(gathered.x, gathered.y)
    assert ist.mutual_information(mixed.x, mixed.y).value > found.value + 0.5


def test_an_error_names_the_row_as_it_was_given():
    x = np.arange(100.0)
    x[7] = np.inf
    with pytest.raises(ist.InputError, match="inf at row 7"):
        ist.entropy(x, groups=np.arange(100) % 3)
    with pytest.raises(ist.InputError, match="100 rows and 99 labels"):
        ist.entropy(x, groups=np.arange(99) % 3)
