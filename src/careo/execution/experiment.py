"""What to run, and with what means."""

from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from careo.core.candidate import Candidate
from careo.core.dataset import Dataset
from careo.core.errors import InputError
from careo.core.metrics import Metric
from careo.core.splits import SplitPlan
from careo.render.progress import Progress


@dataclass(frozen=True)
class Workers:
    """How fits are run. None of this changes a result, except a fit that runs out of time."""

    n_jobs: int | None = -1
    executor: Any = None
    """A Dask client, or None for this machine."""
    timeout: float | None = None
    progress: Progress = field(default_factory=Progress)
    engine: str = "auto"

    def __post_init__(self) -> None:
        if self.engine not in ("auto", "refit"):
            raise InputError(f'engine is "auto" or "refit"; got {self.engine!r}.')
        if self.n_jobs == 0 or not isinstance(self.n_jobs, Integral | None):
            raise InputError(f"the number of jobs is a whole number, or -1 for all cores; got {self.n_jobs!r}.")
        if self.executor is not None and not all(hasattr(self.executor, name) for name in ("scatter", "nthreads")):
            raise InputError(f"executor takes a Dask client, as in Client(address); got {self.executor!r}.")
        if self.timeout is not None and not (isinstance(self.timeout, Real) and self.timeout > 0):
            raise InputError(f"timeout is a number of seconds above 0; got {self.timeout!r}.")


@dataclass(frozen=True, eq=False)
class Experiment:
    """Follow-up runs and analyses are `dataclasses.replace` of one of these, passed to `execute`."""

    data: Dataset
    candidates: tuple[Candidate, ...]
    plan: SplitPlan
    metrics: tuple[Metric, ...]
    """They also decide whether probabilities and decision values are kept."""
    seed: int = 0
    with_train: bool = True
    workers: Workers = field(default_factory=Workers)
    keeps_probabilities: bool = False
    """Whether to keep them, and decision values, for metrics that are asked for later. There is a limit of size."""
