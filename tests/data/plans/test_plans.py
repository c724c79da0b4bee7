import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, PredefinedSplit, ShuffleSplit, TimeSeriesSplit

import careo
from careo.core.dataset import Dataset
from careo.core.target import Target
from careo.data.plans.choose import make_plan


def table(y, n_holdout=0, **parts):
    y = np.asarray(y)
    classes = np.unique(y) if y.dtype.kind == "i" else None
    return Dataset(np.zeros((len(y), 1)), Target(y, classes, **parts), n_holdout=n_holdout)


def rows_tested(plan):
    return [split.test.tolist() for split in plan.splits]


@pytest.mark.parametrize("seed", range(12))
def test_default_folds_test_every_row_once_a_repeat_and_keep_the_class_mix(seed):
    rng = np.random.default_rng(seed)
    y = np.concatenate([[0, 1, 2], rng.choice(3, rng.integers(9, 300), p=[0.8, 0.17, 0.03])])
    plan = make_plan(None, table(y), seed=seed)
    assert plan.repeats.tolist() == [i // 10 for i in range(100)]
    assert plan.stops == tuple(range(20, 100, 10))
    assert np.ptp(plan.test_sizes) <= 1
    assert np.ptp([np.bincount(y[split.test], minlength=3) for split in plan.splits], axis=0).max() <= 1


def test_the_seed_alone_decides_the_splits():
    data = table(np.arange(40.0))
    first, again, other = (rows_tested(make_plan(None, data, seed=seed)) for seed in (1, 1, 2))
    assert first == again != other
    assert rows_tested(make_plan(10, data, seed=1)) == first[:10]


@pytest.mark.parametrize(
    ("n", "splits", "stops"), [(4, 4, ()), (10, 10, ()), (50_000, 20, (10, 15)), (200_001, 10, ())]
)
def test_the_default_plan_suits_the_size(n, splits, stops):
    plan = make_plan(None, table(np.arange(float(n))), seed=0)
    assert (len(plan), plan.stops) == (splits, stops)
    assert plan.repeats is not None


@pytest.mark.parametrize("cv", [None, 4, "loo", careo.MonteCarlo(20, 0.3), GroupKFold(3)], ids=str)
@pytest.mark.parametrize("count", [5, 23])
def test_groups_are_never_divided(cv, count):
    rng = np.random.default_rng(count)
    groups = rng.permutation(np.repeat(np.arange(count), rng.integers(1, 15, count)))
    plan = make_plan(cv, table(rng.integers(2, size=len(groups)), groups=groups), seed=0)
    for split in plan.splits:
        assert len(split.test) and len(split.train)
        assert not set(groups[split.test]) & set(groups[split.train])


@pytest.mark.parametrize("count", [60, 3000])
def test_group_folds_spread_a_rare_class_and_differ_between_repeats(count):
    groups = np.repeat(np.arange(count), 3)
    y = (groups < 10).astype(int)
    plan = make_plan(None, table(y, groups=groups), seed=0)
    assert {y[split.test].sum() for split in plan.splits} == {3}
    assert np.ptp(plan.test_sizes) <= 3
    assert rows_tested(plan)[:10] != rows_tested(plan)[10:20]


@pytest.mark.parametrize("gap", [0, 3])
@pytest.mark.parametrize("with_groups", [False, True])
def test_forward_splits_train_on_the_past_and_keep_equal_times_together(gap, with_groups):
    rng = np.random.default_rng(0)
    time = rng.permutation(np.repeat(np.arange(40), 6))
    groups = rng.permutation(np.arange(240) % 8) if with_groups else None
    plan = make_plan(None, table(rng.random(240), time=time, groups=groups), seed=0, gap=gap)
    assert sorted(plan.test_rows) == np.flatnonzero(time >= 20).tolist()
    for split in plan.splits:
        assert time[split.train].max() + gap < time[split.test].min()
        assert (np.diff(time[split.train]) >= 0).all()
        assert groups is None or not set(groups[split.test]) & set(groups[split.train])


def test_dates_as_text_in_unsorted_rows_are_split_in_their_true_order():
    days = pd.date_range("2021-12-20", periods=60)[np.random.default_rng(0).permutation(60)]
    frame = pd.DataFrame({"day": days.strftime("%d/%m/%Y"), "x": np.arange(60.0), "y": days.astype("int64") / 1e12})
    for cv in (None, TimeSeriesSplit(3)):
        result = careo.compare([DummyRegressor(strategy="quantile", quantile=1)], frame, "y", time="day", cv=cv)
        predicted = result.predictions(result.best_set()[0])
        assert (predicted["prediction"].to_numpy() < frame["y"].to_numpy()[predicted["row"]]).all()


def test_monte_carlo_has_the_size_asked_for_and_is_stratified():
    y = (np.arange(200) < 20).astype(int)
    plan = make_plan(careo.MonteCarlo(30, 0.25), table(y), seed=0)
    assert {(len(set(split.test)), y[split.test].sum()) for split in plan.splits} == {(50, 5)}
    assert len({tuple(rows) for rows in rows_tested(plan)}) == 30


def test_a_holdout_is_repeated_a_hundred_times_at_its_own_size():
    plan = make_plan(None, table(np.arange(50.0), n_holdout=12), seed=0)
    assert plan.holdout.test.tolist() == list(range(38, 50))
    assert (len(plan), set(plan.test_sizes)) == (100, {12})


@pytest.mark.parametrize("cv", [KFold(4), ShuffleSplit(3, random_state=1), LeaveOneOut(), TimeSeriesSplit(3)], ids=str)
def test_a_splitter_gives_its_own_splits(cv):
    data = table(np.arange(20.0))
    for split, (train, test) in zip(make_plan(cv, data, seed=0).splits, cv.split(data.X), strict=True):
        assert (split.train.tolist(), split.test.tolist()) == (train.tolist(), test.tolist())


@pytest.mark.parametrize("cv", [lambda X: ShuffleSplit(5), lambda X: ShuffleSplit(5).split(X)])
def test_an_unseeded_splitter_or_a_generator_is_drawn_once(cv):
    X = np.random.default_rng(0).random((30, 2))
    result = careo.compare({"a": LinearRegression(), "b": LinearRegression()}, X, X[:, 0] ** 2, cv=cv(X))
    assert result.difference("a", "b").outcome == "identical"


def test_rows_sorted_by_target_are_shuffled():
    x = np.linspace(0, 1, 100)
    y = np.sort(x + np.random.default_rng(0).normal(0, 0.1, 100))
    assert careo.compare("linear", x[:, None], y, cv=5, metrics="r2").summary()["mean"].iloc[0] > 0.9


def test_a_class_of_one_row_still_gives_finite_scores_and_an_interval():
    X, y = np.arange(10.0)[:, None], [1] * 5 + [2] * 4 + [3]
    result = careo.compare("knn:k=1", X, y, cv=5, metrics=["balanced_accuracy", "log_loss", "f1"])
    for metric in ("balanced_accuracy", "log_loss", "f1"):
        assert np.isfinite(result.scores(metric)).all(axis=None)
        assert np.isfinite(result.summary(metric)[["low", "high"]]).all(axis=None)


@pytest.mark.parametrize(
    "cv",
    [
        [(np.arange(6), np.arange(6, 12))],
        [(np.arange(12) < 6, np.arange(12) >= 6)],
        PredefinedSplit([-1] * 6 + [0] * 6),
    ],
)
def test_given_positions_are_those_of_the_input_when_rows_are_set_aside(cv):
    y = np.arange(12.0) + 0.5
    y[[1, 7]] = np.nan
    predicted = careo.compare({"mean": DummyRegressor()}, np.arange(12.0)[:, None] ** 2, y, cv=cv).predictions("mean")
    assert predicted["row"].tolist() == [6, 8, 9, 10, 11]
    assert predicted["prediction"].iloc[0] == pytest.approx(np.nanmean(y[:6]))


@pytest.mark.parametrize(
    ("cv", "parts", "cause"),
    [
        (21, {}, "cannot make 21 folds from 20 rows"),
        (1, {}, "cannot make 1 folds"),
        (5, {"groups": np.arange(20) % 3}, "from 3 groups"),
        (None, {"groups": np.zeros(20, int)}, "at least 2 groups"),
        (0.2, {}, "cv takes"),
        (True, {}, "cv takes"),
        ("kfold", {}, "loo"),
        (KFold(50), {}, "KFold cannot split"),
        (iter(()), {}, "no splits"),
        ([([0, 1], [1, 2])], {}, "row 1 in both"),
        ([([0, 1], [2, 2])], {}, "row 2 twice"),
        ([([0, 1], [20])], {}, "from 0 to 19"),
        ([([0, 1], [])], {}, "no test rows"),
        ([0, 1], {}, "not a .train, test. pair"),
        (careo.MonteCarlo(0), {}, "number of splits"),
        (careo.MonteCarlo(10**9), {}, "number of splits"),
        (careo.MonteCarlo(5, 20), {}, "test size"),
        (careo.MonteCarlo(5, float("nan")), {}, "test size"),
        (careo.MonteCarlo(), {"time": np.arange(20)}, "train on the future"),
        (0, {"time": np.arange(20)}, "cannot make 0 forward"),
        (None, {"time": np.zeros(20, int)}, "too few"),
    ],
)
def test_bad_plans_name_their_cause(cv, parts, cause):
    with pytest.raises(careo.InputError, match=cause):
        make_plan(cv, table(np.arange(20.0), **parts), seed=0)


@pytest.mark.parametrize(("gap", "time"), [(2, None), (-1, np.arange(20)), (1.5, np.arange(20)), (19, np.arange(20))])
def test_bad_gaps_are_refused(gap, time):
    with pytest.raises(careo.InputError, match="gap"):
        make_plan(None, table(np.arange(20.0), time=time), seed=0, gap=gap)
