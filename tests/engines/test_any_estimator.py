"""Whatever scikit-learn's tools run gives the same scores here."""

import sys
from types import SimpleNamespace

import lightgbm
import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, mean_squared_error
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import all_estimators

import careo
from careo.engines.seeding import seeded_clone

RNG = np.random.default_rng(0)
X = RNG.integers(1, 9, size=(48, 3)) + RNG.random((48, 3)) / 2
Y = X[:, 0] + X[:, 1] + RNG.random(48)
WORDS = np.where(np.median(Y) < Y, "yes", "no")
MIXED = pd.DataFrame({"size": np.where(np.arange(48) % 7, X[:, 0], np.nan), "city": RNG.choice(["Lima", "Quito"], 48)})
CV = KFold(2)


def compare(models, X=X, y=WORDS, **options):
    result = careo.compare(models, X, y, **{"cv": CV, "n_jobs": 1, "findings": False, **options})
    assert result.failures == []
    return result


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("kind", "y", "score"), [("classifier", WORDS, accuracy_score), ("regressor", Y, mean_squared_error)]
)
def test_every_estimator_of_scikit_learn_scores_as_in_a_plain_loop(kind, y, score):
    models, expected = {}, {}
    for name, estimator in all_estimators(kind):
        try:
            model = estimator()
            if "random_state" in model.get_params():
                model.set_params(random_state=0)
            fits = ((clone(model).fit(X[train], y[train]), test) for train, test in CV.split(X))
            expected[name] = [score(y[test], fitted.predict(X[test])) for fitted, test in fits]
        except Exception:  # It needs an argument, or data of another kind.
            continue
        models[name] = model
    assert len(models) >= 30
    scores = compare(models, y=y, metrics="accuracy" if kind == "classifier" else "mse").scores()
    for name in models:
        np.testing.assert_allclose(scores[name], expected[name], rtol=1e-6, err_msg=name)


@pytest.mark.parametrize(
    "y",
    [Y.astype("f4")[:, None], Y.astype("i4"), pd.DataFrame({"t": Y.astype("f4")}), pd.Series(Y.astype("f4"))],
    ids=type,
)
def test_ones_own_estimator_gets_y_in_the_type_and_shape_that_was_passed(y):
    class Strict(RegressorMixin, BaseEstimator):
        def fit(self, X, given):
            assert (type(given), given.ndim, np.asarray(given).dtype) == (type(y), y.ndim, np.asarray(y).dtype)
            self.fitted_ = True
            return self

        def predict(self, X):
            return X[:, :1]

    compare([Strict(), make_pipeline(FunctionTransformer(), Strict())], y=y)


def test_rows_of_unequal_length_reach_ones_own_estimator_and_are_refused_by_built_in_ones():
    rows = [np.repeat(value, 1 + i % 3) for i, value in enumerate(X[:, 0])]
    model = make_pipeline(FunctionTransformer(lambda rows: [[row.mean()] for row in rows]), LogisticRegression())
    result = compare(model, rows, metrics="accuracy", findings=True)
    np.testing.assert_allclose(result.scores().iloc[:, 0], cross_val_score(model, rows, WORDS, cv=CV))
    assert "LogisticRegression" in str(result)
    with pytest.raises(careo.InputError, match="differ in length"):
        careo.check("logistic", rows, WORDS)


def test_levels_of_the_index_serve_as_columns():
    index = pd.MultiIndex.from_product([list("pqrs"), pd.date_range("2024", periods=12)], names=["shop", "when"])
    table = pd.DataFrame(X, index, list("abc")).assign(y=Y)
    for key, name in {"time": "when", "groups": "shop"}.items():
        by_level, by_column = (
            compare("linear", each[:40], "y", holdout=(each[40:], "y"), features=list("abc"), cv=2, **{key: name})
            for each in (table, table.reset_index())
        )
        pd.testing.assert_frame_equal(by_level.predictions("linear"), by_column.predictions("linear"))


def test_a_pipeline_that_resamples_is_fitted_without_weights_and_marked():
    imblearn = pytest.importorskip("imblearn")
    model = imblearn.pipeline.make_pipeline(imblearn.over_sampling.SMOTE(random_state=0), LogisticRegression())
    y = (np.quantile(Y, 0.6) < Y).astype(int)
    weighted, plain = compare({"m": model}, y=y, sample_weight=X[:, 2]), compare({"m": model}, y=y, metrics="accuracy")
    assert [each.model for each in weighted._run.incidents("unweighted")] == ["m"]
    assert weighted.predictions("m")["prediction"].equals(plain.predictions("m")["prediction"])
    np.testing.assert_allclose(plain.scores()["m"], cross_val_score(model, X, y, cv=CV))


