"""Coverage on one fixed test set, and how often the gate passes a model that is worse by exactly the margin.

python -m benchmarks.calibration.outside [--replicates N] [--seed N] [PART OF A CELL'S NAME ...]
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit
from sklearn import metrics

import careo
from benchmarks.calibration.cells import Cell, classifiers, regressors
from benchmarks.calibration.truth import expected_scores
from benchmarks.calibration.worlds import Gaussians, Surface

MODELS = ("a", "b")
POPULATION = 1_000_000

_TRUE_SCORE = {
    "error": lambda y, p: np.mean(y != (p > 0.5)),
    "f1": lambda y, p: metrics.f1_score(y, p > 0.5),
    "balanced_accuracy": lambda y, p: metrics.balanced_accuracy_score(y, p > 0.5),
    "auc": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
    "log_loss": metrics.log_loss,
    "mse": metrics.mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "r2": metrics.r2_score,
    "score": lambda _, scores: np.mean(scores),
}


def _noise(rng, n, group=1, memory=0.0):
    """Standard normal, for two models that share half of it; in groups, or remembering its past."""
    noise = rng.standard_normal((3, n))
    if group > 1:
        noise = (noise + np.repeat(rng.standard_normal((3, n // group)), group, axis=1)) / np.sqrt(2)
    if memory:
        noise[:, 1:] *= np.sqrt(1 - memory**2)
        noise = lfilter([1], [1, -memory], noise)
    return (noise[0] + noise[1:]) / np.sqrt(2)


def classes(shift, share=0.5, **dependence):
    def draw(rng, n):
        y = np.zeros(n, dtype=int)
        while not 2 <= y.sum() <= n - 2:
            y = (rng.random(n) < share) * 1
        shifts = np.array([[shift], [0.8 * shift]])
        evidence = (shifts + _noise(rng, n, **dependence)) * (2 * y - 1)
        return y, expit(2 * shifts * evidence + np.log(share / (1 - share)))

    return draw


def numbers(freedom=None, **dependence):
    def draw(rng, n):
        y, errors = 2 * rng.standard_normal(n), _noise(rng, n, **dependence) * [[1], [1.15]]
        return y, y + (errors / np.sqrt(rng.chisquare(freedom, n) / freedom) if freedom else errors)

    return draw


def ratings(rng, n):
    return None, np.clip(np.round(_noise(rng, n) + np.array([[5.2], [4.9]])), 1, 5)


def seeded_answers(spread):
    """Each seed moves a model's skill by a normal amount with this spread. The items stay."""

    def draw(rng, n, seeds=1):
        skill = rng.normal([[1.0], [0.8]], spread, (2, n if n == POPULATION else seeds))
        difficulty = _noise(rng, n)
        if seeds == 1:
            return None, 1.0 * (skill + rng.normal(0, 0.5, (2, n)) > difficulty)
        return None, 1.0 * (skill[..., None] + rng.normal(0, 0.5, (2, seeds, n)) > difficulty[:, None]).reshape(2, -1)

    return draw


@dataclass(frozen=True)
class FixedCell:
    name: str
    draw: Callable
    n: int
    metric: str
    beside: dict = field(default_factory=dict)
    """Columns that describe the rows, by their argument's name."""
    seeds: int = 1

    def truth(self, rng):
        y, predicted = self.draw(rng, POPULATION)
        return [_TRUE_SCORE[self.metric](y, own) for own in predicted]

    def result(self, rng):
        y, predicted = self.draw(rng, self.n, *[self.seeds] * (self.seeds > 1))
        table = pd.DataFrame({**dict(zip(MODELS, predicted, strict=True)), **self.beside})
        named = {key: key for key in self.beside}
        if self.seeds > 1:
            table["seed"], table["row"] = np.divmod(np.arange(len(table)), self.n)
        if y is None:
            return careo.from_item_scores(table, **named)
        return careo.from_predictions(table.assign(y=y), truth="y", metrics=self.metric, **named)


