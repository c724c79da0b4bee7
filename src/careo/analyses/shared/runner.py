"""The several runs of one analysis, under one progress bar and with one list of what went wrong."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from careo.core.arrays import Bools
from careo.core.candidate import ModelInfo
from careo.core.errors import InputError
from careo.core.metrics import Metric
from careo.core.plain import Note
from careo.core.seeding import split_seed
from careo.core.splits import Split, SplitPlan
from careo.core.target import Target
from careo.execution.experiment import Experiment
from careo.execution.schedule import execute
from careo.inference.like_splits import common_ground
from careo.render.progress import Bar
from careo.store.pieces import RemarkKind
from careo.store.run import Incident, Run

_INCIDENTS: tuple[RemarkKind, ...] = ("failure", "warning", "unweighted")

_CELLS_IN_A_BATCH = 4_000_000
_LARGEST_BATCH = 500


@dataclass(eq=False)
class FitLog:
    """What every analysis reports beside its figures."""

    models: tuple[ModelInfo, ...]
    seed: int
    notes: list[Note] = field(default_factory=list)
    remarks: dict[tuple[RemarkKind, str, str], list[int]] = field(default_factory=dict)
    """By kind, model and text: the splits, of all the runs end to end."""
    subject: tuple[str, int, Metric] | None = None
    """The target's name, the number of rows, and the loss."""

    @property
    def names(self) -> list[str]:
        return [model.name for model in self.models]

    def incidents(self, kind: RemarkKind) -> list[Incident]:
        return [Incident(model, splits, text) for (own, model, text), splits in self.remarks.items() if own == kind]

    def require(self, measured: Bools) -> None:
        """An analysis with no figure at all is an error."""
        if measured.any():
            return
        for first in self.incidents("failure"):
            raise InputError(f"no model could be measured. {first.model} failed: {first.message}")
        raise InputError('no model gives probabilities, which this loss needs. Use the loss "error", or other models.')


@dataclass(frozen=True, eq=False)
class Runner:
    experiment: Experiment
    log: FitLog
    bar: Bar

    def run(self, **changes: Any) -> Run:
        """Execute the experiment with these fields changed."""
        run = execute(replace(self.experiment, **changes), bar=self.bar)
        for kind in _INCIDENTS:
            for incident in run.incidents(kind):
                self.log.remarks.setdefault((kind, incident.model, incident.message), []).extend(incident.splits)
        return run


@contextmanager
def running(experiment: Experiment, n_splits: int) -> Iterator[Runner]:
    """`n_splits` counts the splits of all the runs to come."""
    models = tuple(candidate.info() for candidate in experiment.candidates)
    subject = experiment.data.target.name, experiment.data.n_rows, experiment.metrics[0]
    with experiment.workers.progress.bar(n_splits * len(models)) as bar:
        yield Runner(experiment, FitLog(models, experiment.seed, list(experiment.data.notes), subject=subject), bar)


def completed_rounds(run: Run, fits_in_a_round: int = 1) -> tuple[Bools, Bools]:
    """Which models are measured, and the rounds in which all of those completed every fit."""
    done = np.asarray(run.completed.reshape(-1, fits_in_a_round, len(run.models)).all(axis=1))
    if (need := run.metric().needs) != "prediction":
        done = done & [_gives(run, name, need) for name in run.names]
    measured, shared = common_ground(done, run.names)
    return measured, np.isin(np.arange(len(done)), shared)


def _gives(run: Run, model: str, need: Any) -> bool:
    kept = (piece.predictions for piece in run.store.pieces(model))
    return any(predictions is not None and predictions.get(need) is not None for predictions in kept)


def batches(replicates: int, cells_each: int) -> Iterator[range]:
    """Sizes depend on the data alone: fits are seeded by batch, and workers must not change a result."""
    size = min(max(2, _CELLS_IN_A_BATCH // cells_each), _LARGEST_BATCH)
    return (range(first, min(first + size, replicates)) for first in range(0, replicates, size))


def run_stacked(runner: Runner, batch: range, X: Any, target: Target, n_points: int, **changes: Any) -> Run:
    """The first `n_points` rows are predicted by every fit. The training sets follow, all of one size."""
    rows = np.arange(target.n_rows, dtype=np.int32)
    points, training_sets = rows[:n_points], rows[n_points:].reshape(len(batch), -1)
    return runner.run(
        data=replace(runner.experiment.data, X=X, target=target, n_holdout=0),
        plan=SplitPlan(tuple(Split(target.n_rows, points, train) for train in training_sets)),
        # Split numbers start again in each batch, and with them the seeds of the fits would.
        seed=split_seed(runner.experiment.seed, batch.start),
        **changes,
    )
