"""Bias, variance and noise under a known truth."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from careo.analyses.shared.estimate import columns
from careo.analyses.shared.result import AlongFlexibility
from careo.analyses.shared.u_curve import u_curves
from careo.analyses.simulation.compute import Simulated, simulate_world
from careo.analyses.simulation.document import simulation_document
from careo.analyses.simulation.world import make_world
from careo.core.dataset import Column, Dataset
from careo.core.errors import whole_number
from careo.core.metrics import BUILT_IN
from careo.core.seeding import resolve_seed
from careo.core.splits import SplitPlan
from careo.core.target import Target
from careo.execution.experiment import Experiment, Workers
from careo.models.candidates import make_candidates
from careo.render.document import Document
from careo.render.progress import Progress
from careo.render.translator import Translator


def simulate(
    models: Any,
    *,
    truth: Callable[..., Any] | str,
    inputs: Any = None,
    noise_sd: float | Callable[..., Any],
    n: int | None = None,
    at: Any = None,
    replicates: int = 2000,
    scale: bool = True,
    random_state: int | None = 0,
    n_jobs: int | None = -1,
    progress: bool | Progress | None = None,
    engine: str = "auto",
    executor: Any = None,
    timeout: float | None = None,
) -> "Simulation":
    """Measure bias², variance and noise under a truth that you choose.

    Each model is fitted to many samples of y = truth(X) + normal noise.

    Parameters
    ----------
    models : dict, list or str
        The models, as in `compare`.
    truth : callable or str
        A function of X, a 2-D array, that gives one number for each row. Or one of "sine", "bump", "step", "line",
        "flat" and "friedman", which bring their own inputs.
    inputs : array or callable, optional
        The inputs, the same in every sample; or a function `inputs(rng, n)` that draws `n` fresh rows.
    noise_sd : float or callable
        The standard deviation of the noise: a number, or a function of X.
    n : int, optional
        The number of rows in a sample, when inputs are drawn.
    at : array, optional
        The points at which errors are measured. By default the fixed inputs, or a systematic sample of random
        ones: 200 points for one column, and 500 for more.
    replicates : int, default=2000
        The number of samples. Memory does not grow with it.
    scale, random_state, n_jobs, progress, engine, executor, timeout : optional
        As in `compare`.

    Returns
    -------
    Simulation
        Print it for the reading.

    Examples
    --------
    >>> import careo
    >>> result = careo.simulate("poly:degree=1,7", truth="sine", n=60, noise_sd=0.3, replicates=200)
    >>> result.summary()["bias2"].idxmax()
    'poly(degree=1)'
    """
    workers, seed = Workers(n_jobs, executor, timeout, Progress.of(progress), engine), resolve_seed(random_state)
    replicates, rng = whole_number(replicates, "replicates", 2), np.random.default_rng(seed)
    world = make_world(truth, inputs, noise_sd, n, at, rng)
    # Built-in models set themselves up for a table like this one. Each batch brings its own data and splits.
    sample = world.samples(rng, 1)
    data = Dataset(sample.X, Target(sample.truth), tuple(map(Column, range(sample.X.shape[1]))))
    candidates = make_candidates(models, data, scale=scale)
    experiment = Experiment(data, candidates, SplitPlan(()), (BUILT_IN["mse"],), seed, workers=workers)
    return Simulation(simulate_world(experiment, world, replicates, rng))


class Simulation(AlongFlexibility):
    """Each model's expected squared error under a known truth, as bias² + variance + noise.

    Made by `simulate`.
    """

    def __init__(self, simulated: Simulated) -> None:
        overall = simulated.overall
        super().__init__(simulated.log, u_curves(simulated.log.models, overall["total"], overall["train"].value))
        self._simulated = simulated

    def summary(self) -> pd.DataFrame:
        """Give each model's error and its three parts.

        Returns
        -------
        pandas.DataFrame
            A row for each model: `bias2`, `variance`, `noise` and their `total`; `test`, the error against freshly
            drawn targets; and `train`. Each has its Monte Carlo standard error in `<name>_se`.
        """
        return self._by_model(columns(**self._simulated.overall))

    def by_point(self) -> pd.DataFrame:
        """Give the parts of the error at each point where it was measured.

        Returns
        -------
        pandas.DataFrame
            A row for each `model` and `point`: its inputs `x` (or `x0`, `x1`, ...), the `truth`, the
            `mean_prediction`, and the columns of `summary` except `train`.
        """
        points, names = self._simulated.points, self._log.names
        count, width = points.X.shape
        inputs = {"x" if width == 1 else f"x{i}": points.X[:, i] for i in range(width)}
        of_points = {"point": np.arange(count), **inputs, "truth": points.truth}
        return pd.DataFrame(
            {"model": np.repeat(names, count)}
            | {name: np.tile(values, len(names)) for name, values in of_points.items()}
            | {name: values.ravel() for name, values in self._simulated.at_points.items()}
        )

    def _own_document(self, say: Translator) -> Document:
        return simulation_document(self._simulated, self._curves, say)

    def _title(self, title: str, say: Translator) -> str:
        return title

    def _subject(self, say: Translator) -> str:
        return say("simulation.subject", metric=say.metric_in_full(BUILT_IN["mse"]))

    def _next_step(self) -> tuple[str, str | None]:
        return "analysis.next.real_data", None

    def _fields(self, say: Translator) -> dict[str, Any]:
        own = self._simulated
        inputs = "fixed" if own.is_fixed else "random"
        return self._fields_with(say, rows=own.n, inputs=inputs, replicates=own.replicates, points=len(own.points.X))
