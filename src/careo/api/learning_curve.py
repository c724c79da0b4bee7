"""Whether more rows would help."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from careo.analysis.estimate import columns
from careo.analysis.learning_curve import ROUNDS, Learned, learn
from careo.api.analysis import Analysis, experiment_on, records
from careo.execution.experiment import Experiment
from careo.report.document import Document
from careo.report.learning_curve import learning_curve_document
from careo.report.voice import Voice


def learning_curve(
    models: Any,
    X: Any,
    y: Any,
    *,
    loss: str | None = None,
    sizes: Iterable[int] | None = None,
    findings: bool = True,
    **options: Any,
) -> "LearningCurve":
    """Measure each model's loss, its variance and the rest at several numbers of training rows.

    `sizes` are by default 1/20, 1/10, 1/5, 1/2 and all of a split's training rows.
    `loss` and `options` are as in `bias_variance`.
    """
    experiment, chosen = experiment_on(models, X, y, loss, lambda _: ROUNDS, **options)
    return LearningCurve(learn(experiment, chosen, sizes), experiment if findings else None)


class LearningCurve(Analysis):
    """Made by `learning_curve`."""

    def __init__(self, learned: Learned, experiment: Experiment | None) -> None:
        super().__init__(learned.log, experiment)
        self._learned = learned

    def summary(self) -> pd.DataFrame:
        """By `model` and `n_train`: the columns of `bias_variance`, and the band of the loss, `low` to `high`.

        Variance and the rest are NaN at sizes too large for training sets that share no row.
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
        """One row a model: the `gain` from about half of the largest size to all of it, and the `outlook`.

        That is `helps`, `little` or `undecided`.
        """
        outlooks = [self._learned.outlook(model) for model in range(len(self._log.models))]
        return self._by_model(columns(gain=self._learned.gain) | {"outlook": outlooks})

    def _own_document(self, say: Voice) -> Document:
        return learning_curve_document(self._learned, say)

    def _fields(self, say: Voice) -> dict[str, Any]:
        loss = self._learned.loss
        fields = self._fields_with(say, task=loss.target.task, rows=loss.target.n_rows, loss=loss.metric.name)
        return fields | {"more_rows": records(self.more_rows().rename_axis("name"))}
