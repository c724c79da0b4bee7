"""What the repeats show beyond the mean, and when they stop."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor

import careo
from careo.inference.advice import advice_on
from careo.inference.evidence import evidence


def advice(result):
    return advice_on(evidence(result._run, result._run.metric()), 1, 0)


def test_unstable_models_get_more_repeats_of_the_same_sequence(numbers):
    stable, unstable = (careo.compare(models, *numbers) for models in ("linear", ["linear", "tree:depth=6,none"]))
    assert len(stable.scores()) == 20 < len(unstable.scores()) <= 100
    pd.testing.assert_series_equal(stable.scores()["linear"], unstable.scores()["linear"][:20])
    again = careo.compare(["linear", "tree:depth=6,none"], *numbers, n_jobs=1, engine="refit")
    assert len(again.scores()) == len(unstable.scores())


def test_repeats_stop_at_the_first_point_where_more_would_hardly_narrow_the_interval(numbers):
    X, y = numbers
    y = y - X[:, 0]  # On noise, an unpruned tree changes most between repeats.
    result = careo.compare("tree:depth=none", X, y, random_state=1)
    told = result.predictions("tree(depth=None)").assign(repeat=lambda frame: frame["split"] // 10)
    losses = told.assign(loss=(told["prediction"] - y[told["row"]]) ** 2).pivot(
        index="repeat", columns="row", values="loss"
    )
    widenings = []
    for repeats in range(2, len(losses) + 1):
        variance, noise = losses[:repeats].mean().var(ddof=0), losses[:repeats].var().mean()
        widenings.append(np.sqrt(variance / (variance - noise / repeats + noise / 10)))
    assert widenings[-1] <= 1.1 < min(widenings[:-1])


def test_a_metric_without_a_formula_stops_by_the_spread_of_the_repeats(numbers):
    own = careo.Metric("squares", lambda y, predicted: np.mean((y - predicted) ** 2), higher_is_better=False)
    scores = careo.compare("knn:k=1", *numbers, metrics=own, random_state=1).scores().to_numpy().reshape(-1, 10)
    ratios = [scores[:r].mean(axis=1).var(ddof=1) / r / (scores[:r].var(ddof=1) / 9) for r in range(3, len(scores) + 1)]
    assert ratios[-1] <= 0.2**2 < min(ratios[:-1])


def test_pooled_scores_settle_too(numbers):
    X, y = numbers
    assert len(careo.compare("linear", X[:40], y[:40], metrics="r2").scores()) < 100


def test_consistency_against_plain_counts(two_classes, classifiers):
    result = careo.compare(classifiers, *two_classes, cv=careo.MonteCarlo(20))
    table, scores = result.consistency(), result.scores()
    gaps = scores.sub(scores[table.index[0]], axis=0)
    winners = np.isclose(scores, scores.min(axis=1).to_numpy()[:, None])
    for column, name in enumerate(classifiers):
        by_row = result.predictions(name).groupby("row")["prediction"]
        changed = [a != b for _, labels in by_row for a, b in combinations(labels, 2)]
        wins = (winners[:, column] / winners.sum(axis=1)).mean()
        expected = (scores[name].var(), np.mean(changed), wins, gaps[name].min(), gaps[name].max())
        assert tuple(table.loc[name].drop("variance_from_test_size")) == pytest.approx(expected)


@pytest.mark.parametrize("groups", [None, np.arange(120) // 4])
def test_test_size_explains_all_the_variance_of_a_model_that_never_changes(numbers, groups):
    fixed = {"zero": DummyRegressor(strategy="constant", constant=0)}
    X, y = numbers
    row = careo.compare(fixed, X, np.sort(y), cv=careo.MonteCarlo(400), groups=groups, n_jobs=1).consistency().iloc[0]
    assert row["variance_from_test_size"] == pytest.approx(row["variance"], rel=0.15)
    assert row["prediction_change"] == 0


def test_the_winners_score_is_corrected_only_as_far_as_it_was_chosen(numbers):
    X, y = numbers
    clear = careo.compare(["linear", "ridge:alpha=1e6"], X, y + 9 * X[:, 0]).winner()
    assert (clear.model, clear.corrected) == ("linear", pytest.approx(clear.mean))
    for metric, sign in (("error", 1), ("accuracy", -1)):
        lucky = careo.compare("knn:k=1..12", X, np.random.default_rng(0).integers(2, size=120), metrics=metric).winner()
        assert sign * (lucky.corrected - lucky.mean) > 0.01


def test_advice_on_splits_follows_the_plan(numbers):
    plans = {"helps": careo.MonteCarlo(4, 0.1), "little": 5, "useless": "loo"}
    for expected, cv in plans.items():
        assert advice(careo.compare("knn:k=3,5", *numbers, cv=cv)).more_splits == expected
    assert advice(careo.compare("knn:k=3,5", *numbers, cv=careo.MonteCarlo(300))).more_splits == "useless"


def test_advice_on_rows_is_the_usual_sample_size_formula(numbers):
    result = careo.compare("knn:k=3,5", *numbers)
    gap = result.difference("knn(k=3)", "knn(k=5)")
    towards_zero = gap.estimate - gap.low
    assert gap.estimate > 0 and advice(result).smallest_gap == pytest.approx(towards_zero)
    assert advice(result).growth == pytest.approx((2.8 / 1.96 * towards_zero / gap.estimate) ** 2, rel=0.01)
