import numpy as np
import pytest
from sklearn.linear_model import Ridge

from careo.comparison.compare import make_experiment
from careo.data.intake import make_dataset
from careo.execution.experiment import Workers
from careo.execution.forecast import Forecast
from careo.render.progress import Bar
from careo.render.translator import Translator
from careo.store.pieces import Piece, Record


@pytest.fixture
def forecast():
    data = make_dataset(np.eye(20), np.linspace(0, 1, 20))
    models = {"quick": Ridge(), "slow": Ridge(2)}
    experiment = make_experiment(models, data, cv=10, metrics=None, gap=None, scale=True, seed=0, workers=Workers())
    forecast = Forecast(experiment, Bar(Translator()), cores=2)
    forecast._started -= 1000
    forecast.expect(["quick", "slow"], 10, may_go_on=False)
    return forecast


def piece(model, splits, seconds, scores):
    return Piece(model, Record(tuple(splits), (), "", {("test", "mse"): np.array(scores)}, (), seconds), None)


def test_the_time_left_waits_for_the_slowest_model_and_follows_its_pace(forecast):
    forecast.note(piece("quick", range(10), 0.01, [1.0] * 10))
    assert forecast.seconds_left() is None
    forecast.skip("slow", 3)
    forecast.note(piece("slow", [3], 100, [1.0]))
    assert forecast.seconds_left() == pytest.approx(6 * 100 / 2)


def test_the_provisional_ranking_uses_the_splits_that_the_models_share(forecast):
    forecast.note(piece("quick", range(3), 1, [5.0, 0.0, 0.0]))
    forecast.note(piece("slow", [0], 1, [4.0]))
    assert forecast.ranking() == (1, [("slow", 4.0), ("quick", 5.0)])
