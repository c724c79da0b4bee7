"""A model's loss taken apart on real data."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from careo.analyses.bias_variance.compute import Decomposed, rounds_for, take_apart
from careo.analyses.bias_variance.document import bias_variance_document
from careo.analyses.shared.estimate import columns
from careo.analyses.shared.losses import resolve_loss
from careo.analyses.shared.result import AlongFlexibility, experiment_on, task_implied
from careo.analyses.shared.u_curve import u_curves
from careo.core.target import Task
from careo.data.intake import make_dataset
from careo.execution.experiment import Experiment, Workers
from careo.render.document import Document
from careo.render.progress import Progress
from careo.render.translator import Translator


def bias_variance(
    models: Any,
    X: Any,
    y: Any,
    *,
    loss: str | None = None,
    n_train: int | None = None,
    findings: bool = True,
    cv: Any = None,
    groups: Any = None,
    time: Any = None,
    gap: int | None = None,
    sample_weight: Any = None,
    task: Task | None = None,
    positive: Any = None,
    classes: Sequence[Any] | None = None,
    features: Sequence[Any] | None = None,
    drop: Sequence[Any] | None = None,
    categorical: Sequence[Any] | None = None,
    na: Any = None,
    holdout: tuple[Any, Any] | None = None,
    scale: bool = True,
    random_state: int | None = 0,
    n_jobs: int | None = -1,
    progress: bool | Progress | None = None,
    engine: str = "auto",
    executor: Any = None,
    timeout: float | None = None,
) -> "BiasVariance":
    """Split each model's loss into variance and the rest: bias² and noise, which data cannot tell apart.

    `loss` is `"mse"` for numbers, and `"error"` (the default), `"brier"` or `"log_loss"` for classes.
    A variance needs training sets that share no row, so `n_train` is at most about half of the rows.
    `options` are those of `compare` on columns, groups, time, weights, splits, seed and workers.
    """
    workers = Workers(n_jobs, executor, timeout, Progress.of(progress), engine)
    data = make_dataset(
        X,
        y,
        task=task or task_implied(models, loss),
        positive=positive,
        groups=groups,
        time=time,
        sample_weight=sample_weight,
        features=features,
        drop=drop,
        categorical=categorical,
        classes=classes,
        holdout=holdout,
        na=na,
    )
    chosen = resolve_loss(loss, data.target)
    experiment = experiment_on(
        models, data, chosen, rounds_for(chosen), workers, cv=cv, gap=gap, scale=scale, random_state=random_state
    )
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

    def _own_document(self, say: Translator) -> Document:
        return bias_variance_document(self._decomposed, self._curves, say)

    def _fields(self, say: Translator) -> dict[str, Any]:
        own, target = self._decomposed, self._decomposed.loss.target
        about = {"task": target.task, "rows": target.n_rows, "loss": own.loss.metric.name, "n_train": own.terms.n_train}
        return self._fields_with(say, **about) | {"noise_floor": own.bounds}
