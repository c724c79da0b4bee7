"""Charts of the predictions themselves: ROC and precision-recall curves, and residuals."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from careo.core.arrays import Floats
from careo.core.metrics import BUILT_IN
from careo.render import style
from careo.render.document import Chart
from careo.render.translator import Translator
from careo.store.run import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_GRID = np.linspace(0, 1, 101)
_MOST_SPLITS, _MOST_POINTS, _BINS = 50, 500, 10

Curve = Callable[[Floats, Floats], Floats]
"""From the weight of the positives and of the negatives above each cut, to heights over the grid."""


def has_ranking(run: Run, model: str) -> bool:
    kept = (piece.predictions for piece in run.store.pieces(model))
    return next((each.get("score") is not None for each in kept if each is not None), False)


def ranking_curves(run: Run, models: Sequence[str], say: Translator) -> Iterator[Chart]:
    """For two classes, and models that have decision values or probabilities."""
    target = run.target
    if target.n_classes != 2 or not models or not run.is_defined(BUILT_IN["auc"]).any():
        return
    share = float(np.average(target.y == target.positive, weights=target.weights))
    labels = {"positive": str(target.decode(np.asarray(target.positive)))}
    labels["negative"] = str(target.decode(np.asarray(1 - target.positive)))

    def chart(kind: str, curve: Curve, chance: tuple[float, float]) -> Chart:
        def draw(figure: "Figure") -> None:
            axes = figure.add_subplot()
            entries = []
            for position, name in enumerate(models):
                (line,) = axes.plot(_GRID, mean_curve(run, name, curve), **style.series(position), markevery=0.25)
                entries.append((line, name))
            entries.append((axes.plot([0, 1], chance, color=style.GREY, linewidth=1)[0], say("curves.chance")))
            axes.set_xlabel(style.label(say(f"curves.{kind}.x", **labels), 44, 2))
            axes.set_ylabel(style.label(say(f"curves.{kind}.y", **labels), 30, 2))
            axes.set_ylim(-0.02, 1.02)
            style.legend(figure, entries)

        return Chart(kind, say(f"curves.{kind}.title"), say(f"curves.{kind}.reading"), draw)

    yield chart("roc", roc, (0, 1))
    yield chart("precision-recall", precision_recall, (share, share))


def roc(positives: Floats, negatives: Floats) -> Floats:
    return np.interp(_GRID, np.append(0, negatives / negatives[-1]), np.append(0, positives / positives[-1]))


def precision_recall(positives: Floats, negatives: Floats) -> Floats:
    """The precision at the first cut that reaches each recall, which is what average precision averages."""
    cuts = np.searchsorted(positives / positives[-1], np.maximum(_GRID - 1e-12, 1e-12))
    return positives[cuts] / (positives + negatives)[cuts]


def mean_curve(run: Run, model: str, curve: Curve) -> Floats:
    """One curve for each test set, averaged: only rows that one fit scored can be put in order."""
    usable = np.flatnonzero(run.completed[:, run.index(model)] & run.is_defined(BUILT_IN["auc"]))
    run = run.on_splits(usable[:_MOST_SPLITS])
    target, scores = run.target, np.asarray(run.predictions(model).get("score"))
    heights = []
    for split, start in zip(run.plan.splits, run.plan.offsets, strict=False):
        level = np.unique(-scores[start : start + len(split.test), target.positive], return_inverse=True)[1]
        weights = np.ones(len(level)) if target.weights is None else target.weights[split.test]
        is_positive = target.y[split.test] == target.positive
        heights.append(curve(*(np.bincount(level, weights * side).cumsum() for side in (is_positive, ~is_positive))))
    return np.mean(heights, axis=0) if heights else np.full(len(_GRID), np.nan)


def residual_chart(run: Run, model: str, say: Translator) -> Chart:
    def draw(figure: "Figure") -> None:
        done = run.on_splits(np.flatnonzero(run.completed[:, run.index(model)]))
        rows, first = np.unique(done.plan.test_rows, return_index=True)
        predicted = done.predictions(model).value[first]
        residuals = run.target.y[rows] - predicted
        order = np.argsort(predicted, kind="stable")
        shown = order[np.linspace(0, len(order) - 1, min(len(order), _MOST_POINTS)).round().astype(int)]
        bins = np.array_split(order, min(_BINS, len(order)))
        axes = figure.add_subplot()
        axes.axhline(0, color=style.INK, linewidth=1)
        axes.plot(predicted[shown], residuals[shown], "o", color=style.SKY, markersize=2.5, label=say("curves.row"))
        means = [[values[each].mean() for each in bins] for values in (predicted, residuals)]
        axes.plot(*means, "s-", color=style.RED, markersize=4, label=say("curves.residuals.mean"))
        axes.locator_params(axis="x", nbins=5)
        axes.set(xlabel=say("curves.residuals.x"), ylabel=say("curves.residuals.y"))
        style.legend(figure)

    reading = say("curves.residuals.reading", most=_MOST_POINTS)
    return Chart("residuals", say("curves.residuals.title", model=model), reading, draw)
