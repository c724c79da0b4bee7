"""What a comparison would do with a table, and how long it would take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from careo.comparison.compare import make_experiment
from careo.comparison.keywords import explaining_keywords
from careo.comparison.timings import estimated_seconds
from careo.core.dataset import Dataset, Role
from careo.core.metrics import Metrics, is_for_numbers
from careo.core.seeding import resolve_seed
from careo.core.splits import SplitPlan
from careo.core.target import Target, Task
from careo.data.column_names import is_identifying
from careo.data.columns import categories_of, numbers_of
from careo.data.costs import with_costs
from careo.data.intake import make_dataset
from careo.data.roles import USED
from careo.execution.experiment import Experiment, Workers
from careo.execution.schedule import count_cores
from careo.findings.document import finding_fields
from careo.findings.early import EarlyFindings
from careo.findings.finding import Finding
from careo.models.candidates import task_of
from careo.render.document import Document, Paragraph, Section, Table
from careo.render.result import Result
from careo.render.translator import Translator

_MOST_COLUMNS = 60
_MOST_LABELS = 3
_LONGEST_LABEL = 16


class Check(Result):
    """What a comparison would read and do: the task, each column's role, the splits and the number of fits.

    Made by `check`. Print it, or use `to_dict`.
    """

    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment

    @cached_property
    def _early(self) -> EarlyFindings:
        return EarlyFindings(self._experiment)

    @cached_property
    def _seconds_a_split(self) -> float:
        return estimated_seconds(self._experiment) / count_cores(self._experiment.workers.n_jobs)

    @property
    def findings(self) -> list[Finding]:
        """Flaws in the data that would spoil the comparison. What they cost is known only after it."""
        return self._early.findings

    def _document(self, say: Translator) -> Document:
        return check_document(self._experiment, self._early, self._seconds_a_split, say)

    def _fields(self, say: Translator) -> dict[str, Any]:
        fewest, most = _fewest_and_most_splits(self._experiment.plan)
        seconds = {"least": fewest * self._seconds_a_split, "most": most * self._seconds_a_split}
        findings = finding_fields(self._early.run, self.findings, say)
        return check_fields(self._experiment, say) | {
            "findings": findings,
            "seconds": seconds if seconds["most"] else None,
        }


@explaining_keywords
def check(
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
    holdout: tuple[Any, Any] | None = None,
    scale: bool = True,
    random_state: int | None = 0,
) -> Check:
    """Show the task, the columns' roles, the splits and their cost, and any flaw in the data.

    None of your own models is fitted. Printing it times the built-in ones on a sample of the rows.

    It refuses the input that `compare` would refuse.

    Parameters
    ----------
    models, X, y : object
        The models and the data, as in `compare`.
    cv, metrics, costs, groups, time, gap, holdout, random_state : optional
        The splits and how they are scored, as in `compare`.
    sample_weight, params, task, positive, classes, features, drop, categorical, na, scale : optional
        How the data is used, as in `compare`.

    Returns
    -------
    Check
        Print it to see the plan.

    Examples
    --------
    >>> import careo
    >>> from sklearn.datasets import load_iris
    >>> plan = careo.check("logistic,tree", *load_iris(return_X_y=True), cv=5).to_dict()
    >>> plan["task"], plan["fits"]
    ('classification', 10)
    """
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
        holdout=holdout,
        na=na,
    )
    experiment = make_experiment(
        models,
        with_costs(data, costs).copy(),
        cv=cv,
        metrics=metrics,
        gap=gap,
        scale=scale,
        seed=seed,
        workers=Workers(),
    )
    return Check(experiment)


@dataclass(frozen=True)
class _Profile:
    name: str
    role: Role
    missing: int
    distinct: int
    values: list[Any]
    """The range of numbers or dates; else the commonest labels."""


def check_document(experiment: Experiment, early: EarlyFindings, seconds: float, say: Translator) -> Document:
    data = experiment.data
    flaws = [Paragraph(early.message(each, say), each.severity, each.code) for each in early.findings]
    # The table of columns says the same as these notes, and more.
    notes = [note for note in data.notes if not note.key.startswith(("reading.roles", "reading.left_out"))]
    sections = [
        Section(say("reading.check.task"), [Paragraph(_task(data.target, say), "lead")]),
        Section(say("reading.check.columns"), _columns(data, say)),
        Section(say("comparison.findings"), flaws),
        Section(say("reading.check.plan"), [*map(Paragraph, _plan(experiment, say)), *_time(experiment, seconds, say)]),
        Section(say("reading.check.notes"), [Paragraph(say.note(note), "aside") for note in notes]),
    ]
    return Document(say("reading.check.title"), say.lang, sections)


def check_fields(experiment: Experiment, say: Translator) -> dict[str, Any]:
    data, target = experiment.data, experiment.data.target
    return {
        "task": target.task,
        "target": target.name,
        "rows": data.n_rows,
        "classes": None if target.classes is None else dict(zip(target.classes, np.bincount(target.y), strict=True)),
        "positive": target.classes[target.positive] if target.classes is not None and target.n_classes == 2 else None,
        "columns": [_profile(data, position) for position in range(len(data.columns))],
        "plan": experiment.plan.kind,
        "splits": len(experiment.plan),
        "metric": experiment.metrics[0].name,
        "models": [candidate.name for candidate in experiment.candidates],
        "fits": _count_fits(experiment, len(experiment.plan)),
        "notes": [say.note(note) for note in data.notes],
    }


def _task(target: Target, say: Translator) -> str:
    if target.classes is None:
        low, high = (_figure(value, say) for value in (target.y.min(), target.y.max()))
        return say("reading.check.regression", target=target.name, rows=target.n_rows, low=low, high=high)
    counts = np.bincount(target.y)
    classes = [f"{label} ({say.fixed(int(count))})" for label, count in zip(target.classes, counts, strict=True)]
    return say("reading.check.classification", target=target.name, rows=target.n_rows, classes=say.listing(classes, 10))


def _columns(data: Dataset, say: Translator) -> list[Table]:
    if not data.columns:
        return []
    # In a wide table, the columns that are not plain numbers are the ones worth a look.
    by_interest = sorted(range(len(data.columns)), key=lambda position: data.columns[position].role == "number")
    shown = sorted(by_interest[: _MOST_COLUMNS if len(by_interest) <= _MOST_COLUMNS else _MOST_COLUMNS // 3])
    profiles = [_profile(data, position) for position in shown]
    rows = [
        [
            each.name,
            say(f"reading.role.{each.role}"),
            say.fixed(each.missing),
            say.fixed(each.distinct),
            _values(each, say),
        ]
        for each in profiles
    ]
    header = [say(f"reading.check.{key}") for key in ("column", "role", "missing", "distinct", "values")]
    left_out = [i for i, each in enumerate(profiles) if each.role not in USED]
    more = [say("reading.check.more", count=len(by_interest) - len(shown))] if len(shown) < len(by_interest) else []
    return [Table(header, rows, left_out, more, say("reading.check.left_out"))]


def _profile(data: Dataset, position: int) -> _Profile:
    name, role = str(data.columns[position].name), data.columns[position].role
    is_private = is_identifying(data.columns[position])
    if role in ("number", "date"):
        values = numbers_of(data.X, position)
        known = np.unique(values[~np.isnan(values)])
        ends = [float(each) for each in (*known[:1], *known[-1:])]
        shown = [str(np.datetime64(int(day // 1), "D")) for day in ends] if role == "date" else ends
        return _Profile(name, role, int(np.isnan(values).sum()), len(known), [] if is_private else shown)
    codes, labels = categories_of(data.X, position)
    commonest = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[: 0 if is_private else _MOST_LABELS]
    return _Profile(name, role, int((codes < 0).sum()), len(labels), [str(each) for each in labels[commonest]])


def _values(profile: _Profile, say: Translator) -> str:
    if profile.role in ("number", "date") and profile.values:
        low, high = (each if isinstance(each, str) else _figure(each, say) for each in profile.values)
        return say("reading.check.range", low=low, high=high)
    labels = [each if len(each) <= _LONGEST_LABEL else f"{each[: _LONGEST_LABEL - 3]}..." for each in profile.values]
    shown = labels[: max(1, sum(len(", ".join(labels[: i + 1])) <= 24 for i in range(len(labels))))]
    return say("reading.check.example", labels=", ".join(shown)) if shown else ""


def _figure(value: float, say: Translator) -> str:
    return say.fixed(value) if value % 1 == 0 and abs(value) < 1e12 else say.number(value)


def _plan(experiment: Experiment, say: Translator) -> list[str]:
    plan, target = experiment.plan, experiment.data.target
    sizes = {"train": round(plan.train_sizes.mean()), "test": round(plan.test_sizes.mean())}
    sentences = [say(f"reading.check.kind.{_kind(plan)}", count=len(plan)), say("reading.check.sizes", **sizes)]
    if target.groups is not None and plan.kind != "given":
        sentences.append(say("reading.check.groups", count=len(np.unique(target.groups))))
    if plan.holdout is not None:
        sentences.append(say("reading.check.holdout", rows=len(plan.holdout.test)))
    if target.weights is not None:
        sentences.append(say("reading.check.weights"))
    names = [candidate.name for candidate in experiment.candidates]
    models = say(
        "reading.check.models",
        count=len(names),
        models=say.listing(names, 20),
        metric=say.metric(experiment.metrics[0]),
    )
    most = _count_fits(experiment, len(plan))
    cost = say("reading.check.cost", fits=most)
    if plan.stops:
        cost = say(
            "reading.check.cost_range", least=_count_fits(experiment, plan.stops[0]), most=most, splits=plan.stops[0]
        )
    return [" ".join(sentences), models, cost]


def _time(experiment: Experiment, seconds_a_split: float, say: Translator) -> list[Paragraph]:
    if not seconds_a_split:
        return []
    fewest, most = _fewest_and_most_splits(experiment.plan)
    least_time, most_time = (say.duration(count * seconds_a_split) for count in (fewest, most))
    cores = say("running.estimate.cores", count=count_cores(experiment.workers.n_jobs))
    key = "running.estimate.whole" if least_time == most_time else "running.estimate.range"
    sentences = [say(key, time=least_time, most=most_time, cores=cores)]
    if own := [candidate.name for candidate in experiment.candidates if not candidate.built_in]:
        sentences.append(say("running.estimate.own", models=say.listing(own, 5), count=len(own)))
    return [Paragraph(" ".join(sentences))]


def _fewest_and_most_splits(plan: SplitPlan) -> tuple[int, int]:
    return min((*plan.stops, len(plan))), len(plan)


def _kind(plan: SplitPlan) -> str:
    return plan.kind if plan.kind in ("k-fold", "monte-carlo", "leave-one-out", "forward") else "given"


def _count_fits(experiment: Experiment, n_splits: int) -> int:
    return len(experiment.candidates) * (n_splits + (experiment.plan.holdout is not None))
