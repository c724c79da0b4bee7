"""How far training error understates test error, on real data."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from careo.analyses.optimism.compute import ROUNDS, Measured, measure_optimism
from careo.analyses.optimism.document import optimism_document
from careo.analyses.shared.estimate import columns
from careo.analyses.shared.losses import resolve_loss
from careo.analyses.shared.result import AlongFlexibility, experiment_on, task_implied
from careo.analyses.shared.u_curve import u_curves
from careo.core.errors import InputError, from_zero, whole_number
from careo.core.target import Task
from careo.data.intake import make_dataset
from careo.execution.experiment import Experiment, Workers
from careo.render.document import Document
from careo.render.progress import Progress
from careo.render.translator import Translator


def optimism(
    models: Any,
    X: Any,
    y: Any,
    *,
    loss: str | None = None,
    noise_sd: float | None = None,
    replicates: int = 100,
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
) -> "Optimism":
    """Measure how far training error understates test error.

    Parameters
    ----------
    models, X, y : object
        The models and the data, as in `compare`.
    loss : "mse", "error", "brier" or "log_loss", optional
        By default "mse" for numbers and "error" for classes.
    noise_sd : float, optional
        The standard deviation σ of the noise in a numeric target, if you know it. By default it is estimated.
    replicates : int, default=100
        The number of fits from which the covariance penalty is simulated. The .632+ estimate uses as many
        bootstrap samples, up to 50. 0 skips both.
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
    Optimism
        Print it for the reading.

    Examples
    --------
    >>> import careo
    >>> from sklearn.datasets import load_diabetes
    >>> result = careo.optimism("linear,knn:k=1", *load_diabetes(return_X_y=True), replicates=0)
    >>> result.summary()["gap"].idxmax()
    'knn(k=1)'
    """
    replicates = whole_number(replicates, "replicates", 0)
    noise_sd = None if noise_sd is None else from_zero(noise_sd, "noise_sd")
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
    if noise_sd is not None and chosen.target.classes is not None:
        raise InputError("noise_sd is for a numeric target, and this one has classes. Leave it out, or set the task.")
    return Optimism(measure_optimism(experiment, chosen, noise_sd, replicates), experiment if findings else None)


class Optimism(AlongFlexibility):
    """How far each model's training error understates its test error.

    Made by `optimism`.
    """

    def __init__(self, measured: Measured, experiment: Experiment | None) -> None:
        super().__init__(measured.log, u_curves(measured.log.models, measured.test, measured.train.value), experiment)
        self._measured = measured

    def summary(self) -> pd.DataFrame:
        """Give each model's training and test error, and the estimates of their gap.

        Returns
        -------
        pandas.DataFrame
            A row for each model, with NaN for what does not apply to it. Standard errors are in `<name>_se`.

            At new inputs:

            - `train`, `test` and their `gap`, from fits on `n_train` rows.
            - `point632_plus`: the .632+ bootstrap estimate of the test error.

            For one fit on all rows, and new targets at the same inputs:

            - `apparent`: its training error.
            - `parameters`: its effective number of parameters, p.
            - `closed_form_gap`: 2σ²p/n; and `cp`, that plus the apparent error.
            - `covariance_penalty`: the gap found by simulation, for any model.
        """
        own = self._measured
        return self._by_model(
            columns(train=own.train, test=own.test, gap=own.gap)
            | {"n_train": own.n_train, "point632_plus": own.point632_plus, "apparent": own.apparent}
            | {"parameters": own.parameters, "closed_form_gap": own.closed_form_gap, "cp": own.cp}
            | columns(covariance_penalty=own.covariance_penalty)
        )

    def _own_document(self, say: Translator) -> Document:
        return optimism_document(self._measured, self._curves, say)

    def _next_step(self) -> tuple[str, str | None]:
        return "analysis.next.by_test_error", "compare"

    def _fields(self, say: Translator) -> dict[str, Any]:
        own, target = self._measured, self._measured.loss.target
        return self._fields_with(say, task=target.task, rows=target.n_rows, loss=own.loss.metric.name, noise=own.noise)
