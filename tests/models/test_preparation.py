from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import KFold

import careo
from careo.models.estimators.preparation import Preparation

N = 240


def scores(models, X, y, on="test", **rest):
    result = careo.compare(models, X, y, **{"cv": KFold(3), "n_jobs": 1, "findings": False, **rest})
    assert not result.failures
    return result.scores(on=on)


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "size": np.where(rng.random(N) < 0.1, np.nan, rng.normal(size=N).round(3)),
            "town": np.where(np.arange(N) == 0, "only once", rng.choice(["a", "b", "c", None], N)),
            "member": rng.random(N) < 0.3,
            "day": pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(900, size=N), "D"),
        }
    )
    season = np.cos(2 * np.pi * X["day"].dt.day_of_year / 365)
    y = X["size"].fillna(3) + 2 * (X["town"] == "b") - X["town"].isna() + X["member"] + season
    return X, y.to_numpy() + rng.normal(size=N) / 10


def test_values_by_hand():
    train = pd.DataFrame({"x": [1, 2, np.nan, 9], "kind": ["a", "b", None, "a"], "yes": ["y", "n", "n", "n"]})
    test = pd.DataFrame({"x": [np.nan, 1000], "kind": ["new", None], "yes": ["y", "new"]})
    preparation = Preparation((0,), (1, 2), scale=False).fit(train)
    np.testing.assert_array_equal(preparation.transform(test), [[2, 1, 0, 0, 0, 1], [1000, 0, 0, 0, 1, 0]])
    scaled = preparation.set_params(scale=True).fit(train).transform(test)
    np.testing.assert_allclose(scaled[:, 0], (np.array([2, 1000]) - 3.5) / np.std([1, 2, 2, 9]))


def test_missing_values_categories_and_seasons_all_reach_the_model(table):
    assert scores("linear", *table)["linear"].mean() < 0.03


SPELLINGS = {
    "polars": pl.from_pandas,
    "nullable": lambda X: X.convert_dtypes(),
    "arrow": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "categorical": lambda X: X.astype({"town": "category"}),
    "lists": lambda X: X.assign(town=X["town"].map(lambda town: [town], na_action="ignore")),
    "objects": lambda X: X.to_numpy(object),
    "dates as text": lambda X: X.assign(day=X["day"].dt.strftime("%d/%m/%Y")),
    "time zone": lambda X: X.assign(day=X["day"].dt.tz_localize("Asia/Tokyo")),
    "decimals": lambda X: X.assign(size=X["size"].map(lambda v: Decimal(str(v)), na_action="ignore")),
    "an identifier": lambda X: X.assign(customer_id=[f"C{i:05}" for i in range(N)]),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_type_that_a_table_is_stored_in_changes_nothing(table, spelling):
    X, y = table
    np.testing.assert_allclose(scores("linear,knn", SPELLINGS[spelling](X), y), scores("linear,knn", X, y), 1e-9)


def test_a_test_row_changes_no_other_rows_prediction(table):
    X, y = table
    odd = X.copy()
    odd.loc[N - 1, ["size", "town"]] = 1e6, "unheard of"
    split = [(np.arange(200), np.arange(200, N))]
    before, after = (careo.compare("knn", each, y, cv=split, findings=False).predictions("knn") for each in (X, odd))
    pd.testing.assert_frame_equal(before[:-1], after[:-1])


def test_very_many_levels_keep_their_signal_in_one_column():
    rng = np.random.default_rng(0)
    shop = rng.integers(150, size=4000)
    X, y = pd.DataFrame({"shop": shop}), rng.normal(size=150)[shop] + rng.normal(size=4000) / 4
    assert Preparation(categories=(0,)).fit_transform(X, y).shape == (4000, 1)
    assert scores("linear", X, y, categorical=["shop"])["linear"].mean() < 0.2


def test_levels_of_one_row_do_not_hand_a_row_its_own_target():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"name": np.arange(N).astype(str), "x": rng.normal(size=N)}), rng.normal(size=N)
    assert scores("linear", X, y, on="train", categorical=["name"])["linear"].mean() == pytest.approx(y.var(), 0.05)


def test_a_column_that_is_empty_in_training_is_left_out():
    X = np.where(np.arange(N) < 200, np.nan, np.arange(N) % 7)[:, None]
    result = scores("linear,baseline", X, np.arange(N) / 7, cv=[(np.arange(200), np.arange(200, N))])
    assert result["linear"][0] == pytest.approx(result["baseline"][0])


def test_a_table_of_nothing_to_learn_from_is_refused():
    X = pd.DataFrame({"id": [f"C{i:05}" for i in range(N)]})
    with pytest.raises(careo.InputError, match="identifier"):
        careo.compare("auto", X, np.arange(N) % 2)
