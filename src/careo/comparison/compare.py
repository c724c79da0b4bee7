"""The main job: from a comparison's arguments to its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from careo.comparison.keywords import explaining_keywords
from careo.comparison.result import Comparison, run_of
from careo.comparison.segments.values import OtherColumns
from careo.comparison.storing import resumed
from careo.comparison.timings import faster_models
from careo.core.dataset import Dataset
from careo.core.errors import LARGEST_SCORE, InputError, require_workable_size
from careo.core.metrics import BUILT_IN, BuiltInMetric, Metrics, is_for_numbers, metrics_on
from careo.core.metrics.metric import MetricError
from careo.core.plain import Note
from careo.core.seeding import resolve_seed
from careo.core.splits import SplitPlan
from careo.core.target import Task
from careo.core.threads import leaving_no_trace
from careo.data.costs import with_costs
from careo.data.intake import make_dataset
from careo.data.plans.choose import MonteCarlo, make_plan
from careo.engines.fit_params import noting_params
from careo.execution.experiment import Experiment, Workers
from careo.execution.schedule import Steering, execute
from careo.findings.document import label_of
from careo.findings.early import EarlyFindings
from careo.inference.stopping import contenders, race_stops, settled
from careo.models.candidates import make_candidates, task_of
from careo.render.progress import Progress
from careo.store.folder import stored_positive, stored_seed, write_run
from careo.store.origin import Origin, library_versions
from careo.store.run import Run


@leaving_no_trace()
@explaining_keywords
def compare(
    models: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = None,
    metrics: Metrics = None,
    costs: Any = None,
    groups: Any = None,
    time: Any = None,
    gap: int | None = None,
    sample_weight: Any = None,
    params: Mapping[str, Any] | None = None,
    task: Task | None = None,
    positive: Any = None,
    classes: Sequence[Any] | None = None,
    features: Sequence[Any] | Mapping[str, Any] | None = None,
    drop: Sequence[Any] | None = None,
    categorical: Sequence[Any] | None = None,
    na: Any = None,
    scale: bool = True,
    findings: bool = True,
    holdout: tuple[Any, Any] | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = -1,
    progress: bool | Progress | None = None,
    engine: str = "auto",
    store: str | PathLike[str] | None = None,
    executor: Any = None,
    timeout: float | None = None,
    race: bool = False,
) -> Comparison:
    """Run every model on the same splits, and say which is better and by how much.

    Parameters
    ----------
    models : dict, list or str
        A dict of name to estimator; a list of estimators, (name, estimator) pairs or specs; one spec, such as
        "knn:k=1,5"; or "auto" for the built-in line-up. Your estimators are cloned, never changed.
    X : array, sparse matrix or data frame
        The features: NumPy, SciPy sparse, pandas or polars.
    y : array-like or str
        The target. With a frame as `X`, this may be a column's name, as may `groups`, `time` and `sample_weight`.
        Those columns are then not features.
    cv : int, MonteCarlo, "loo", splitter or list of index pairs, optional
        The splits. By default k-fold cross-validation, stratified for classes and repeated until the means settle.
        A number gives one round of that many folds, and "loo" leaves out one row or group at a time.
    metrics : str, scorer, Metric, or a list or dict of them, optional
        The first decides the verdict. By default "error" for classes and "mse" for numbers. Whatever `scoring` takes
        in scikit-learn works here, with its natural sign: "neg_log_loss" reports the log loss.
    costs : dict or pandas.DataFrame, optional
        What mistakes cost: ``{"false_positive": 1, "false_negative": 5}``, where one that is left out costs 1, or a
        frame of true by predicted class. Models that have probabilities then take the cheapest decision. This adds
        the metric "cost", the mean for a row, which decides unless `metrics` is given.
    groups : array-like or str, optional
        A label for each row, such as its patient. Rows with one label stay on one side of each split.
    time : array-like or str, optional
        A time for each row. Models are then trained on earlier rows and tested on later ones.
    gap : int, optional
        With `time`, the number of distinct times left out between training and test.
    sample_weight : array-like or str, optional
        Weights for fitting and scoring. A model that takes none is fitted without, scored with, and marked.
    params : dict, optional
        Arguments for `fit`, as in `cross_validate`. Each goes to the models that take it. One with a value for each
        row is cut to the training rows.
    task : "classification" or "regression", optional
        By default it follows the estimators, else the target: text, or whole numbers with at most 10 values, are
        classes.
    positive : label, optional
        The positive class, of two. By default 1, true or yes, else the rarer one.
    classes : list, optional
        Keep only the rows of these classes.
    features : list or dict, optional
        Use only these columns. A dict of name to columns runs every model on every such set, named like
        "logistic[base]", and says what each set gains over the first.
    drop : list, optional
        Leave out these columns.
    categorical : list, optional
        Columns that built-in models treat as categories, even if they hold numbers.
    na : value or list, optional
        More values that stand for missing, such as -200.
    scale : bool, default=True
        Whether built-in models standardise their features.
    findings : bool, default=True
        Whether to look for what makes the scores mislead, such as a leak or duplicate rows.
    holdout : tuple of (X_test, y_test), optional
        Your own test set. It is scored; then its rows are pooled with the others and split again, to show whether
        your split was typical.
    random_state : int or None, default=0
        The seed of the splits and of estimators that have none. None draws a fresh one.
    n_jobs : int, default=-1
        The number of cores; -1 means all. Results do not depend on it.
    progress : bool, optional
        Whether to show a progress bar. By default it shows in a terminal or a notebook, never in a pipe.
    engine : {"auto", "refit"}, default="auto"
        "refit" fits every model anew on every split, even where work could be shared.
    store : str or path, optional
        A folder that keeps the run. The same call then resumes it, and `load` opens it.
    executor : dask.distributed.Client, optional
        Run the fits on this cluster.
    timeout : float, optional
        Seconds allowed for one fit. A fit that takes longer counts as failed.
    race : bool, default=False
        Whether to stop spending splits on models that are clearly beaten.

    Returns
    -------
    Comparison
        Print it for the verdict.

    Raises
    ------
    InputError
        If the data, a model or an argument cannot be used, or if every fit failed.

    See Also
    --------
    check : Show what this call would do, and fit nothing.

    Examples
    --------
    >>> import careo
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True)
    >>> result = careo.compare({"ridge": Ridge(alpha=0.1), "nearest": "knn:k=1"}, X, y)
    >>> result.best_set()
    ['ridge']
    >>> result.difference("ridge", "nearest").outcome
    'better'
    """
    workers = Workers(n_jobs, executor, timeout, Progress.of(progress), engine)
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
        params=params,
        for_numbers=is_for_numbers(metrics),
        features=features,
        drop=drop,
        categorical=categorical,
        classes=classes,
        na=na,
        holdout=holdout,
        stored_positive=None if store is None else stored_positive(store),
    )
    data = with_costs(data, costs)
    experiment = make_experiment(models, data, cv=cv, metrics=metrics, gap=gap, scale=scale, seed=seed, workers=workers)
    origin = Origin(seed=seed, versions=library_versions(), scale=scale, findings=findings)
    # A splitter or a list of splits cannot be made anew for other groups or times, as careo's own plans can.
    is_own_plan = cv is None or isinstance(cv, Integral | str | MonteCarlo)
    again = _Again(cv if is_own_plan else None, is_own_plan, gap, race)
    if findings and workers.progress.is_heard:
        _tell_early_findings(experiment)
    result = _compared(experiment, origin, store, race, again)
    result._other_columns = OtherColumns.of(X, holdout, data)
    for note in faster_models(run_of(result)):
        workers.progress.tell(note)
    return result


def _tell_early_findings(experiment: Experiment) -> None:
    early, progress = EarlyFindings(experiment), experiment.workers.progress
    for finding in early.findings:
        label, message = label_of(finding.code, progress.say), early.message(finding, progress.say)
        progress.tell(Note("running.early", {"code": label, "message": message}))


@dataclass(frozen=True)
class _Again:
    """Compares on mended data, as the same call would with the options that mend it."""

    cv: Any
    is_own_plan: bool
    gap: int | None
    race: bool
    rounds_left: int = 3
    """Mending one flaw can reveal another."""

    @leaving_no_trace()
    def __call__(self, mended: Experiment, first: Experiment, run: Run, store: Path | None) -> Comparison:
        target, before = mended.data.target, first.data.target
        if self.is_own_plan or target.groups is not before.groups or target.time is not before.time:
            cv = self.cv if target.time is None or isinstance(self.cv, Integral) else None
            plan = make_plan(cv, mended.data, seed=mended.seed, gap=self.gap, metrics=mended.metrics)
            mended = replace(mended, plan=plan)
        again = replace(self, rounds_left=self.rounds_left - 1) if self.rounds_left > 1 else None
        return _compared(mended, replace(run.origin, command=None), store, self.race, again)


def _compared(
    experiment: Experiment, origin: Origin, store: str | PathLike[str] | None, race: bool, again: _Again | None
) -> Comparison:
    steering = steering_for(experiment.plan, race=race)

    def show_unfinished(run: Run) -> None:
        experiment.workers.progress.show_unfinished(Comparison(run, findings=False))

    fit_all = partial(execute, experiment, steering=steering, on_interrupt=show_unfinished)
    if store is None:
        return _judged(replace(fit_all(), origin=origin), experiment, again)
    with write_run(store) as writer, resumed(writer, experiment, origin) as stored:
        # Of another object, since a run remembers what it has been asked.
        was_stored = replace(stored).completed[:, : len(experiment.candidates)]
        run = replace(stored, plan=fit_all(store=stored.store).plan)
        result = _judged(run, experiment, again)
        writer.finish(run)
        result._keep_readings()
    if reused := int(was_stored[: len(run.plan)].sum()):
        fits = int(run.completed[:, : len(experiment.candidates)].sum())
        experiment.workers.progress.tell(Note("runs.reused", {"count": reused, "fits": fits}))
    return result


def _judged(run: Run, experiment: Experiment, again: _Again | None) -> Comparison:
    _require_a_score(run)
    # Copied only now, when the fits have given their memory back.
    kept = replace(experiment, data=experiment.data.copy(), plan=run.plan)
    return Comparison(run, kept, findings=run.origin.findings, again=again)


def _require_a_score(run: Run) -> None:
    if not run.completed.any():
        first = run.incidents("failure")[0]
        raise InputError(f"every model failed on every split. {first.model}: {first.message}")
    metric = run.metric()
    if not np.isfinite(run.scores(metric)).any():
        for warning in run.incidents("warning"):
            if warning.message.startswith(MetricError.opening(metric.name)):
                raise InputError(f"no model has a score: {warning.message}")
        raise InputError(f'no model has a score for "{metric.name}", which needs a {metric.needs} for each row.')
    sizes = np.abs(run.scores(metric))
    # One model may explode or fit perfectly. If all do, the scale is at fault.
    least, most = np.nanmin(sizes), np.nanmax(sizes)
    if least > 1 or not isinstance(metric, BuiltInMetric):
        require_workable_size(least if least > 1 else min(most, 1), f'the metric "{metric.name}"', LARGEST_SCORE)


def make_experiment(
    models: Any,
    data: Dataset,
    *,
    cv: Any,
    metrics: Metrics,
    gap: int | None,
    scale: bool,
    seed: int,
    workers: Workers,
) -> Experiment:
    data, chosen = metrics_on(data, metrics)
    candidates, target = make_candidates(models, data, scale=scale, metric=chosen[0]), data.target
    data = noting_params(data, candidates)
    plan = make_plan(cv, data, seed=seed, gap=gap, metrics=chosen)
    if not metrics and target.is_imbalanced and target.costs is None:
        # Error hardly tells such models apart. The second ranking needs what the fits give, so it is asked for now.
        ranks = BUILT_IN["auc"].is_defined_on(target, plan).any()
        chosen = (*chosen, BUILT_IN["auc" if ranks else "balanced_accuracy"])
    return Experiment(data, candidates, plan, chosen, seed, workers=workers, keeps_probabilities=True)


def steering_for(plan: SplitPlan, *, race: bool) -> Steering:
    judged = race_stops(plan) if race else []

    def continuing(run: Run) -> list[str]:
        if len(run.plan) in plan.stops and settled(run):
            return []
        return contenders(run) if len(run.plan) in judged else run.names

    return Steering(tuple(sorted({*plan.stops, *judged})), continuing)
