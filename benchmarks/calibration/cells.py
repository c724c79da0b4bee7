"""The cells of the study. The method's constants were chosen on SETTLING; the docs report REPORTED."""

from collections.abc import Callable
from dataclasses import dataclass

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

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


def classifiers(*ks):
    return {"linear": RidgeClassifier(alpha=1e-3), **{f"{k}-NN": KNeighborsClassifier(k) for k in ks}}


def regressors(*ks, alpha=20):
    neighbours = {f"{k}-NN": KNeighborsRegressor(k) for k in ks}
    return {"linear": LinearRegression(), "ridge": Ridge(alpha=alpha), **neighbours}


def densities():
    return {"LDA": LinearDiscriminantAnalysis(), "naive Bayes": GaussianNB()}


RARE, RARER = (0.9, 0.1), (0.95, 0.05)
RANKS = ("error", "auc", "f1")
SIZES = ("mse", "mae")

SETTLING = [
    Cell("classes", Gaussians(0.85), 150, classifiers(1, 9), (*RANKS, "average_precision")),
    Cell("classes, low dimension", Gaussians(0.5, 2), 400, classifiers(1, 3), RANKS),
    Cell("rare errors", Gaussians(2.3, 4), 250, classifiers(1, 5), RANKS),
    Cell("10% positives", Gaussians(0.9, 4, RARE), 250, classifiers(1, 9), (*RANKS, "balanced_accuracy")),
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
REPORTED = []
