"""How often a decision's promises hold, in worlds whose truth is known.

    python -m benchmarks.decisions [--tables 400] [regret] [noise] [threshold]

- regret: the recommended model's true regret is within its stated bound.
- noise: on a target that the features say nothing about, a model is recommended.
- threshold: the interval holds the score that the fitted model, with its threshold, has on fresh rows.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import balanced_accuracy_score, f1_score

import careo

FRESH_ROWS, TRAINING_SETS = 20_000, 150
ROWS_IN_A_GROUP = 10


def slightly_curved(rng, n):
    """The straight line is truly worse, by about as much as 200 rows can just show."""
    X = rng.normal(size=(n, 1))
    return X, X[:, 0] + 0.15 * (X[:, 0] ** 2 - 1) + rng.normal(size=n)


def wave(rng, n):
    X = rng.uniform(-3, 3, size=(n, 1))
    return X, np.sin(X[:, 0]) + 0.5 * rng.normal(size=n)


def many_weak_columns(rng, n):
    X = rng.normal(size=(n, 20))
    return X, 0.3 * X.sum(axis=1) + rng.normal(size=n)


def bent_boundary(rng, n):
    X = rng.normal(size=(n, 3))
    return X, (rng.random(n) < expit(2 * X[:, 0] + 0.6 * X[:, 1] ** 2 - 0.6)).astype(int)


def one_in_five(rng, n):
    X = rng.normal(size=(n, 4))
    return X, (rng.random(n) < expit(1.5 * X[:, 0] + X[:, 1] - 2)).astype(int)


def grouped(rng, n):
    X, y = slightly_curved(rng, n)
    return X, y + np.repeat(0.7 * rng.normal(size=n // ROWS_IN_A_GROUP + 1), ROWS_IN_A_GROUP)[:n]


def noise_of_numbers(rng, n):
    return rng.normal(size=(n, 5)), rng.normal(size=n)


def noise_of_classes(rng, n):
    return rng.normal(size=(n, 5)), rng.integers(2, size=n)


def noise_in_groups(rng, n):
    """Features and target both vary by group, and still have nothing to do with each other."""
    X, y = noise_of_numbers(rng, n)
    shifts = np.repeat(rng.normal(size=(n // ROWS_IN_A_GROUP, 6)), ROWS_IN_A_GROUP, axis=0)
    return X + shifts[:, :5], y + shifts[:, 5]


@dataclass(frozen=True)
class Cell:
    world: Callable
    rows: int
    models: str
    metric: str
    split_by: str = "rows"
    options: dict = field(default_factory=dict)

    def __str__(self):
        return f"{self.world.__name__}, {self.rows} {self.split_by} | {self.models} | {self.metric}"

    def compare(self, X, y, **options):
        by = {"groups": np.arange(len(y)) // ROWS_IN_A_GROUP, "time": np.arange(len(y))}
        options |= {name: values for name, values in by.items() if self.split_by == f"rows by {name}"}
        return careo.compare(
            self.models, X, y, metrics=self.metric, findings=False, n_jobs=1, **self.options, **options
        )

    def results(self, tables):
        for seed in range(tables):
            yield self.compare(*self.world(np.random.default_rng(seed), self.rows), random_state=seed)


COSTS = {"costs": {"false_positive": 1, "false_negative": 5}}
REGRET = [
    Cell(slightly_curved, 200, "linear,poly:degree=2", "mse"),
    Cell(wave, 100, "poly:degree=1..6", "mse"),
    Cell(many_weak_columns, 100, "linear,ridge:alpha=3,10,30,100", "mae"),
    Cell(bent_boundary, 300, "knn:k=5,9,15,25,45,75", "error"),
    Cell(bent_boundary, 300, "logistic,lda,qda,naive-bayes", "error"),
    Cell(bent_boundary, 300, "logistic,lda,qda,naive-bayes", "auc"),
    Cell(grouped, 300, "linear,poly:degree=2,3", "mse", "rows by groups"),
]
NOISE = [
    Cell(noise_of_classes, 30, "logistic,lda,naive-bayes,knn:k=1,3,7", "error"),
    Cell(noise_of_classes, 200, "logistic,lda,naive-bayes,knn:k=1,5,25", "error"),
    Cell(noise_of_classes, 200, "logistic,lda,naive-bayes,knn:k=1,5,25", "auc"),
    Cell(noise_of_numbers, 200, "linear,ridge:alpha=100,1000,knn:k=25,100", "mse"),
    Cell(noise_of_numbers, 120, "linear,ridge:alpha=100,1000,knn:k=25", "mse", "rows by time"),
    Cell(noise_in_groups, 40, "linear,ridge:alpha=100,knn:k=5", "mse", "rows by groups"),
    Cell(noise_in_groups, 200, "linear,ridge:alpha=100,knn:k=25", "mse", "rows by groups"),
]
THRESHOLD = [
    Cell(one_in_five, 200, "logistic", "f1"),
    Cell(one_in_five, 1000, "logistic", "f1"),
    Cell(one_in_five, 200, "logistic", "cost", options=COSTS),
    Cell(one_in_five, 1000, "logistic", "cost", options=COSTS),
    Cell(one_in_five, 300, "naive-bayes", "balanced_accuracy"),
    Cell(bent_boundary, 300, "lda", "error"),
]
ON_FRESH_ROWS = {
    "f1": f1_score,
    "balanced_accuracy": balanced_accuracy_score,
    "error": lambda y, predicted: np.mean(y != predicted),
    "cost": lambda y, predicted: np.mean((predicted > y) + 5 * (predicted < y)),
}


def true_losses(cell, training_sets=TRAINING_SETS):
    """Each model's expected loss when trained on nine tenths of the rows, from fresh training and test sets."""
    rng, size, scores = np.random.default_rng(10**6), cell.rows * 9 // 10, []
    for _ in range(training_sets):
        X, y = map(np.concatenate, zip(cell.world(rng, size), cell.world(rng, 5000), strict=True))
        split = np.arange(size), np.arange(size, len(y))
        scores.append(Cell(cell.world, len(y), cell.models, cell.metric).compare(X, y, cv=[split]).scores())
    return pd.concat(scores).mean() * (-1 if scores[0].attrs["higher_is_better"] else 1)


