"""A comparison up to its first fit."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from careo.api.result import Result
from careo.api.setup import make_experiment
from careo.core.metrics import Metric
from careo.core.seeding import resolve_seed
from careo.core.target import Task
from careo.execution.experiment import Experiment, Workers
from careo.lineup.candidates import task_of
from careo.reading.intake import make_dataset
from careo.report.check import check_document, check_fields
from careo.report.document import Document
from careo.report.voice import Voice


@dataclass(frozen=True, eq=False, repr=False)
class Check(Result):
    """What a comparison would use and do."""

    _experiment: Experiment

    def _document(self, say: Voice) -> Document:
        return check_document(self._experiment, say)

    def _fields(self, say: Voice) -> dict[str, Any]:
        return check_fields(self._experiment, say)


def check(
    models: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = None,
    metrics: str | Metric | Iterable[str | Metric] | None = None,
    task: Task | None = None,
    gap: int | None = None,
    scale: bool = True,
    random_state: int | None = 0,
    **columns: Any,
) -> Check:
    """Show the task, the columns' roles, the plan and its cost, and fit nothing.

    It takes the arguments of `compare` that concern the data, the models and the splits, and refuses what that refuses.
    """
    seed = resolve_seed(random_state)
    data = make_dataset(X, y, task=task or task_of(models), **columns)
    experiment = make_experiment(
        models, data.copy(), cv=cv, metrics=metrics, gap=gap, scale=scale, seed=seed, workers=Workers()
    )
    return Check(experiment)
