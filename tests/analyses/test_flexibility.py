import math

import pytest
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

import careo
from careo.core.candidate import Candidate
from careo.core.model_kinds import ladders


def found_in(models):
    return ladders([Candidate(name, model).info() for name, model in models.items()])


@pytest.mark.parametrize(
    ("estimator", "grid", "rigid_to_flexible"),
    [
        (KNeighborsRegressor(), {"n_neighbors": [5, 1, 9]}, (9, 5, 1)),
        (make_pipeline(SimpleImputer(), Ridge()), {"ridge__alpha": [1, 0.1, 10]}, (10, 1, 0.1)),
        (LogisticRegression(), {"C": [1, 0.1, 10]}, (0.1, 1, 10)),
        (DecisionTreeRegressor(), {"max_depth": [None, 4, 2]}, (2, 4, math.inf)),
        (GradientBoostingRegressor(), {"n_estimators": [10, 30, 20]}, (10, 20, 30)),
    ],
)
def test_a_ladder_runs_from_rigid_to_flexible(estimator, grid, rigid_to_flexible):
    (ladder,) = found_in(careo.vary(estimator, **grid) | {"other": RandomForestRegressor()})
    assert ladder.values == rigid_to_flexible


@pytest.mark.parametrize(
    "models",
    [
        careo.vary(RandomForestRegressor(), n_estimators=[10, 20, 30]),
        careo.vary(GradientBoostingRegressor(loss="quantile"), alpha=[0.1, 0.5, 0.9]),
        careo.vary(LogisticRegression(), max_iter=[10, 20, 30]),
        {str(k): KNeighborsRegressor(k, p=k) for k in (1, 2, 3)},
    ],
)
def test_other_differences_make_no_ladder(models):
    assert found_in(models) == []


def test_a_grid_has_a_ladder_along_each_line():
    found = found_in(careo.vary(DecisionTreeRegressor(), max_depth=[1, 2, 3, 4], min_samples_leaf=[1, 5, 9]))
    assert [ladder.parameter for ladder in found] == ["max_depth"] * 3 + ["min_samples_leaf"] * 4
