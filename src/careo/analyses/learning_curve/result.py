"""Whether more rows would help."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from careo.analyses.learning_curve.compute import ROUNDS, Learned, learn
from careo.analyses.learning_curve.document import learning_curve_document
from careo.analyses.shared.estimate import columns
from careo.analyses.shared.losses import resolve_loss
from careo.analyses.shared.result import Analysis, experiment_on, records, task_implied
from careo.core.target import Task
from careo.data.intake import make_dataset
from careo.execution.experiment import Experiment, Workers
from careo.render.document import Document
from careo.render.progress import Progress
from careo.render.translator import Translator


def learning_curve(
    models: Any,
    X: Any,
    y: Any,
    *,
    loss: str | None = None,
    sizes: Iterable[int] | None = None,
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
) -> "LearningCurve":
    """Measure each model's loss at several numbers of training rows, to see whether more would help.

    Parameters
    ----------
    models, X, y : object
        The models and the data, as in `compare`.
    loss : "mse", "error", "brier" or "log_loss", optional
        By default "mse" for numbers and "error" for classes.
    sizes : list of int, optional
        The numbers of training rows. By default 1/20, 1/10, 1/5, 1/2 and all of a split's training rows.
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
    LearningCurve
        Print it for the reading.

    Examples
    --------
    >>> import careo
    >>> from sklearn.datasets import load_diabetes
    >>> curve = careo.learning_curve("linear", *load_diabetes(return_X_y=True), sizes=[20, 300])
    >>> few_rows, many_rows = curve.summary()["loss"]
    >>> many_rows < few_rows
    True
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
        models, data, chosen, ROUNDS, workers, cv=cv, gap=gap, scale=scale, random_state=random_state
    )
    return LearningCurve(learn(experiment, chosen, sizes), experiment if findings else None)


class LearningCurve(Analysis):
    """Each model's loss at several numbers of training rows.

    Made by `learning_curve`.
    """

    def __init__(self, learned: Learned, experiment: Experiment | None) -> None:
        super().__init__(learned.log, experiment)
        self._learned = learned

    def summary(self) -> pd.DataFrame:
        """Give each model's loss and its parts at each size.

        Returns
        -------
        pandas.DataFrame
            A row for each `model` and `n_train`, with the columns of `BiasVariance.summary` and a band of two
            standard errors on the loss, `low` to `high`. The parts are NaN at sizes too large for training sets
            that share no row.
        """
        tables = [
            self._by_model(
                columns(loss=step.loss, variance=step.variance, bias2_plus_noise=step.rest)
                | {"low": step.loss.low.clip(0), "high": step.loss.high, "train": step.train, "n_train": step.n_train}
            )
            for step in self._learned.steps
        ]
        return pd.concat(tables).loc[self._log.names].set_index("n_train", append=True)

    def more_rows(self) -> pd.DataFrame:
        """Say whether more rows would help each model.

        Returns
        -------
        pandas.DataFrame
            A row for each model: the `gain` from about half of the largest size to all of it, its standard error
            `gain_se`, and the `outlook`: "helps", "little" or "undecided".
        """
        outlooks = [self._learned.outlook(model) for model in range(len(self._log.models))]
        return self._by_model(columns(gain=self._learned.gain) | {"outlook": outlooks})

    def _own_document(self, say: Translator) -> Document:
        return learning_curve_document(self._learned, say)

    def _next_step(self) -> tuple[str, str | None]:
        outlook = self._learned.outlook(int(np.nanargmin(self._learned.steps[-1].loss.value)))
        return ("analysis.next.collect", None) if outlook == "helps" else ("analysis.next.why", "bias-variance")

    def _fields(self, say: Translator) -> dict[str, Any]:
        loss = self._learned.loss
        fields = self._fields_with(say, task=loss.target.task, rows=loss.target.n_rows, loss=loss.metric.name)
        return fields | {"more_rows": records(self.more_rows().rename_axis("name"))}
