"""The cost of the verdict itself."""

import numpy as np
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier

import careo
from benchmarks.calibration.worlds import Gaussians, Surface
from benchmarks.speed.measure import Row, timed, warm


def two_models():
    data = Gaussians(1)(np.random.default_rng(0), 200)
    models = {"linear": RidgeClassifier(), "3-NN": KNeighborsClassifier(3)}
    splits = len(careo.compare(models, **data).scores())
    ours, _ = warm(lambda: careo.compare(models, **data).difference(*models), 15)
    cv = RepeatedStratifiedKFold(n_splits=10, n_repeats=splits // 10, random_state=0)
    theirs, _ = timed(lambda: [cross_validate(m, **data, cv=cv, return_train_score=True) for m in models.values()])
    yield Row("compare and difference, 2 models, 200 rows", theirs, ours, "about 0.02 s", f"{splits} splits")


def many_models():
    data = Surface(10)(np.random.default_rng(0), 2000)
    models = careo.vary(Ridge(), alpha=np.geomspace(0.1, 1e4, 200).tolist())
    fits, result = timed(lambda: careo.compare(models, **data, cv=careo.MonteCarlo(100), findings=False))
    ours, _ = timed(result.to_dict)
    yield Row("the verdict for 200 models, 2,000 rows", fits, ours, "under 2 s", "reference: our own fits")


CASES = {"two_models": two_models, "many_models": many_models}
