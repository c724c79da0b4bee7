"""Whether probabilities can be taken at their word: the parts of the Brier score, and a chart."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from careo.core.arrays import Floats
from careo.core.errors import InputError
from careo.core.metrics import BUILT_IN
from careo.inference.repeated.out_of_fold import OutOfFold
from careo.render import style
from careo.render.document import Chart, Table
from careo.render.translator import Translator
from careo.store.run import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PARTS = ("brier", "miscalibration", "discrimination", "uncertainty")
_BINS = 10


def has_probabilities(run: Run, model: str) -> bool:
    kept = (piece.predictions for piece in run.store.pieces(model))
    return next((each.probability is not None for each in kept if each is not None), False)


def calibration_frame(run: Run, models: Sequence[str]) -> pd.DataFrame:
    """NaN for the models that give no probabilities."""
    if run.target.classes is None:
        raise InputError("calibration is about the probabilities of classes, and this run predicts numbers.")
    parts = {name: _brier_parts(run, name) for name in models if has_probabilities(run, name)}
    if not parts:
        raise InputError("this run kept no probabilities. Add brier to the metrics, with a model that gives them.")
    frame = pd.DataFrame(parts.values(), list(parts), PARTS).sort_values("brier", kind="stable")
    return frame.reindex(pd.Index([*frame.index, *(name for name in models if name not in parts)], name="model"))


def _brier_parts(run: Run, model: str) -> Floats:
    """The CORP decomposition (Dimitriadis, Gneiting and Jordan, 2021), summed over classes as the Brier score is.

    With S the Brier score, c the probabilities after isotonic recalibration, and r the class's share:
    S(p) = [S(p) - S(c)] - [S(r) - S(c)] + S(r).
    """
    from scipy.optimize import isotonic_regression

    parts = np.zeros(len(PARTS))
    for said, happened, weights in _forecasts(run, model):
        # Equal probabilities must stay equal.
        level = np.unique(said, return_inverse=True)[1]
        sizes = np.bincount(level, weights)
        recalibrated = isotonic_regression(np.bincount(level, weights * happened) / sizes, weights=sizes).x[level]
        brier, best, constant = (
            float(weights @ np.square(p - happened)) for p in (said, recalibrated, weights @ happened)
        )
        parts += brier, max(brier - best, 0), max(constant - best, 0), constant
    return parts


def _forecasts(run: Run, model: str) -> list[tuple[Floats, Floats, Floats]]:
    """For each scored class: its probabilities, 1 where it was the truth, and weights that give the mean score."""
    run = run.on_splits(np.flatnonzero(run.completed[:, run.index(model)]))
    sample, probability = OutOfFold(run, BUILT_IN["brier"]).sample, run.predictions(model).probability
    assert probability is not None
    kept = sample.weights > 0
    weights = sample.weights[kept] / sample.total
    return [(probability[kept, i], (sample.y[kept] == i).astype(float), weights) for i in sample.scored_classes()]


def calibration_table(frame: pd.DataFrame, say: Translator) -> Table:
    header = [say("comparison.model"), *(say(f"calibration.{part}") for part in PARTS)]
    known = frame.dropna()
    rows = [[str(name), *(say.fixed(value, 4) for value in parts)] for name, *parts in known.itertuples()]
    return Table(header, rows, footnotes=[say("calibration.note")])


def calibration_chart(run: Run, models: Sequence[str], say: Translator) -> Chart:
    def draw(figure: "Figure") -> None:
        axes = figure.add_subplot()
        entries = [(axes.plot([0, 1], [0, 1], color=style.GREY, linewidth=1)[0], say("calibration.chart.perfect"))]
        for position, name in enumerate(models):
            (line,) = axes.plot(*_binned(run, name), markersize=4, **style.series(position))
            entries.append((line, name))
        axes.set(xlabel=say("calibration.chart.said"), ylabel=say("calibration.chart.happened"))
        style.legend(figure, entries)

    return Chart("calibration", say("calibration.chart.title"), say("calibration.chart.reading"), draw)


def _binned(run: Run, model: str) -> tuple[Floats, Floats]:
    """The mean probability and the share that came true, in bins of about equally many rows."""
    said, happened, weights = map(np.concatenate, zip(*_forecasts(run, model), strict=True))
    bins = np.searchsorted(np.quantile(said, np.arange(1, _BINS) / _BINS), said)
    sizes = np.bincount(bins, weights)
    used = sizes > 0
    return np.bincount(bins, weights * said)[used] / sizes[used], np.bincount(bins, weights * happened)[used] / sizes[
        used
    ]
