"""How far training error understates test error, on real data."""

from typing import Any

import pandas as pd

from careo.analysis.arguments import from_zero, whole_number
from careo.analysis.estimate import columns
from careo.analysis.optimism import ROUNDS, Measured, measure_optimism
from careo.analysis.u_curve import u_curves
from careo.api.analysis import AlongFlexibility, experiment_on
from careo.core.errors import InputError
from careo.execution.experiment import Experiment
from careo.report.document import Document
from careo.report.optimism import optimism_document
from careo.report.voice import Voice


def optimism(
    models: Any,
    X: Any,
    y: Any,
    *,
    loss: str | None = None,
    noise_sd: float | None = None,
    replicates: int = 100,
    findings: bool = True,
    **options: Any,
) -> "Optimism":
    """Measure the gap between training and test error, beside what theory and simulation say of it.

    `noise_sd` is σ, if known. `replicates` counts the fits that the covariance penalty is simulated from; the .632+
    estimate uses as many bootstrap samples, up to 50; 0 skips both. `loss` and `options` are as in `bias_variance`.
    """
    replicates = whole_number(replicates, "replicates", 0)
    noise_sd = None if noise_sd is None else from_zero(noise_sd, "noise_sd")
    experiment, chosen = experiment_on(models, X, y, loss, lambda _: ROUNDS, **options)
    if noise_sd is not None and chosen.target.classes is not None:
        raise InputError("noise_sd is for a numeric target, and this one has classes. Leave it out, or set the task.")
    return Optimism(measure_optimism(experiment, chosen, noise_sd, replicates), experiment if findings else None)


class Optimism(AlongFlexibility):
    """Made by `optimism`."""

    def __init__(self, measured: Measured, experiment: Experiment | None) -> None:
        super().__init__(measured.log, u_curves(measured.log.models, measured.test, measured.train.value), experiment)
        self._measured = measured

    def summary(self) -> pd.DataFrame:
        """One row a model. NaN marks what does not apply to it.

        At new inputs: `train`, `test` and their `gap`, from fits on `n_train` rows; and `point632_plus`.
        For one fit on all rows and new y at the same inputs: its `apparent` error, effective `parameters`,
        `closed_form_gap` (2σ²p/n), `cp` (their sum with the apparent error) and the simulated `covariance_penalty`.
        """
        own = self._measured
        return self._by_model(
            columns(train=own.train, test=own.test, gap=own.gap)
            | {"n_train": own.n_train, "point632_plus": own.point632_plus, "apparent": own.apparent}
            | {"parameters": own.parameters, "closed_form_gap": own.closed_form_gap, "cp": own.cp}
            | columns(covariance_penalty=own.covariance_penalty)
        )

    def _own_document(self, say: Voice) -> Document:
        return optimism_document(self._measured, self._curves, say)

    def _fields(self, say: Voice) -> dict[str, Any]:
        own, target = self._measured, self._measured.loss.target
        return self._fields_with(say, task=target.task, rows=target.n_rows, loss=own.loss.metric.name, noise=own.noise)
