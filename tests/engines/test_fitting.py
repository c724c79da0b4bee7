import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_diabetes, load_iris
from sklearn.decomposition import KernelPCA
from sklearn.ensemble import StackingClassifier, StackingRegressor, VotingClassifier, VotingRegressor
from sklearn.feature_selection import RFECV
from sklearn.frozen import FrozenEstimator
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import LassoCV, LogisticRegression, Ridge
from sklearn.metrics import log_loss, pairwise_distances
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, TimeSeriesSplit, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import ExtraTreeRegressor

import careo
from careo.engines.seeding import seeded_clone

RNG = np.random.default_rng(0)
X = RNG.normal(size=(90, 3))
Y = X[:, 0] + RNG.normal(size=90)
TRAIN, TEST = np.arange(60), np.arange(60, 90)


def compare(models, X, y, **options):
    result = careo.compare(models, X, y, **{"cv": [(TRAIN, TEST)], "n_jobs": 1, "findings": False} | options)
    assert not result.failures
    return result


def assert_as_scikit_learn(model, X, y):
    expected = cross_val_score(model, X, y, cv=KFold(3))
    for engine in ("auto", "refit"):
        np.testing.assert_allclose(
            compare([model], X, y, cv=KFold(3), metrics="r2", engine=engine).scores().T, [expected]
        )


def test_precomputed_kernels_and_distances_lose_their_test_columns():
    assert_as_scikit_learn(SVR(kernel="precomputed"), X @ X.T, Y)
    assert_as_scikit_learn(make_pipeline(KernelPCA(2, kernel="precomputed"), Ridge()), X @ X.T, Y)
    search = GridSearchCV(KNeighborsRegressor(metric="precomputed"), {"n_neighbors": [1, 9]}, cv=2)
    assert_as_scikit_learn(search, pairwise_distances(X), Y)


class MeanByShop(TransformerMixin, BaseEstimator):
    def fit(self, X, y):
        self.means_ = y.groupby(X["shop"]).mean()
        return self

    def transform(self, X):
        return X["shop"].map(self.means_).to_frame()


def test_a_users_step_gets_the_target_as_a_series():
    frame = pd.DataFrame({"shop": X[:, 0] > 0}, index=RNG.permutation(90) + 100)
    assert_as_scikit_learn(make_pipeline(MeanByShop(), Ridge()), frame, pd.Series(Y, frame.index))


def test_weights_reach_pooled_models_and_break_no_wrapper():
    y, weights = Y > 0, RNG.uniform(0.1, 3, size=90)
    members = [("logistic", LogisticRegression()), ("bayes", GaussianNB())]
    models = {"vote": VotingClassifier(members, voting="soft"), "stack": StackingClassifier(members, cv=2)}
    result = compare(
        models | {"each": OneVsRestClassifier(GaussianNB())}, X, y, sample_weight=weights, metrics="log_loss"
    )
    for name, model in models.items():
        fitted = clone(model).fit(X[TRAIN], y[TRAIN], sample_weight=weights[TRAIN])
        expected = log_loss(y[TEST], fitted.predict_proba(X[TEST]), sample_weight=weights[TEST])
        np.testing.assert_allclose(result.scores()[name], expected)


def test_groups_reach_the_splitter_of_a_model_that_takes_none():
    groups = np.arange(90) // 5
    for make, y in (
        (lambda cv: make_pipeline(MinMaxScaler(), LassoCV(cv=cv)), Y),
        (lambda cv: TransformedTargetRegressor(GridSearchCV(Ridge(), {"alpha": [1, 30]}, cv=cv)), Y),
        (lambda cv: CalibratedClassifierCV(GaussianNB(), cv=cv), Y > 0),
    ):
        splits = list(GroupKFold(3).split(TRAIN, groups=groups[TRAIN]))
        predicted = compare({"model": make(GroupKFold(3))}, X, y, groups=groups).predictions("model")["prediction"]
        np.testing.assert_allclose(predicted.astype(float), make(splits).fit(X[TRAIN], y[TRAIN]).predict(X[TEST]))


def score(model, X=X, y=Y, **options):
    return compare({"model": model}, X, y, **options).scores()["model"].mean()


class OwnAverage(RegressorMixin, BaseEstimator):
    def __init__(self, member):
        self.member = member

    def fit(self, X, y):
        self.members_ = [clone(self.member).fit(X, y) for _ in range(10)]
        return self

    def predict(self, X):
        return np.mean([member.predict(X) for member in self.members_], axis=0)


TREES = [(str(i), ExtraTreeRegressor()) for i in range(10)]


@pytest.mark.parametrize(
    "ensemble",
    [
        VotingRegressor(TREES),
        VotingRegressor([(name, make_pipeline(MinMaxScaler(), tree)) for name, tree in TREES]),
        StackingRegressor(TREES, cv=2),
        OwnAverage(ExtraTreeRegressor()),
    ],
)
def test_unseeded_members_differ_as_in_scikit_learn(ensemble):
    X, y = load_diabetes(return_X_y=True)
    scores = compare({"one": ExtraTreeRegressor(), "ten": ensemble, "again": ensemble}, X, y, cv=3).scores()
    assert scores["ten"].mean() < 0.75 * scores["one"].mean()
    assert scores["ten"].equals(scores["again"])


