"""The cells of the study. The method's constants were chosen on SETTLING; the docs report REPORTED."""

from collections.abc import Callable
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.model_selection import ShuffleSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier

import careo
from benchmarks.calibration.blinkered import equals
from benchmarks.calibration.worlds import Clusters, Echoes, Gaussians, Series, Surface


@dataclass(frozen=True)
class Cell:
    name: str
    world: Callable
    n: int
    models: dict
    metrics: tuple
    cv: object = None
    heavy_tailed: bool = False

    @property
    def plan(self):
        if isinstance(self.cv, int):
            return f"{self.cv}-fold"
        if isinstance(self.cv, careo.MonteCarlo | ShuffleSplit):
            return f"{getattr(self.cv, 'splits', None) or self.cv.n_splits} random"
        return {None: "default", "loo": "leave-one-out"}[self.cv]

    @property
    def key(self):
        return f"{self.name}, {self.n}, {self.plan}"

    def compare(self, number):
        """The comparison on this cell's data set of that number."""
        data = self.world(np.random.default_rng([crc32(self.key.encode()), number]), self.n)
        task = "classification" if data["y"].dtype.kind == "i" else "regression"
        options = {"metrics": self.metrics, "cv": self.cv, "task": task, "n_jobs": 1, "findings": False}
        return careo.compare(self.models, **data, **options, random_state=number)


def classifiers(*ks):
    return {"linear": RidgeClassifier(alpha=1e-3), **voters(*ks)}


def regressors(*ks, alpha=20):
    neighbours = {f"{k}-NN": KNeighborsRegressor(k) for k in ks}
    return {"linear": LinearRegression(), "ridge": Ridge(alpha=alpha), **neighbours}


def densities():
    return {"LDA": LinearDiscriminantAnalysis(), "naive Bayes": GaussianNB()}


def voters(*ks):
    return {f"{k}-NN": KNeighborsClassifier(k) for k in ks}


def positive_numbers(rng, n):
    data = Surface(3, 0.4)(rng, n)
    return data | {"y": np.exp(data["y"] / 4)}


def f2(y_true, y_pred):
    return 5 * (y_true @ y_pred) / (4 * y_true.sum() + y_pred.sum())


F2 = careo.Metric("own F2", f2, higher_is_better=True)
TREE = DecisionTreeClassifier(random_state=0)
RARE, RARER = (0.9, 0.1), (0.95, 0.05)
THREE, FIVE = (1 / 3,) * 3, (0.35, 0.25, 0.2, 0.12, 0.08)
CHANCES = ("log_loss", "brier", "auc")
RANKS = ("error", "auc", "f1")
SIZES = ("mse", "mae")
SHARES = ("precision", "recall", "specificity", "mcc", "kappa")

SETTLING = [
    Cell("classes", Gaussians(0.85), 150, classifiers(1, 9), (*RANKS, "average_precision")),
    Cell("classes, low dimension", Gaussians(0.5, 2), 400, classifiers(1, 3), RANKS),
    Cell("rare errors", Gaussians(2.3, 4), 250, classifiers(1, 5), RANKS),
    Cell("10% positives", Gaussians(0.9, 4, RARE), 250, classifiers(1, 9), (*RANKS, "balanced_accuracy")),
    Cell("10% positives", Gaussians(1, 3, RARE), 500, classifiers(1, 5), RANKS, careo.MonteCarlo(100, 0.25)),
    Cell("10% positives", Gaussians(1.2, 3, RARE), 300, classifiers(3), (F2,)),
    Cell("5% positives", Gaussians(1.15, 3, RARER), 1000, classifiers(1, 25), ("f1", "balanced_accuracy")),
    Cell("numbers", Surface(4), 120, regressors(1, 7), (*SIZES, "r2")),
    Cell("numbers, many features", Surface(25, 0.3), 120, regressors(1, 7), SIZES),
    Cell("numbers, bent", Surface(3, 1), 400, regressors(1, 7), SIZES),
    Cell("numbers, random splits", Surface(4, 0.5), 150, regressors(1), SIZES, careo.MonteCarlo(30, 0.3)),
    Cell("groups", Clusters(8), 200, regressors(1, 7), SIZES),
    Cell("time", Series(0.7), 300, regressors(1, 7), SIZES),
    Cell("t3 noise", Surface(4, noise="t3"), 250, regressors(7), SIZES, heavy_tailed=True),
    Cell("two equal 1-NN", Gaussians(0.5, 4, informative=4), 150, equals(2), ("error",)),
    Cell("two equal 1-NN, numbers", Echoes(4), 150, equals(2, classes=False), SIZES),
]

