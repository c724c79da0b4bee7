"""Other tools' results are read as what they are, and what cannot be a rival model is refused."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import GridSearchCV, cross_validate

import careo
from careo import InputError

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 3))
Y = X[:, 0] + RNG.normal(size=60)
TRUTH = np.where(Y > 0, "M", "R")
CHANCE = 1 / (1 + np.exp(-2 * X[:, 0]))
PREDICTED = np.where(CHANCE > 0.5, "M", "R")
FOLDS = [f"Fold{i % 3 + 1}" for i in range(60)]
SIZES = {"n_train": 48, "n_test": 12}


@pytest.mark.parametrize(
    ("scoring", "metric"),
    [(None, None), ("neg_mean_squared_error", "mse"), (["r2", "neg_mean_absolute_error"], "mae")],
)
@pytest.mark.parametrize("saved", [False, True])
def test_cv_results_are_candidates_by_splits(scoring, metric, saved, tmp_path):
    search = GridSearchCV(Ridge(), {"alpha": [0.5, 30, 900]}, scoring=scoring, refit=False).fit(X, Y)
    pd.DataFrame(search.cv_results_).to_csv(tmp_path / "search.csv")
    result = careo.from_scores(tmp_path / "search.csv" if saved else search.cv_results_, metric=metric, **SIZES)
    assert list(result.scores()) == ["alpha=0.5", "alpha=30", "alpha=900"]
    expected = careo.from_search(search, X, Y, metric=metric)
    np.testing.assert_allclose(result.summary()[["mean", "low"]], expected.summary()[["mean", "low"]])


def caret(k, chance):
    labels = {"pred": np.where(chance > 0.5, "M", "R"), "obs": TRUTH}
    return pd.DataFrame({**labels, "M": chance, "R": 1 - chance, "rowIndex": range(1, 61), "k": k, "Resample": FOLDS})


def tidymodels(config, chance):
    columns = {".pred_class": np.where(chance > 0.5, "M", "R"), ".pred_M": chance, ".pred_R": 1 - chance}
    return pd.DataFrame({**columns, "id": FOLDS, ".row": range(1, 61), "truth": TRUTH, ".config": config})


@pytest.mark.parametrize(("write", "names"), [(caret, ["k=5", "k=7"]), (tidymodels, ["5", "7"])])
def test_resampled_predictions_from_r(write, names, tmp_path):
    chances = [CHANCE, 0.25 + CHANCE / 2]
    pd.concat([write(5, chances[0]), write(7, chances[1])]).to_csv(tmp_path / "r.csv", index=False)
    result = careo.from_predictions(tmp_path / "r.csv", metrics="brier")
    assert result.scores().shape == (3, 2) and result.predictions(names[0])["row"].min() == 0
    expected = [brier_score_loss(TRUTH == "M", chance) for chance in chances]
    assert result.scores()[names].mean().tolist() == pytest.approx(expected)


@pytest.mark.parametrize("names", [("M", "R"), ("prob_M", "prob_R"), ("p.m", "p.r")])
def test_columns_named_for_the_classes_are_one_models_probabilities(names):
    table = pd.DataFrame({"truth": TRUTH, names[0]: CHANCE, names[1]: 1 - CHANCE, "predicted": PREDICTED})
    (mean,) = careo.from_predictions(table, metrics="brier").summary()["mean"]
    assert mean == pytest.approx(brier_score_loss(TRUTH == "M", CHANCE))


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"first": CHANCE, "second": 1 - CHANCE}, "add up to 1"),
        ({"net": PREDICTED, "confidence": CHANCE}, "confidence"),
    ],
)
def test_other_columns_of_predictions_are_refused(columns, cause):
    with pytest.raises(InputError, match=cause):
        careo.from_predictions({"truth": TRUTH, **columns})


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["outer_r2", "outer_rmse", "outer_mae"], "different metrics"),
        (["Accuracy", "Kappa"], "different metrics"),
        (["train_loss", "val_loss"], "training and test"),
        (list(cross_validate(Ridge(), X, Y)), "fit_time"),
    ],
)
def test_columns_of_scores_that_are_no_rivals_are_refused(names, cause):
    with pytest.raises(InputError, match=cause):
        careo.from_scores(pd.DataFrame(np.abs(X[:, : len(names)]), columns=names), **SIZES)


def test_models_may_be_named_for_their_metric_or_objective():
    for names, metric in ((["a_test_rmse", "b_test_rmse"], "rmse"), (["lgbm_mae", "lgbm_mse"], "r2")):
        assert len(careo.from_scores(pd.DataFrame(X[:, :2] ** 2, columns=names), metric=metric, **SIZES).summary()) == 2


def test_the_long_form_across_data_sets_under_other_names(cli, tmp_path):
    rows = [(f"clf{m}", f"set{d}", 0.7 + 0.05 * m + X[d, m] / 100) for m in range(3) for d in range(12)]
    table = pd.DataFrame(rows, columns=["classifier_name", "dataset_name", "error"])
    assert careo.across_datasets(table).best_set() == ["clf0"]
    table.set_axis(["a", "b", "c"], axis=1).assign(d=0.5).to_csv(tmp_path / "t.csv")
    assert "can name them" in cli("across", tmp_path / "t.csv").err
    assert cli("across", tmp_path / "t.csv", "--model", "a", "--dataset", "b", "--score", "c").out.startswith("clf2")
