"""The cells of the study. The method's constants were chosen on TUNING; the docs report REPORTED."""

from collections.abc import Callable
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Lasso, LinearRegression, Ridge, RidgeClassifier
from sklearn.model_selection import ShuffleSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier

import careo
from benchmarks.calibration.learners import Blinkered, Logistic, equals, nested
from benchmarks.calibration.worlds import (
    Clusters,
    Echoes,
    Gaussians,
    InOrder,
    Series,
    Surface,
    Table,
    WeakTerm,
    positive_numbers,
    task_of,
)

_SERIES = 3
"""Raised whenever the method changes in answer to a reported cell, so that the report rests on fresh data sets."""


@dataclass(frozen=True)
class Cell:
    name: str
    world: Callable
    n: int
    models: dict
    metrics: tuple
    cv: object = None
    cost: float = 1
    """A dear cell gets so many times fewer data sets."""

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
        data = self.world(np.random.default_rng([crc32(self.key.encode()), number, _SERIES]), self.n)
        options = {"metrics": self.metrics, "cv": self.cv, "task": task_of(data), "n_jobs": 1, "findings": False}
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


def penalties(*alphas):
    return {"linear": LinearRegression(), **{f"ridge {alpha}": Ridge(alpha) for alpha in alphas}}


def lines(k):
    one_column = Blinkered(width=1, nearest=False, classes=False)
    return {"one column": one_column, "linear": LinearRegression(), f"{k}-NN": KNeighborsRegressor(k)}


def logistics(*inverse_penalties):
    return built_in(*(f"logistic:C={each}" for each in inverse_penalties))


def built_in(*specs):
    return {spec: spec for spec in specs}


def f2(y_true, y_pred):
    return 5 * (y_true @ y_pred) / (4 * y_true.sum() + y_pred.sum())


F2 = careo.Metric("own F2", f2, higher_is_better=True)
TREE = DecisionTreeClassifier(random_state=0)
RARE, RARER, RAREST = (0.9, 0.1), (0.95, 0.05), (0.97, 0.03)
THREE, FIVE = (1 / 3,) * 3, (0.35, 0.25, 0.2, 0.12, 0.08)
CHANCES = ("log_loss", "brier", "auc")
RANKS = ("error", "auc", "f1")
SIZES = ("mse", "mae")
SHARES = ("precision", "recall", "specificity", "mcc", "kappa")
OF_CLASSES = (*CHANCES, "error", "f1")
ENSEMBLES = ("forest", "boosting")
FINDING = ("auc", "f1", "average_precision")
LDA = {"LDA": LinearDiscriminantAnalysis()}
LOGISTIC = {"logistic": Logistic()}
LASSOS = {"lasso 0.01": Lasso(0.01), "lasso 0.03": Lasso(0.03)}
WINE, DEFAULTS = Table("winequality-red.csv", "alcohol"), Table("Default.csv", "default")
CHURN = Table("Telco-Customer-Churn.csv", "Churn", ("tenure", "MonthlyCharges", "Contract", "InternetService"))