REPORTED = [
    Cell("two classes", Gaussians(0.7, 3), 100, classifiers(1, 5), RANKS),
    Cell("two classes", Gaussians(0.6, 8, informative=2), 500, classifiers(1, 15), RANKS),
    Cell("two classes", Gaussians(0.8, 3), 2000, classifiers(1, 7), ("error",)),
    Cell("two classes, a tree", Gaussians(0.9, 3), 100, classifiers() | {"tree": TREE}, ("error",)),
    Cell("1% errors", Gaussians(2.3, 3), 100, classifiers(1, 3), ("error", "f1")),
    Cell("1% errors", Gaussians(1.65, 6, informative=2), 600, classifiers(1, 7), RANKS),
    Cell("0.3% errors", Gaussians(2.75, 3), 2000, classifiers(1, 5), ("error",)),
    Cell("10% positives", Gaussians(1.1, 3, RARE), 150, classifiers(1, 5), RANKS),
    Cell("5% positives", Gaussians(1.2, 3, RARER), 400, classifiers(1, 7), (*RANKS, "average_precision")),
    Cell("5% positives", Gaussians(1, 4, RARER), 1500, classifiers(1, 5), (*RANKS, "balanced_accuracy")),
    Cell("three classes", Gaussians(1.8, 4, THREE), 150, classifiers(1, 7), ("error", "f1")),
    Cell("five classes", Gaussians(2.2, 6, FIVE), 600, classifiers(1, 9), ("error", "f1", "balanced_accuracy")),
    Cell("shares", Gaussians(0.8, 3), 150, classifiers(1, 7), SHARES),
    Cell("shares, 10% positives", Gaussians(1.1, 3, RARE), 400, classifiers(1, 5), SHARES),
    Cell("shares, three classes", Gaussians(1.8, 4, THREE), 200, classifiers(1, 7), SHARES),
    Cell("positive numbers", positive_numbers, 200, regressors(1, 7), ("mape",)),
    Cell("probabilities", Gaussians(0.6, 3, stretch=1.5), 100, densities(), CHANCES),
    Cell("probabilities, 10% positives", Gaussians(0.7, 5, RARE, stretch=1.5), 800, densities(), CHANCES),
    Cell("probabilities, three classes", Gaussians(1.5, 4, THREE, stretch=1.5), 300, densities(), CHANCES[:2]),
    Cell("numbers", Surface(6, 0.3), 100, regressors(1, 5), (*SIZES, "rmse", "r2")),
    Cell("numbers, uneven noise", Surface(4, 0.6, "uneven"), 500, regressors(1, 10, alpha=100), SIZES),
    Cell("numbers", Surface(3, 0.4), 2000, regressors(1, 15, alpha=300), SIZES),
    Cell("numbers, 40 features", Surface(40), 200, regressors(5, alpha=40), SIZES),
    Cell("numbers, weights", Surface(3, 0.5, weighted=True), 200, regressors(3), SIZES, 10),
    Cell("two classes", Gaussians(1, 6), 300, classifiers(1, 5), RANKS, ShuffleSplit(50, test_size=0.2)),
    Cell("8% positives", Gaussians(1.1, 5, (0.92, 0.08)), 700, classifiers(1, 9), RANKS, careo.MonteCarlo(100, 0.2)),
    Cell("numbers", Surface(5, 0.5), 200, regressors(1, 5), SIZES, careo.MonteCarlo(10, 0.1)),
    Cell("two classes", Gaussians(0.8, 4), 200, classifiers(1, 5), RANKS, 5),
    Cell("numbers", Surface(3, 0.5), 100, regressors(1, 5), ("mse", "r2"), "loo"),
    Cell("10% positives", Gaussians(1.1, 4, RARE), 400, classifiers(5), (F2,)),
    Cell("12 groups", Clusters(15), 180, regressors(1, 9), SIZES),
    Cell("60 uneven groups, two classes", Clusters(6, uneven=True, classes=True), 360, classifiers(1, 9), RANKS),
    Cell("time, correlation 0.5", Series(0.5), 150, regressors(1, 5), SIZES),
    Cell("time, correlation 0.9", Series(0.9), 1000, regressors(1, 15), SIZES),
    Cell("time, correlation 0.8, two classes", Series(0.8, classes=True), 500, classifiers(1, 9), ("error",)),
    Cell("t3 noise", Surface(3, 0.5, "t3"), 100, regressors(5), SIZES, heavy_tailed=True),
    Cell("t3 noise", Surface(3, 0.5, "t3"), 1000, regressors(9), SIZES, heavy_tailed=True),
    Cell("log-normal noise", Surface(3, 0.5, "lognormal"), 300, regressors(9), SIZES, heavy_tailed=True),
    Cell("probabilities of 0", Gaussians(1, 3), 200, voters(9, 25), ("log_loss",), heavy_tailed=True),
]

# Models that are exactly equally good. With labels that are pure noise, every model is.
EQUALS = [
    Cell("two 1-NN", Gaussians(0.7, 4, informative=4), 200, equals(2), ("error",)),
    Cell("two linear", Gaussians(0.5, 4, informative=4), 200, equals(2, nearest=False), ("error",)),
    Cell("two 1-NN, numbers", Echoes(4), 100, equals(2, classes=False), ("mse",)),
    Cell("two linear, numbers", Echoes(4), 300, equals(2, nearest=False, classes=False), ("mse",)),
    Cell("linear and 1-NN, noise", Gaussians(0), 300, classifiers(1), ("error",)),
    Cell("linear and 19 k-NN, noise", Gaussians(0), 200, classifiers(*range(1, 38, 2)), ("error",)),
    Cell("twenty 1-NN", Gaussians(0.7, 40, informative=40), 100, equals(20), ("error",), 10),
    Cell("twenty linear, numbers", Echoes(40), 200, equals(20, nearest=False, classes=False), ("mse",), 10),
]

POWER = Cell("linear against 3-NN", Gaussians(1), 500, classifiers(3), ("error",))
