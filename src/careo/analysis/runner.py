"""The several runs of one analysis, under one progress bar and with one list of what went wrong."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from careo.core.arrays import Bools
from careo.core.candidate import ModelInfo
from careo.core.errors import InputError
from careo.core.note import Note
from careo.execution.experiment import Experiment
from careo.execution.progress import progress_bar
from careo.execution.schedule import execute
from careo.inference.like_splits import common_ground
from careo.store.pieces import RemarkKind
from careo.store.run import Run

_TROUBLES: tuple[RemarkKind, ...] = ("failure", "warning", "unweighted")


@dataclass(frozen=True)
class Trouble:
    """Equal failures or warnings of one model, counted once."""

    model: str
    fits: int
    message: str


@dataclass(eq=False)
class Log:
    """What every analysis reports beside its figures."""

    models: tuple[ModelInfo, ...]
    seed: int
    notes: list[Note] = field(default_factory=list)
    remarks: Counter[tuple[RemarkKind, str, str]] = field(default_factory=Counter)

    @property
    def names(self) -> list[str]:
        return [model.name for model in self.models]

    def troubles(self, kind: RemarkKind) -> list[Trouble]:
        return [Trouble(model, fits, text) for (own, model, text), fits in self.remarks.items() if own == kind]

    def require(self, measured: Bools) -> None:
        """An analysis with no figure at all is an error."""
        if measured.any():
            return
        for first in self.troubles("failure"):
            raise InputError(f"no model could be measured. {first.model} failed: {first.message}")
        raise InputError('no model gives probabilities, which this loss needs. Use the loss "error", or other models.')


@dataclass(frozen=True, eq=False)
class Runner:
    experiment: Experiment
    log: Log
    advance: Callable[[int], None]

    def run(self, **changes: Any) -> Run:
        """Execute the experiment with these fields changed."""
        run = execute(replace(self.experiment, **changes), advance=self.advance)
        for kind in _TROUBLES:
            for incident in run.incidents(kind):
                self.log.remarks[kind, incident.model, incident.message] += len(incident.splits)
        return run


@contextmanager
def running(experiment: Experiment, n_splits: int) -> Iterator[Runner]:
    """`n_splits` counts the splits of all the runs to come."""
    models = tuple(candidate.info() for candidate in experiment.candidates)
    with progress_bar(experiment.workers.progress, n_splits * len(models)) as advance:
        yield Runner(experiment, Log(models, experiment.seed, list(experiment.data.notes)), advance)


def like_rounds(run: Run, fits_in_a_round: int = 1) -> tuple[Bools, Bools]:
    """Which models are measured, and the rounds in which all of those completed every fit."""
    done = np.asarray(run.completed.reshape(-1, fits_in_a_round, len(run.models)).all(axis=1))
    if (need := run.metric().needs) != "prediction":
        done = done & [_gives(run, name, need) for name in run.names]
    measured, shared = common_ground(done, run.names)
    return measured, np.isin(np.arange(len(done)), shared)


def _gives(run: Run, model: str, need: Any) -> bool:
    kept = (piece.predictions for piece in run.store.pieces(model))
    return any(predictions is not None and predictions.get(need) is not None for predictions in kept)
