import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from careo.engines.linear.engine import LeastSquares
from tests.execution.probes import compare


@pytest.mark.parametrize(("noise", "weighted"), [(1, False), (1, True), (1e-2, False), (1e-6, False)])
def test_training_scores_without_training_predictions_are_those_of_refits(noise, weighted, monkeypatch):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(1000, [1, 10, 0.1], size=(3000, 3)), np.ones(3000)])
    y = X[:, 0] - X[:, 2] + noise * rng.normal(size=3000)
    models = [LinearRegression(), Ridge(500), make_pipeline(StandardScaler(), Ridge(1e-6))]
    weights = rng.random(3000) if weighted else None
    options = {"cv": ShuffleSplit(4, train_size=0.7, test_size=0.2), "sample_weight": weights, "n_jobs": 1}
    options["metrics"] = ["mse", "rmse", "r2"]
    if noise > 1e-3:  # Below that, the sums would cancel, and the rows are predicted after all.
        monkeypatch.setattr(LeastSquares, "predict", None)
    shared, refitted = (compare(models, X, y, engine=engine, **options) for engine in ("auto", "refit"))
    assert set(shared.summary()["engine"]) == {"least-squares"}
    for metric in options["metrics"]:
        for side in ("train", "test"):
            np.testing.assert_allclose(shared.scores(metric, on=side), refitted.scores(metric, on=side), rtol=1e-6)
