"""The main job."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from careo.api.comparison import Comparison
from careo.api.setup import make_experiment
from careo.api.steering import steering_for
from careo.api.storing import resumed
from careo.core.errors import InputError
from careo.core.magnitudes import LARGEST_SCORE, require_workable_size
from careo.core.metrics import BuiltInMetric, Metric
from careo.core.seeding import resolve_seed
from careo.core.target import Task
from careo.core.threads import leaving_no_trace
from careo.execution.experiment import Experiment, Workers
from careo.execution.schedule import execute
from careo.lineup.candidates import task_of
from careo.reading.intake import make_dataset
from careo.report.invocation import invocation
from careo.report.streams import tell
from careo.report.voice import Voice, language_of_locale
from careo.store.folder import stored_positive, stored_seed, write_run
from careo.store.origin import describe_origin
from careo.store.run import Run


@leaving_no_trace()
def compare(
    models: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = None,
    metrics: str | Metric | Iterable[str | Metric] | None = None,
    groups: Any = None,
    time: Any = None,
    gap: int | None = None,
    sample_weight: Any = None,
    task: Task | None = None,
    positive: Any = None,
    classes: Sequence[Any] | None = None,
    features: Sequence[Any] | None = None,
    drop: Sequence[Any] | None = None,
    categorical: Sequence[Any] | None = None,
    na: Any = None,
    scale: bool = True,
    findings: bool = True,
    holdout: tuple[Any, Any] | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = -1,
    progress: bool | None = None,
    engine: str = "auto",
    store: str | PathLike[str] | None = None,
    executor: Any = None,
    timeout: float | None = None,
    race: bool = False,
) -> Comparison:
    """Run every model on the same splits, and say which is better and by how much.

    `models` is a dict of name to estimator, a list of estimators or specs, one spec, or `"auto"`.
    With a frame as `X`, the arguments `y`, `groups`, `time` and `sample_weight` may be column names.
    The first of `metrics` decides the verdict. docs/reference.md describes every argument.
    """
    workers = Workers(n_jobs, executor, timeout, progress, engine)
    if executor is not None and executor.status != "running":
        raise InputError(f"the Dask client is {executor.status}. Connect a new one.")
    if random_state is None and store is not None:
        random_state = stored_seed(store)  # So that the same call resumes.
    seed = resolve_seed(random_state)
    data = make_dataset(
        X,
        y,
        task=task or task_of(models),
        positive=positive,
        groups=groups,
        time=time,
        sample_weight=sample_weight,
        features=features,
        drop=drop,
        categorical=categorical,
        classes=classes,
        na=na,
        holdout=holdout,
        stored_positive=None if store is None else stored_positive(store),
    )
    experiment = make_experiment(models, data, cv=cv, metrics=metrics, gap=gap, scale=scale, seed=seed, workers=workers)
    origin = describe_origin(seed) | {"command": invocation.get().command, "scale": scale, "findings": findings}
    steering = steering_for(experiment.plan, race=race)
    if store is None:
        return _judged(replace(execute(experiment, steering=steering), origin=origin), experiment, findings)
    with write_run(store) as writer, resumed(writer, experiment, origin) as stored:
        # Of another object, since a run remembers what it has been asked.
        was_stored = replace(stored).completed[:, : len(experiment.candidates)]
        run = replace(stored, plan=execute(experiment, store=stored.store, steering=steering).plan)
        result = _judged(run, experiment, findings)
        writer.finish(run)
        result._keep_readings()
    if progress is not False and (reused := int(was_stored[: len(run.plan)].sum())):
        fits = int(run.completed[:, : len(experiment.candidates)].sum())
        tell(Voice(invocation.get().lang or language_of_locale())("runs.reused", count=reused, fits=fits))
    return result


def _judged(run: Run, experiment: Experiment, findings: bool) -> Comparison:
    _require_a_score(run)
    # Copied only now, when the fits have given their memory back.
    return Comparison(run, replace(experiment, data=experiment.data.copy(), plan=run.plan), findings=findings)


def _require_a_score(run: Run) -> None:
    if not run.completed.any():
        first = run.incidents("failure")[0]
        raise InputError(f"every model failed on every split. {first.model}: {first.message}")
    metric = run.metric()
    if not np.isfinite(run.scores(metric)).any():
        raise InputError(f'no model has a score for "{metric.name}", which needs a {metric.needs} for each row.')
    sizes = np.abs(run.scores(metric))
    # One model may explode or fit perfectly. If all do, the scale is at fault.
    least, most = np.nanmin(sizes), np.nanmax(sizes)
    if least > 1 or not isinstance(metric, BuiltInMetric):
        require_workable_size(least if least > 1 else min(most, 1), f'the metric "{metric.name}"', LARGEST_SCORE)
