"""What scikit-learn's users bring: scorers that are not built in, and nested searches."""

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, RepeatedKFold, StratifiedKFold, cross_val_score, cross_validate
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import careo
from benchmarks.speed.measure import Row, shared_data, timed, warm
from careo.models.estimators.penalised import penalty_of


def scorers():
    """Quick models and few splits are the hard case: the verdict's calls of the scorer then weigh most."""
    classifiers = [LogisticRegression(), KNeighborsClassifier(), DecisionTreeClassifier(random_state=0)]
    regressors = [Ridge(), KNeighborsRegressor(), DecisionTreeRegressor(random_state=0)]
    cases = [
        ("f1_weighted", classifiers, load_breast_cancer),
        ("roc_auc_ovr", classifiers, load_breast_cancer),
        ("neg_median_absolute_error", regressors, load_diabetes),
    ]
    for scorer, models, load in cases:
        for cv in (
            KFold(5, shuffle=True, random_state=0),
            KFold(10, shuffle=True, random_state=0),
            RepeatedKFold(n_splits=10, n_repeats=5, random_state=0),
        ):
            yield _scored(
                scorer, [make_pipeline(StandardScaler(), model) for model in models], *load(return_X_y=True), cv
            )


def _scored(scorer, models, X, y, cv):
    def verdict():
        result = careo.compare(models, X, y, cv=cv, metrics=scorer, findings=False, n_jobs=1)
        return result.best_set(), result.summary(), result.scores()

    theirs, expected = warm(
        lambda: [cross_validate(each, X, y, cv=cv, scoring=scorer, return_train_score=True) for each in models], 5
    )
    ours, (*_, scores) = warm(verdict, 5)
    np.testing.assert_allclose(scores.T, np.abs([each["test_score"] for each in expected]), rtol=1e-6)
    return Row(f"{scorer}, 3 models, {cv.get_n_splits()} splits of {len(y)} rows", theirs, ours, "1x", "one core")


def tuned(n_jobs=-1):
    tables = [
        ("titanic_train.csv", "Survived", ["PassengerId", "Name", "Ticket", "Cabin"], 5),
        ("Telco-Customer-Churn.csv", "Churn", ["customerID"], 2),
    ]
    for file, target, unused, n_splits in tables:
        table = careo.read_table(shared_data() / "tables" / file).drop(columns=unused)
        splits = list(StratifiedKFold(10, shuffle=True, random_state=0).split(table, table[target]))[:n_splits]
        yield _nested(file.partition(".")[0], table.drop(columns=target), table[target], splits, n_jobs)


def _nested(name, X, y, splits, n_jobs):
    """careo also fits the three models of the line-up that need no search, and scores the training rows."""
    careo.compare("tuned", X[:200], y[:200], cv=2, findings=False, n_jobs=n_jobs)  # Loads the compiled code.
    ours, result = timed(lambda: careo.compare("tuned", X, y, cv=splits, findings=False, n_jobs=n_jobs).summary())
    searches = _searches(X)
    theirs, scores = timed(
        lambda: {kind: cross_val_score(search, X, y, cv=splits, n_jobs=n_jobs) for kind, search in searches.items()}
    )
    gap = max(abs(1 - own.mean() - result["mean"][f"{kind}(tuned)"]) for kind, own in scores.items())
    return Row(f'"tuned" on {name}, {len(splits)} splits', theirs, ours, "5x", f"errors differ by up to {gap:.3f}")


def _searches(X):
    """The same twelve settings and inner folds, with scikit-learn's estimators and LightGBM's."""
    numbers = list(X.select_dtypes("number"))
    preparation = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler()), numbers),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    penalties = [penalty_of(C) for C in (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 1000)]
    spaces = {
        "logistic": (
            LogisticRegression(max_iter=1000),
            {name: [each[name] for each in penalties] for name in penalties[0]},
        ),
        "knn": (KNeighborsClassifier(), {"n_neighbors": [1, 3, 7, 15, 31, 63], "weights": ["uniform", "distance"]}),
        "tree": (
            DecisionTreeClassifier(random_state=0),
            {"max_depth": [2, 4, 7, None], "min_samples_leaf": [25, 5, 1]},
        ),
        "forest": (
            RandomForestClassifier(random_state=0),
            {"min_samples_leaf": [20, 8, 3, 1], "max_features": [0.15, 0.4, 1.0]},
        ),
        "boosting": (
            LGBMClassifier(verbose=-1, n_jobs=1),
            {"max_depth": [2, 4, -1], "n_estimators": [25, 75, 150, 300]},
        ),
    }
    return {
        kind: GridSearchCV(
            Pipeline([("preparation", preparation), ("model", model)]),
            {f"model__{name}": values for name, values in space.items()},
            cv=StratifiedKFold(3, shuffle=True, random_state=0),
        )
        for kind, (model, space) in spaces.items()
    }


CASES = {"scorers": scorers, "tuned": tuned}
