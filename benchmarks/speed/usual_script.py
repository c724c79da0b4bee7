"""What a scikit-learn user writes today: one 10-fold cross-validation of eight usual models, on two cores.

python usual_script.py TABLE.csv TARGET
"""

import sys
import warnings

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import dummy, ensemble, linear_model, neighbors, tree
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def has_classes(y):
    return y.nunique() <= 10


def usual_models(X, y):
    """Named as in careo's line-up."""
    penalties, quiet = np.logspace(-3, 5, 17), {"n_jobs": 1, "verbose": -1}
    if has_classes(y):
        last = {
            "baseline": dummy.DummyClassifier(),
            "logistic": linear_model.LogisticRegression(max_iter=1000),
            "ridge": linear_model.RidgeClassifierCV(penalties),
            # The quickest solver for this penalty, though scikit-learn 1.10 deprecates it.
            "lasso": linear_model.LogisticRegression(l1_ratio=1, solver="liblinear"),
            "knn": neighbors.KNeighborsClassifier(),
            "tree": tree.DecisionTreeClassifier(min_samples_leaf=5, random_state=0),
            "forest": ensemble.RandomForestClassifier(random_state=0),
            "boosting": LGBMClassifier(**quiet),
        }
    else:
        last = {
            "baseline": dummy.DummyRegressor(),
            "linear": linear_model.LinearRegression(),
            "ridge": linear_model.RidgeCV(penalties),
            "lasso": linear_model.LassoCV(alphas=20),
            "knn": neighbors.KNeighborsRegressor(),
            "tree": tree.DecisionTreeRegressor(min_samples_leaf=5, random_state=0),
            "forest": ensemble.RandomForestRegressor(random_state=0),
            "boosting": LGBMRegressor(**quiet),
        }
    numbers = list(X.select_dtypes("number"))
    preparation = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), [name for name in X if name not in numbers]),
    )
    return {name: make_pipeline(preparation, model) for name, model in last.items()}


def scoring_for(y):
    return "accuracy" if has_classes(y) else "neg_mean_squared_error"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    X = pd.read_csv(sys.argv[1])
    y, folds = X.pop(sys.argv[2]), KFold(10, shuffle=True, random_state=0)
    for name, model in usual_models(X, y).items():
        print(name, cross_validate(model, X, y, cv=folds, scoring=scoring_for(y), n_jobs=2)["test_score"].mean())
