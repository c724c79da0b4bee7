"""A model's loss taken apart on real data."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from careo.analyses.bias_variance.compute import Decomposed, rounds_for, take_apart
from careo.analyses.bias_variance.document import bias_variance_document, next_step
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
    params: Mapping[str, Any] | None = None,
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
    """Split each model's loss into variance and the rest, which is bias² plus noise.

    With one target for each row, bias² and noise cannot be told apart. Noise is the same for all models, so
    differences in the rest are differences in bias².

    Parameters
    ----------
    models, X, y : object
        The models and the data, as in `compare`.
    loss : "mse", "error", "brier" or "log_loss", optional
        By default "mse" for numbers and "error" for classes.
    n_train : int, optional
        The number of training rows. A variance needs training sets that share no row, so this is at most 45% of
        the rows, or 30% for "error".
    findings : bool, default=True
        Whether to check the data for flaws that would spoil the figures, such as a leak.
    cv, groups, time, gap, holdout, random_state : optional
        The splits, as in `compare`.
    sample_weight, params, task, positive, classes, features, drop, categorical, na, scale : optional
        How the data is used, as in `compare`.
    n_jobs, progress, engine, executor, timeout : optional
        How the fits run, as in `compare`.

    Returns
    -------
    BiasVariance
        Print it for the reading.

    Examples
    --------
    >>> import careo
    >>> from sklearn.datasets import load_diabetes
    >>> result = careo.bias_variance("knn:k=1,50", *load_diabetes(return_X_y=True))
    >>> result.summary()["variance"].idxmax()
    'knn(k=1)'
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
        params=params,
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
    """Each model's loss, as variance plus the sum of bias² and noise.

    Made by `bias_variance`.
    """

    def __init__(self, decomposed: Decomposed, experiment: Experiment | None) -> None:
        terms = decomposed.terms
        super().__init__(decomposed.log, u_curves(decomposed.log.models, terms.loss, terms.train), experiment)
        self._decomposed = decomposed

    def summary(self) -> pd.DataFrame:
        """Give each model's loss and its two parts.

        Returns
        -------
        pandas.DataFrame
            A row for each model: `loss` = `variance` + `bias2_plus_noise`, each with its standard error in
            `<name>_se`; the training loss `train`; and the number of training rows `n_train`.
        """
        terms = self._decomposed.terms
        figures = columns(loss=terms.loss, variance=terms.variance, bias2_plus_noise=terms.rest)
        return self._by_model(figures | {"train": terms.train, "n_train": terms.n_train})

    def noise_floor(self) -> pd.DataFrame:
        """Bound the loss that no model can go below with these features.

        Returns
        -------
        pandas.DataFrame
            A row for each method: the bounds `low` and `high`, the standard error `se` of `high`, and the number of
            `rows` used.
        """
        return pd.DataFrame(self._decomposed.bounds).set_index("method")

    def _own_document(self, say: Translator) -> Document:
        return bias_variance_document(self._decomposed, self._curves, say)

    def _next_step(self) -> tuple[str, str | None]:
        return next_step(self._decomposed)

    def _fields(self, say: Translator) -> dict[str, Any]:
        own, target = self._decomposed, self._decomposed.loss.target
        about = {"task": target.task, "rows": target.n_rows, "loss": own.loss.metric.name, "n_train": own.terms.n_train}
        return self._fields_with(say, **about) | {"noise_floor": own.bounds}
