import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.fft import dct
from sklearn.dummy import DummyRegressor
from sklearn.metrics import mean_absolute_error

import careo
from careo.inference.evidence import evidence

GUESSES = {name: DummyRegressor(strategy="constant", constant=value) for name, value in (("low", 0), ("high", 1))}


def in_time(y, models=GUESSES, **options):
    return careo.compare(models, np.sin(y)[:, None], y, time=np.arange(len(y)), n_jobs=1, findings=False, **options)


def test_the_variance_is_that_of_the_slowest_cosines():
    y = np.random.default_rng(0).standard_normal(400)
    run = in_time(y)._run
    found, waves = evidence(run, run.metric()), int(0.4 * 200 ** (2 / 3))
    expected = np.mean(dct(y[200:] ** 2, norm="ortho")[1 : waves + 1] ** 2) / 200
    assert found.names[0] == "low" and found.spread.unit_freedom == waves
    assert found.spread.by_units[0, 0] == pytest.approx(expected)


def test_independent_rows_in_time_order_lose_little():
    y = np.random.default_rng(1).standard_normal(2000)
    own = careo.Metric("own", mean_absolute_error, higher_is_better=False)
    result = in_time(y, metrics=["mae", own])
    for metric in ("mae", "own"):
        _, low, high = result.interval("low", metric)
        assert 0.8 < (high - low) / (2 * 1.96 * stats.sem(np.abs(y[1000:]))) < 1.7


@pytest.mark.parametrize("metric", ["mse", "r2"])
@pytest.mark.parametrize(
    ("levels", "wins", "drift"),
    [
        ([0] * 10, "low in 10.", "no clear drift"),
        ([-1] * 4 + [0] * 3 + [1] * 3, "low in 7 and high in 3.", "low loses ground to high"),
        ([1] * 3 + [0] * 3 + [-1] * 4, "low in 7 and high in 3.", "low gains on high"),
    ],
)
def test_the_verdict_tells_the_windows_won_and_the_drift(levels, wins, drift, metric):
    y = np.repeat([0] * 10 + levels, 20) + np.random.default_rng(0).standard_normal(400) / 3
    text = " ".join(repr(in_time(y, metrics=metric)).split())
    assert f"Of 10 windows of time, the best model was {wins}" in text and drift in text


def test_drift_is_seldom_seen_where_there_is_none():
    runs = (in_time(np.random.default_rng(i).standard_normal(200))._run for i in range(100))
    assert np.mean([evidence(run, run.metric()).drift(0, 1) != 0 for run in runs]) <= 0.08


def test_bike_rentals_are_shown_to_be_predictable(shared_data):
    table = pd.read_csv(shared_data / "tables" / "day.csv")
    options = {"time": "dteday", "drop": ["casual", "registered"], "n_jobs": 1, "findings": False}
    assert "baseline" not in careo.compare("auto", table, "cnt", **options).best_set()