def test_the_members_of_a_union_differ():
    union = seeded_clone(make_union(RBFSampler(n_components=1), RBFSampler(n_components=1)), 0)
    first, second = union.fit_transform(X).T
    assert not np.allclose(first, second)


@pytest.mark.parametrize("change", [lambda p: 2 * p, lambda p: p / 2, lambda p: 3 * p - 1])
def test_a_fit_that_gives_no_true_probabilities_fails(change):
    class Faulty(GaussianNB):
        def predict_proba(self, X):
            return change(super().predict_proba(X))

    result = careo.compare([Faulty(), GaussianNB()], X, Y > 0, cv=3, metrics="log_loss", n_jobs=1, findings=False)
    assert result.best_set() == ["GaussianNB"]
    assert "gives probabilities" in result.failures[0].message


def test_decision_values_for_pairs_of_classes_are_never_read_as_classes():
    X, y = load_iris(return_X_y=True)
    pairs = SVC(decision_function_shape="ovo")
    models = {
        "ovr": SVC(),
        "ovo": pairs,
        "search": GridSearchCV(make_pipeline(pairs), {"svc__C": [1.0]}, cv=2),
        "out of reach": FrozenEstimator(clone(pairs).fit(X, y)),
    }
    scores = compare(models, X, y, cv=3, metrics="auc").scores()
    assert scores["ovo"].equals(scores["ovr"]) and scores["search"].equals(scores["ovr"])
    assert scores["out of reach"].isna().all()


@pytest.mark.parametrize("engine", ["auto", "refit"])
@pytest.mark.parametrize(
    ("rows", "splitter"),
    [({"groups": np.arange(90) % 18}, GroupKFold(3)), ({"time": np.arange(90)}, TimeSeriesSplit(3))],
)
@pytest.mark.parametrize(
    "make",
    [
        lambda cv: GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1, 3, 14]}, cv=cv),
        lambda cv: make_pipeline(MinMaxScaler(), LassoCV(cv=cv)),
        lambda cv: make_pipeline(RFECV(Ridge(), cv=cv), Ridge()),
    ],
)
def test_a_plain_number_of_inner_folds_follows_groups_and_time(make, rows, splitter, engine):
    twins = X[np.arange(90) % 18] + X / 100, Y[np.arange(90) % 18] + np.arange(90) / 50
    splits = list(splitter.split(TRAIN, groups=TRAIN % 18 if "groups" in rows else None))
    expected = make(splits).fit(twins[0][TRAIN], twins[1][TRAIN]).predict(twins[0][TEST])
    result = compare({"model": make(3)}, *twins, engine=engine, **rows)
    np.testing.assert_allclose(result.predictions("model")["prediction"], expected)


def test_a_search_over_an_untagged_classifier_is_not_stratified():
    class Untagged(BaseEstimator, ClassifierMixin):
        def __init__(self, k=1):
            self.k = k

        def fit(self, X, y):
            self.model_ = KNeighborsClassifier(self.k).fit(X, y)
            return self

        def predict(self, X):
            return self.model_.predict(X)

    order, search = np.argsort(Y), GridSearchCV(Untagged(), {"k": [1, 5, 25]}, cv=3)
    assert score(search, X[order], Y[order] > 0, cv=5) == score(search, X[order], Y[order] > 0, cv=5, engine="refit")


@pytest.mark.parametrize("engine", ["auto", "refit"])
def test_requests_for_weights_are_honoured(engine):
    weights = np.exp(2 * X[:, 1])
    with config_context(enable_metadata_routing=True):
        declining, scaler = Ridge(9).set_fit_request(sample_weight=False), StandardScaler()
        models = {
            "alone": declining,
            "last step": make_pipeline(StandardScaler(), declining),
            "search": GridSearchCV(declining, {"alpha": [9]}, cv=2),
            "first step only": make_pipeline(scaler.set_fit_request(sample_weight=True), declining),
        }
        result = compare(models, X, Y, sample_weight=weights, engine=engine)
        for name, model in models.items():
            given = {"sample_weight": weights[TRAIN]} if name == "first step only" else {}
            expected = clone(model).fit(X[TRAIN], Y[TRAIN], **given).predict(X[TEST])
            np.testing.assert_allclose(result.predictions(name)["prediction"], expected)


def test_staged_boosters_apply_the_link_of_their_objective():
    models = careo.vary(LGBMRegressor(objective="binary", min_child_samples=3), n_estimators=[5, 20])
    shared, refitted = (compare(models, X, (Y > 0) * 1.0, engine=engine).scores() for engine in ("auto", "refit"))
    pd.testing.assert_frame_equal(shared, refitted)