def test_catboost_runs_with_categories_seeded_quiet_and_without_a_folder(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    model = pytest.importorskip("catboost").CatBoostClassifier(iterations=3, cat_features=["city"])
    models = [model, make_pipeline(model), GridSearchCV(model, {"depth": [1, 2]}, cv=2), careo.vary(model, depth=[2])]
    first, again, other = (compare(models, MIXED, metrics="log_loss", random_state=seed).scores() for seed in (0, 0, 1))
    assert first.equals(again)
    assert not first.equals(other)
    assert seeded_clone(model, 0).get_params()["thread_count"] == 1
    assert (list(tmp_path.iterdir()), capfd.readouterr().out) == ([], "")


def test_boosters_other_names_for_threads_are_limited_too():
    assert seeded_clone(lightgbm.LGBMClassifier(num_threads=8), 0).get_params()["num_threads"] == 1
    assert seeded_clone(pytest.importorskip("xgboost").XGBClassifier(nthread=8), 0).get_params()["nthread"] == 1


def test_torch_is_seeded_if_it_is_loaded_and_left_as_it_was(monkeypatch):
    states = ["before"]
    generator = SimpleNamespace(get_state=lambda: states[-1], manual_seed=states.append, set_state=states.append)
    monkeypatch.setitem(
        sys.modules, "torch", SimpleNamespace(default_generator=generator, Tensor=type("Tensor", (), {}))
    )
    compare(LogisticRegression())
    assert states[-1] == "before"
    assert len({state for state in states if isinstance(state, int)}) >= CV.n_splits


def test_xgboost_takes_words_as_a_subclass_and_inside_a_grid():
    xgboost = pytest.importorskip("xgboost")

    class Mine(xgboost.XGBClassifier):
        pass

    plain = xgboost.XGBClassifier(n_estimators=3)
    grid = GridSearchCV(Pipeline([("model", LogisticRegression())]), {"model": [plain]}, cv=2)
    scores = compare({"plain": plain, "mine": Mine(n_estimators=3), "grid": grid}, metrics="log_loss").scores()
    assert (scores.nunique(axis=1) == 1).all()


def test_groups_reach_a_search_inside_a_calibration():
    groups = np.arange(48) % 12
    search = GridSearchCV(GaussianNB(), {"var_smoothing": [1e-3, 0.1, 10]}, cv=GroupKFold(2), scoring="neg_log_loss")
    model, cv = CalibratedClassifierCV(search, cv=GroupKFold(2)), GroupKFold(3)
    with sklearn.config_context(enable_metadata_routing=True):
        expected = -cross_val_score(model, X, WORDS, cv=cv, params={"groups": groups}, scoring="neg_log_loss")
    np.testing.assert_allclose(compare(model, groups=groups, cv=cv, metrics="log_loss").scores().iloc[:, 0], expected)
    plain = compare(model.set_params(estimator__cv=2), groups=groups, cv=cv, metrics="log_loss", findings=True)
    np.testing.assert_allclose(plain.scores().iloc[:, 0], expected)
    assert "inner-splits" not in [finding.code for finding in plain.findings]


def test_built_in_models_take_a_sparse_matrix_while_pandas_output_is_on():
    table = sparse.csr_array(np.where(np.arange(48)[:, None] == 5, np.nan, X))
    models = ["logistic,knn,pcr,boosting:rounds=3", careo.prepared(LogisticRegression())]
    expected = compare(models, table).scores()
    with sklearn.config_context(transform_output="pandas"):
        pd.testing.assert_frame_equal(compare(models, table).scores(), expected)


def test_prepared_is_the_preparation_of_the_built_in_models_inside_a_comparison_and_out():
    prepared = careo.prepared(Ridge(3.0))
    search = GridSearchCV(prepared, {"ridge__alpha": [3.0]}, cv=2)
    scores = compare({"ours": "ridge:alpha=3", "theirs": prepared, "search": search}, MIXED, Y).scores()
    alone = -cross_val_score(prepared, MIXED, Y, cv=CV, scoring="neg_mean_squared_error")
    np.testing.assert_allclose(scores, np.tile(alone[:, None], 3))
    fitted = prepared.fit(MIXED, Y)
    np.testing.assert_array_equal(fitted.predict(MIXED[["city", "size"]]), fitted.predict(MIXED))


def test_an_estimator_that_fails_on_a_mixed_table_is_pointed_to_prepared():
    models = ["logistic", lightgbm.LGBMClassifier(), LogisticRegression()]
    failures = careo.compare(models, MIXED, WORDS, cv=2, n_jobs=1, findings=False).failures
    assert {each.model for each in failures if "careo.prepared" in each.message} == {
        "LGBMClassifier",
        "LogisticRegression",
    }