def regret_holds(cell, tables, training_sets=TRAINING_SETS):
    """Of the tables that get a model with a bound."""
    losses = true_losses(cell, training_sets)
    choices = (result.recommendation() for result in cell.results(tables))
    return [losses[each.model] - losses.min() <= each.regret for each in choices if not np.isnan(each.regret)]


def noise_is_recommended(cell, tables):
    return [result.recommendation().model is not None for result in cell.results(tables)]


def threshold_covers(cell, tables):
    X, y = cell.world(np.random.default_rng(10**6), FRESH_ROWS)
    covered = []
    for result in cell.results(tables):
        cut = result.threshold(cell.models)
        truth = ON_FRESH_ROWS[cell.metric](y, result.fit(cell.models, threshold=cut.value).predict(X))
        covered.append(cut.low <= truth <= cut.high)
    return covered


STUDIES = {
    "regret": (regret_holds, REGRET),
    "noise": (noise_is_recommended, NOISE),
    "threshold": (threshold_covers, THRESHOLD),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("studies", nargs="*", metavar="STUDY")
    parser.add_argument("--tables", type=int, default=400)
    arguments = parser.parse_args()
    for name in arguments.studies or STUDIES:
        study, cells = STUDIES[name]
        for cell in cells:
            outcomes = study(cell, arguments.tables)
            print(f"| {name} | {cell} | {np.mean(outcomes):.1%} of {len(outcomes)} |", flush=True)


if __name__ == "__main__":
    main()
