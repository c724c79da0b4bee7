"""Single tables: the scores for a paper, and where a model goes wrong as data."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from careo.comparison.units import score_text
from careo.core.arrays import Array, Floats
from careo.core.dataset import Dataset
from careo.core.errors import InputError
from careo.core.metrics import Metric
from careo.core.target import Target
from careo.data.columns import series_of
from careo.inference.standings import standings
from careo.render.translator import MISSING, Translator
from careo.store.run import Run


def paper_frame(run: Run, metrics: Mapping[str, Metric], say: Translator) -> pd.DataFrame:
    """Models by metrics, in the order of the first metric."""
    columns = {name: _cells(run, metric, say) for name, metric in metrics.items()}
    return pd.DataFrame(columns, pd.Index(list(next(iter(columns.values()))), name="model"))


def _cells(run: Run, metric: Metric, say: Translator) -> dict[str, str]:
    rows, cells = standings(run, metric), {}
    precision = next(((row.high - row.low) / 2 for row in rows if row.high > row.low), None)
    for row in rows:
        mean, low, high = (score_text(each, run, metric, precision, say) for each in (row.mean, row.low, row.high))
        cells[row.name] = mean if MISSING in (low, high) else f"{mean} ({say('common.range', low=low, high=high)})"
    return cells


def costs_frame(target: Target) -> pd.DataFrame:
    labels = np.asarray(target.classes).tolist()
    return pd.DataFrame(target.costs, labels, labels)


def confusion_counts(run: Run, model: str) -> pd.DataFrame:
    """True by predicted class. A row that was tested several times is shared among its predictions."""
    target = run.target
    if target.classes is None:
        raise InputError("a confusion matrix counts classes, and this run predicts numbers.")
    run = _completed(run, model)
    rows, size = run.plan.test_rows, target.n_classes
    cells = target.y[rows].astype(np.int64) * size + run.predictions(model).value
    counts = np.bincount(cells, 1 / np.bincount(rows)[rows], size**2).reshape(size, size)
    labels = target.classes.tolist()
    return pd.DataFrame(counts.round(9), pd.Index(labels, name="true"), pd.Index(labels, name="predicted"))


def hardest_rows(run: Run, model: str, data: Dataset | None) -> pd.DataFrame:
    """Every tested row, worst first. `data` has the user's index and identifiers, which a run does not keep."""
    run, target = _completed(run, model), run.target
    predictions = run.predictions(model)
    rows, row_of = np.unique(run.plan.test_rows, return_inverse=True)
    truth, times = target.y[run.plan.test_rows], np.bincount(row_of)

    def mean(values: Floats) -> Floats:
        return np.bincount(row_of, values) / times

    figures: dict[str, Floats] = {}
    prediction: Array
    if target.classes is None:
        prediction = mean(predictions.value)
        figures["error"] = mean(np.abs(predictions.value - truth))
    else:
        pairs, votes = np.unique(row_of * target.n_classes + predictions.value, return_counts=True)
        by_votes = pairs[np.lexsort((-votes, pairs // target.n_classes))]
        prediction = by_votes[np.unique(by_votes // target.n_classes, return_index=True)[1]] % target.n_classes
        figures["error"] = mean((predictions.value != truth).astype(float))
        if predictions.probability is not None:
            figures["proba_true"] = mean(predictions.probability[np.arange(len(truth)), truth])
    frame = pd.DataFrame({"true": target.decode(target.y[rows]), "prediction": target.decode(prediction), **figures})
    frame.index = pd.Index(target.row_ids[rows], name="row")
    if data is not None:
        if isinstance(data.X, pd.DataFrame | pd.Series):
            labels = data.X.index[rows]
            frame.index = labels if any(labels.names) or labels.nlevels > 1 else labels.rename("row")
        for position, column in reversed(list(enumerate(data.columns))):
            if column.role == "identifier" and column.name not in (*frame.columns, *frame.index.names):
                frame.insert(0, column.name, series_of(data.X, position).to_numpy()[rows])
    return frame.iloc[np.lexsort((figures.get("proba_true", np.zeros(len(rows))), -figures["error"]))]


def _completed(run: Run, model: str) -> Run:
    done = np.flatnonzero(run.completed[:, run.index(model)])
    if not len(done):
        raise InputError(f'"{model}" completed no split, so it has no predictions. Choose another model.')
    return run.on_splits(done)
