import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import KernelPCA
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.linear_model import LassoCV, LogisticRegression, Ridge
from sklearn.metrics import log_loss, pairwise_distances
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVR

import careo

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
