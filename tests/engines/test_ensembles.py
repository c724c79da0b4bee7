import numpy as np
import pytest
from sklearn import ensemble
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import careo
from tests.engines.conformance import FEATURES, PLANS, check, check_no_leak, make_data

KINDS = {
    "RandomForest": {"max_samples": 0.8},
    "ExtraTrees": {},
    "Bagging": {"max_features": 0.7},
    "AdaBoost": {},
    "GradientBoosting": {"subsample": 0.7, "max_features": 2},
    "HistGradientBoosting": {"min_samples_leaf": 3, "max_features": 0.6, "max_depth": 2},
    "LGBM": {"min_child_samples": 3, "subsample": 0.7, "subsample_freq": 1, "verbose": -1, "n_jobs": 1},
    "XGB": {"subsample": 0.7, "colsample_bynode": 0.6, "n_jobs": 1},
}


def family(kind, n_classes, sizes=(2, 5, 1), **settings):
    library = {"LGBM": "lightgbm", "XGB": "xgboost"}.get(kind)
    module = pytest.importorskip(library) if library else ensemble
    make = getattr(module, kind + ("Classifier" if n_classes else "Regressor"))
    size = "max_iter" if kind.startswith("Hist") else "n_estimators"
    return [make(**{**KINDS[kind], size: n, "random_state": 0, **settings}) for n in sizes]


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_the_first_members_are_the_smaller_ensemble(kind, n_classes):
    data = make_data("benign", n_classes=n_classes, weighted=n_classes == 2)
    assert check(family(kind, n_classes), data, "small parts", scores=True) == 1
    check_no_leak(family(kind, n_classes), data)


@pytest.mark.parametrize("features", FEATURES)
def test_on_awkward_data(features):
    turn = list(FEATURES).index(features)
    # XGBoost itself refuses labels with a gap, so it has no answer to be held to.
    kind = "RandomForest" if features == "absent class" else list(KINDS)[turn % len(KINDS)]
    n_classes = (3, 0, 2)[turn % 3]
    data, plan = make_data(features, n_classes=n_classes), list(PLANS)[turn % len(PLANS)]
    assert check(family(kind, n_classes, (2, 4)), data, plan, scores=True, with_train=turn % 4 > 0) == 1


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("GradientBoosting", {"n_iter_no_change": 1, "learning_rate": 1.0}),
        ("HistGradientBoosting", {"early_stopping": True, "n_iter_no_change": 1, "learning_rate": 1.0}),
        ("LGBM", {"min_split_gain": 3.0, "learning_rate": 0.5, "subsample": 1.0}),
        ("LGBM", {"min_child_samples": 50}),
        ("LGBM", {"objective": "l1"}),
    ],
)
def test_boosters_that_stop_early_or_have_another_loss(kind, settings):
    assert check(family(kind, 0, (1, 3, 12, 20), **settings), make_data("benign", n_classes=0), "k-fold") == 1


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("LGBM", {"boosting_type": "dart"}),
        ("LGBM", {"boosting": "dart"}),
        ("LGBM", {"num_iterations": 3}),
        ("XGB", {"booster": "dart"}),
        ("XGB", {"booster": "gblinear"}),
        ("RandomForest", {"oob_score": True}),
    ],
)
def test_what_has_no_smaller_self_inside_is_refitted(kind, settings):
    assert check(family(kind, 0, **settings), make_data("benign", n_classes=0), "k-fold") == 0


def test_unseeded_ensembles_behind_a_step_match_their_refits():
    data = make_data("benign", n_classes=2)
    models = [make_pipeline(MinMaxScaler(), m) for m in family("RandomForest", 2, random_state=None)]
    labels = np.array(["no", "yes"])[data.target.y]
    shared, alone = (
        careo.compare(models, data.X, labels, cv=3, metrics=["error", "brier"], n_jobs=1, findings=False, engine=engine)
        for engine in ("auto", "refit")
    )
    assert set(shared.summary()["engine"]) == {"pipeline+ensemble"}
    for metric in ("error", "brier"):
        np.testing.assert_allclose(shared.scores(metric), alone.scores(metric), 1e-12)