TUNING = [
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
    Cell("two equal 1-NN", Gaussians(0.5, 4, informative=4), 150, equals(2), ("error",)),
    Cell("two equal 1-NN, numbers", Echoes(4), 150, equals(2, classes=False), SIZES),
    Cell("power", Gaussians(1.05, 4), 450, classifiers(3), ("error",)),
    Cell("power", Gaussians(1, 5), 520, classifiers(3), ("error",)),
    Cell("weak column", WeakTerm(2, 400), 400, nested(3), (*SIZES, "r2")),
    Cell("weak column", WeakTerm(3, 150, 6), 150, nested(6), SIZES),
    Cell("weak column", WeakTerm(2, 300), 300, nested(3), SIZES, 10),
    Cell("weak square", WeakTerm(1.5, 600, 2, squared=True), 600, nested(2), SIZES),
    Cell("weak column, classes", WeakTerm(2, 400, classes=True), 400, nested(3, classes=True), (*CHANCES, "error")),
    Cell("weak column alone", WeakTerm(2.2, 300, 2, 0, True), 300, nested(2, classes=True), (*CHANCES, "error")),
    Cell("penalties", Surface(4), 150, penalties(1, 5, 30), SIZES),
    Cell("penalties, 15 features", Surface(15, 0.3), 120, penalties(0.5, 1, 10), SIZES),
    Cell("penalties, weak signal", WeakTerm(2, 200, 6, 0.15), 200, penalties(1, 20, 60), ("mse", "r2")),
    Cell(
        "penalties, logistic",
        Gaussians(0.6, 6),
        250,
        logistics(10, 1, 0.25),
        CHANCES[:2],
    ),
    Cell("penalties, lasso", Surface(8, 0.3), 150, penalties(5) | LASSOS, SIZES),
    Cell("close k-NN", Surface(3), 300, {f"{k}-NN": KNeighborsRegressor(k) for k in (30, 31, 36)}, SIZES),
    Cell("3% positives", Gaussians(1, 4, RAREST), 700, LOGISTIC | voters(5, 15), FINDING),
    Cell("3% positives", Gaussians(1.3, 4, RAREST), 900, LDA | classifiers(5), FINDING),
    Cell("3% positives", Gaussians(0.8, 4, RAREST), 600, LDA | voters(1, 5), FINDING),
    Cell("4% positives", Gaussians(1.2, 3, (0.96, 0.04), stretch=1.5), 400, densities(), FINDING),
    Cell("4 groups", Clusters(25), 100, regressors(7), SIZES),
    Cell("5 groups", Clusters(24, shared=0.3), 120, regressors(1, 7), SIZES),
    Cell("6 groups", Clusters(20), 120, lines(9), SIZES),
    Cell("7 groups", Clusters(20), 140, regressors(1, 7), SIZES),
    Cell("6 groups, classes", Clusters(25, classes=True), 150, classifiers(1, 7), ("error", "auc")),
    Cell("4 strong groups", Clusters(20, shared=0.85), 80, lines(9), SIZES),
    Cell("5 strong groups", Clusters(20, shared=0.7), 100, lines(9), SIZES),
    Cell("8 strong groups", Clusters(15, shared=0.85), 120, lines(9), SIZES),
    Cell("9 strong groups", Clusters(20, shared=0.7), 180, regressors(7), SIZES),
    Cell("14 strong groups", Clusters(10, shared=0.7), 140, lines(9), SIZES),
    *(Cell(f"time, {r}", Series(r), n, regressors(1, 7), SIZES) for r, n in ((0, 120), (0.7, 300), (0.9, 600))),
    Cell("time, classes", Series(0.6, classes=True), 300, classifiers(1, 7), ("error", "auc")),
    Cell("time, trend", Series(0.4, trend=2.5), 400, regressors(7), SIZES),
    Cell("time, change", Series(0.4, change=1.5), 400, regressors(7), SIZES),
    Cell("time, weak column", InOrder(WeakTerm(2, 400)), 400, nested(3), SIZES),
    *(Cell("t3 noise", Surface(4, noise="t3"), n, regressors(), SIZES) for n in (60, 120, 600, 2000)),
    Cell("t5 noise", Surface(3, noise="t5"), 150, regressors(), SIZES),
    Cell("log-normal noise", Surface(4, noise="lognormal"), 150, regressors(), SIZES),
    Cell("probabilities of 0", Gaussians(0.9, 4), 250, voters(7, 21), ("log_loss",)),
]

INDEPENDENT_ROWS = [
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
    Cell("10% positives", Gaussians(1.1, 4, RARE), 400, classifiers(5), (F2,), cost=2),
    Cell("numbers", Surface(4, 0.4), 600, regressors(1, 9), SIZES, 10),
]

ONE_WEAK_TERM = [
    Cell("degree 1 against 2", WeakTerm(2, 2000, 2, squared=True), 2000, nested(2), (*SIZES, "rmse", "r2")),
    Cell("weak column", WeakTerm(2.5, 200, 5), 200, nested(5), SIZES),
    Cell("useless column", WeakTerm(0, 500, 4), 500, nested(4), SIZES),
    Cell("weak column", WeakTerm(2.5, 1000, 4), 1000, nested(4), SIZES, 10),
    Cell("weak column, classes", WeakTerm(2.5, 600, 4, 1.5, True), 600, nested(4, classes=True), OF_CLASSES),
]

