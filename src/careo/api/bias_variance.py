"""A model's loss taken apart on real data."""

from typing import Any

import pandas as pd

from careo.analysis.bias_variance import Decomposed, rounds_for, take_apart
from careo.analysis.estimate import columns
from careo.analysis.u_curve import u_curves
from careo.api.analysis import AlongFlexibility, experiment_on
from careo.execution.experiment import Experiment
from careo.report.bias_variance import bias_variance_document
from careo.report.document import Document
from careo.report.voice import Voice


def bias_variance(
    models: Any,
    X: Any,
    y: Any,
    *,
    loss: str | None = None,
    n_train: int | None = None,
    findings: bool = True,
    **options: Any,
) -> "BiasVariance":
    """Split each model's loss into variance and the rest: bias² and noise, which data cannot tell apart.

    `loss` is `"mse"` for numbers, and `"error"` (the default), `"brier"` or `"log_loss"` for classes.
    A variance needs training sets that share no row, so `n_train` is at most about half of the rows.
    `options` are those of `compare` on columns, groups, time, weights, splits, seed and workers.
    """
    experiment, chosen = experiment_on(models, X, y, loss, rounds_for, **options)
    return BiasVariance(take_apart(experiment, chosen, n_train), experiment if findings else None)


class BiasVariance(AlongFlexibility):
    """Made by `bias_variance`."""

    def __init__(self, decomposed: Decomposed, experiment: Experiment | None) -> None:
        terms = decomposed.terms
        super().__init__(decomposed.log, u_curves(decomposed.log.models, terms.loss, terms.train), experiment)
        self._decomposed = decomposed

    def summary(self) -> pd.DataFrame:
        """One row a model: `loss` = `variance` + `bias2_plus_noise`, each with `<name>_se`; `train`; `n_train`."""
        terms = self._decomposed.terms
        figures = columns(loss=terms.loss, variance=terms.variance, bias2_plus_noise=terms.rest)
        return self._by_model(figures | {"train": terms.train, "n_train": terms.n_train})

    def noise_floor(self) -> pd.DataFrame:
        """Bounds on the loss that no model can go below, by method: `low`, `high`, the `se` of `high`, `rows` used."""
        return pd.DataFrame(self._decomposed.bounds).set_index("method")

    def _own_document(self, say: Voice) -> Document:
        return bias_variance_document(self._decomposed, self._curves, say)

    def _fields(self, say: Voice) -> dict[str, Any]:
        own, target = self._decomposed, self._decomposed.loss.target
        about = {"task": target.task, "rows": target.n_rows, "loss": own.loss.metric.name, "n_train": own.terms.n_train}
        return self._fields_with(say, **about) | {"noise_floor": own.bounds}
