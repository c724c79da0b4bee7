"""Pipelines, ensembles and the default line-up, beside cross_validate on the same splits."""

import warnings

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.model_selection import ShuffleSplit, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import careo
from benchmarks.speed.measure import Row, better_of_jobs, shared_data, timed

SCORERS = {"accuracy": "accuracy", "auc": "roc_auc", "log_loss": "neg_log_loss"}


def titanic():
    table = pd.read_csv(shared_data() / "tables" / "titanic_train.csv")
    return table[["Pclass", "Sex", "Age", "SibSp", "Parch", "Fare", "Embarked"]], table["Survived"]


def telco():
    table = pd.read_csv(shared_data() / "tables" / "Telco-Customer-Churn.csv", na_values=" ")
    return table.drop(columns=["customerID", "Churn"]), table["Churn"]


def usual_preparation(X):
    numbers = list(X.select_dtypes("number"))
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), encoder), [c for c in X if c not in numbers]),
    )


def splits_of(X, count):
    return list(ShuffleSplit(count, test_size=0.1, random_state=0).split(X))


def theirs(models, X, y, splits, metrics=("accuracy",)):
    """Seconds, and each model's test scores on the first metric."""
    scoring = {name: SCORERS.get(name, name) for name in metrics}

    def run(jobs):
        settings = {"cv": splits, "scoring": scoring, "return_train_score": True, "n_jobs": jobs}
        with warnings.catch_warnings(action="ignore"):
            return {name: cross_validate(m, X, y, **settings)[f"test_{metrics[0]}"] for name, m in models.items()}

    seconds, scores = better_of_jobs(run)
    return seconds, pd.DataFrame(scores)


def ours(models, X, y, splits, metrics=("accuracy",)):
    """As `theirs`, whose workers are also started beforehand."""
    settings = {"metrics": list(metrics), "findings": False, "progress": False}
    # A timeout sends fits to the workers however few they are.
    careo.compare(models, X, y, cv=splits[:4], timeout=600, **settings)
    seconds, result = timed(lambda: careo.compare(models, X, y, cv=splits, **settings))
    return seconds, result.scores()


def same_scores(work, models, X, y, splits, target, metrics=("accuracy",)):
    (reference, expected), (seconds, scores) = (side(models, X, y, splits, metrics) for side in (theirs, ours))
    np.testing.assert_allclose(scores[list(models)], expected, atol=1e-6)
    return Row(f"{work}, {len(splits)} splits", reference, seconds, target)


def column_transformer():
    X, y = titanic()
    last = (
        LogisticRegression(),
        LinearDiscriminantAnalysis(),
        GaussianNB(),
        KNeighborsClassifier(),
        DecisionTreeClassifier(random_state=0),
    )
    models = {type(model).__name__: make_pipeline(usual_preparation(X), model) for model in last}
    work = "five models behind one ColumnTransformer, 3 metrics, titanic"
    yield same_scores(work, models, X, y, splits_of(X, 30), "6x", tuple(SCORERS))


def ensemble_sizes():
    from lightgbm import LGBMClassifier
    from xgboost import XGBClassifier

    X, y = titanic()
    X = usual_preparation(X).fit_transform(X)
    for model, size, count in (
        (RandomForestClassifier(random_state=0), "n_estimators", 6),
        (HistGradientBoostingClassifier(random_state=0), "max_iter", 6),
        (LGBMClassifier(n_jobs=1, verbose=-1), "n_estimators", 12),
        (XGBClassifier(n_jobs=1), "n_estimators", 12),
    ):
        models = careo.vary(model, **{size: range(20, 201, 20)})
        yield same_scores(f"{type(model).__name__} at 10 sizes, titanic", models, X, y, splits_of(X, count), "5x")


def class_moments_and_lasso():
    X, y = telco()
    X = usual_preparation(X).fit_transform(X)
    last = LinearDiscriminantAnalysis(), QuadraticDiscriminantAnalysis(reg_param=0.1), GaussianNB()
    models = {type(model).__name__: make_pipeline(StandardScaler(), model) for model in last}
    yield same_scores("LDA, QDA and naive Bayes behind a scaler, Telco", models, X, y, splits_of(X, 30), "")
    X = pd.read_csv(shared_data() / "tables" / "winequality-red.csv", sep=";")
    y, splits = X.pop("quality"), splits_of(X, 20)
    lassos = careo.vary(make_pipeline(StandardScaler(), Lasso()), lasso__alpha=np.logspace(-4, -1, 10))
    yield same_scores("10 lasso penalties behind a scaler, red wine", lassos, X, y, splits, "", ["r2"])
    ranks = careo.vary(make_pipeline(StandardScaler(), PCA(), Ridge()), pca__n_components=range(1, 11))
    yield same_scores("10 ranks of PCA before ridge, red wine", ranks, X, y, splits, "", ["r2"])


CASES = {
    "column_transformer": column_transformer,
    "ensemble_sizes": ensemble_sizes,
    "class_moments_and_lasso": class_moments_and_lasso,
}