CLOSE_PENALTIES = [
    Cell("least squares, ridge 1", Surface(6, 0.3), 100, penalties(1), (*SIZES, "r2")),
    Cell("least squares, ridge 1 and 3", Surface(10, 0.3), 500, penalties(1, 3), SIZES),
    Cell("logistic, C 2 and 1", Gaussians(0.8, 5), 400, logistics(2, 1), CHANCES[:2]),
    Cell("least squares, lasso 0.01 and 0.03", Surface(6, 0.3), 250, penalties() | LASSOS, ("mse",)),
]

FEW_POSITIVES = [
    Cell("3% positives", Gaussians(1.1, 5, RAREST), 1000, LDA | LOGISTIC | voters(5), FINDING),
    Cell("3% positives, two densities", Gaussians(1.2, 4, RAREST, stretch=1.5), 500, densities(), FINDING),
]

GROUPS = [
    Cell("4 groups", Clusters(30), 120, lines(7), SIZES),
    Cell("5 groups", Clusters(30), 150, lines(7), SIZES),
    Cell("6 groups", Clusters(30), 180, regressors(1, 9), (*SIZES, "r2")),
    Cell("10 strong groups", Clusters(20, shared=0.75), 200, lines(7), SIZES),
    Cell("5 groups, two classes", Clusters(40, classes=True), 200, densities(), ("error", *CHANCES)),
    Cell("12 groups", Clusters(15), 180, regressors(1, 9), SIZES),
    Cell("60 uneven groups, two classes", Clusters(6, uneven=True, classes=True), 360, classifiers(1, 9), RANKS),
]

TIME = [
    Cell("time, correlation 0.5", Series(0.5), 150, regressors(1, 5), SIZES),
    Cell("time, correlation 0.9", Series(0.9), 1000, regressors(1, 15), SIZES),
    Cell("time, correlation 0.8, two classes", Series(0.8, classes=True), 500, classifiers(1, 9), ("error", "auc")),
    Cell("time, a weak column", InOrder(WeakTerm(2.5, 600, 4)), 600, nested(4), SIZES),
    Cell("time, a trend", Series(0.5, trend=3), 600, regressors(9), SIZES),
    Cell("time, a change of regime", Series(0.5, change=1), 600, regressors(9), SIZES),
]

HEAVY_TAILS = [
    Cell("t3 noise", Surface(3, 0.5, "t3"), 100, regressors(5), SIZES),
    Cell("t3 noise", Surface(3, 0.5, "t3"), 1000, regressors(9), SIZES),
    Cell("log-normal noise", Surface(3, 0.5, "lognormal"), 300, regressors(9), SIZES),
    Cell("probabilities of 0", Gaussians(1, 3), 200, voters(9, 25), ("log_loss",)),
]

REAL_MODELS_AND_TABLES = [
    Cell("numbers, ensembles", Surface(5, 0.6), 200, built_in("linear", *ENSEMBLES), SIZES, cost=5),
    Cell("Telco churn, ensembles", CHURN, 250, built_in("logistic", *ENSEMBLES), (*RANKS[:2], "brier"), cost=5),
    Cell("red wine", WINE, 200, regressors(1, 7), (*SIZES, "r2")),
    Cell("Default, 3% positives", DEFAULTS, 1000, densities() | voters(5), ("error", *FINDING[:2], "brier")),
]

REPORTED = {
    "Independent rows": INDEPENDENT_ROWS,
    "One weak term": ONE_WEAK_TERM,
    "Close penalties": CLOSE_PENALTIES,
    "Few positives": FEW_POSITIVES,
    "Groups": GROUPS,
    "Time order": TIME,
    "Heavy tails": HEAVY_TAILS,
    "Ensembles and real tables": REAL_MODELS_AND_TABLES,
}

# Half samples take 1,100 fits a pair, so only a few cells try them.
HALF_SAMPLES = [
    Cell("linear against 1-NN", Surface(4, 0.5), 200, penalties() | {"1-NN": KNeighborsRegressor(1)}, ("mse",), cost=2),
    Cell(
        "weak column",
        WeakTerm(2, 300, 1, 0),
        300,
        penalties(1e12),
        ("mse",),
        cost=2,
    ),
    Cell("10% positives", Gaussians(1.1, 3, RARE), 320, classifiers(5), ("auc", "f1"), cost=4),
    Cell("equal models, noise", Gaussians(0), 280, classifiers(1), ("error",)),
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

POWER = Cell("linear against 3-NN", Gaussians(1), 500, classifiers(3), ("error",), cost=0.4)