def _groups(n, size):
    return {"groups": np.arange(n) // size}


FIXED = [
    FixedCell("16% errors", classes(1), 50, "error"),
    FixedCell("16% errors", classes(1), 1000, "error"),
    FixedCell("1% errors", classes(2.3), 200, "error"),
    FixedCell("weights of 1 and 5", classes(1.3), 50, "error", {"sample_weight": 1 + 4 * (np.arange(50) < 10)}),
    FixedCell("even classes", classes(1), 50, "auc"),
    FixedCell("well separated", classes(1.7), 100, "auc"),
    FixedCell("even classes", classes(1), 50, "log_loss"),
    FixedCell("even classes", classes(1), 500, "log_loss"),
    FixedCell("20% positives", classes(0.7, 0.2), 50, "auc"),
    FixedCell("20% positives", classes(1, 0.2), 50, "f1"),
    FixedCell("20% positives", classes(1, 0.2), 50, "balanced_accuracy"),
    FixedCell("20% positives", classes(0.7, 0.2), 50, "average_precision"),
    FixedCell("10% positives", classes(1, 0.1), 1000, "auc"),
    FixedCell("normal errors", numbers(), 50, "mse"),
    FixedCell("normal errors", numbers(), 50, "mae"),
    FixedCell("normal errors", numbers(), 50, "r2"),
    FixedCell("normal errors", numbers(), 2000, "mse"),
    FixedCell("t3 errors", numbers(3), 50, "mae"),
    FixedCell("t5 errors", numbers(5), 50, "mse"),
    FixedCell("t3 errors", numbers(3), 200, "mse"),
    FixedCell("ratings, mostly 5 of 5", ratings, 50, "score"),
    FixedCell("lognormal scores", lambda rng, n: (None, np.exp(_noise(rng, n) + np.array([[0], [0.2]]))), 50, "score"),
    FixedCell("10 groups", classes(1, group=5), 50, "error", _groups(50, 5)),
    FixedCell("20 groups, 5% errors", classes(1.65, group=20), 400, "error", _groups(400, 20)),
    FixedCell("10 groups", numbers(group=5), 50, "mse", _groups(50, 5)),
    FixedCell("in time, correlation 0.7", numbers(memory=0.7), 200, "mse", {"time": np.arange(200)}),
    FixedCell("2 seeds", seeded_answers(0.3), 500, "score", seeds=2),
    FixedCell("3 seeds", seeded_answers(0.3), 500, "score", seeds=3),
    FixedCell("5 seeds", seeded_answers(0.1), 50, "score", seeds=5),
]


@dataclass(frozen=True)
class ResampledCell:
    """Two models that careo fits on its default splits."""

    cell: Cell

    def __getattr__(self, name):
        return self.cell.metrics[0] if name == "metric" else getattr(self.cell, name)

    def truth(self, rng):
        return expected_scores(self.cell, round(0.9 * self.cell.n), rng, fits=400)[0]

    def result(self, rng):
        models = dict(zip(MODELS, self.cell.models.values(), strict=True))
        return careo.compare(models, **self.cell.world(rng, self.cell.n), metrics=self.metric, n_jobs=1)


RESAMPLED = [
    ResampledCell(Cell("repeated 10-fold, linear and 3-NN", Gaussians(1), 200, classifiers(3), ("error",))),
    ResampledCell(Cell("repeated 10-fold, rare errors", Gaussians(2), 200, classifiers(1), ("error",))),
    ResampledCell(Cell("repeated 10-fold, linear and ridge", Surface(), 100, regressors(alpha=40), ("mse",))),
]


def measure(cell, replicates, seed=0):
    """The shares of data sets in which: each interval held its true value; the gate passed the worse model."""
    rng, hits = np.random.default_rng([seed, cell.n, *cell.name.encode()]), []
    a, b = cell.truth(rng)
    higher = cell.metric not in ("error", "log_loss", "mse", "mae")
    new, old = MODELS if (a < b) == higher else MODELS[::-1]
    for _ in range(replicates):
        result = cell.result(rng)
        summary, gate = result.summary(), careo.gate(result, new=new, old=old, margin=abs(a - b))
        held = [summary.low[name] <= true <= summary.high[name] for name, true in zip(MODELS, (a, b), strict=True)]
        hits.append(
            [*held, gate.difference.low <= (a - b if new == "a" else b - a) <= gate.difference.high, bool(gate)]
        )
    first, second, difference, passed = np.mean(hits, axis=0)
    return min(first, second), difference, passed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--replicates", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    print("| Case | Rows | Metric | One model, % | Difference, % | Gate passes, % |\n|---|--:|---|--:|--:|--:|")
    for cell in (*FIXED, *RESAMPLED):
        if not given.names or any(part in f"{cell.name} {cell.metric}" for part in given.names):
            shares = " | ".join(f"{100 * share:.1f}" for share in measure(cell, given.replicates, given.seed))
            print(f"| {cell.name} | {cell.n:,} | `{cell.metric}` | {shares} |", flush=True)


if __name__ == "__main__":
    main()
