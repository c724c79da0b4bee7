"""Comparisons of models that were trained elsewhere."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from careo.comparison.result import Comparison, run_of
from careo.core.candidate import ModelInfo
from careo.core.errors import InputError
from careo.core.metrics import BuiltInMetric, Metric, OwnMetric, resolve_metrics, task_of_metric
from careo.core.metrics.metric import nothing_to_rank
from careo.core.names import as_list, as_texts, examples, quoted, shortened
from careo.core.plain import Note
from careo.core.predictions import Predictions
from careo.core.splits import Split, SplitPlan
from careo.core.target import Target, Task
from careo.data.target import class_notes
from careo.inference.evidence import keep_evidence
from careo.inference.like_splits import has_score
from careo.outside.joined import Tables, outside_run
from careo.outside.models import BY_CLASS, ModelColumns
from careo.outside.rows import describe_rows, outside_target, require_same_truth, task_of
from careo.outside.scores import mean_of_items, named_metric, read_scores, require_natural_scale, scores_run
from careo.outside.sheet import SheetOptions
from careo.outside.values import finite_numbers, predictions_of, scored_class
from careo.store.origin import Source, library_versions
from careo.store.run import Run
from careo.tables.dates import Order
from careo.tables.dialect import Dialect
from careo.tables.numbers import Mark

Folder: TypeAlias = str | PathLike[str]

_MOST_ROWS = 100_000_000


def from_predictions(
    table: Any,
    *,
    truth: str | None = None,
    splits: Any = None,
    into: Comparison | Folder | None = None,
    data: Any = None,
    row: str = "row",
    metrics: str | Metric | Iterable[str | Metric] | None = None,
    groups: str | None = None,
    time: str | None = None,
    sample_weight: str | None = None,
    task: Task | None = None,
    positive: Any = None,
    classes: Sequence[Any] | None = None,
    findings: bool = True,
    store: Folder | None = None,
    drop: Sequence[str] | str | None = None,
    sep: str | None = None,
    decimal: Mark | None = None,
    header: bool | None = None,
    skip: int | None = None,
    sheet: str | int | None = None,
    dates: Order | None = None,
    encoding: str | None = None,
    na: Any = None,
    text: Any = None,
) -> Comparison:
    """Compare models by predictions that were made elsewhere.

    Rows are joined by id, never by position.

    Parameters
    ----------
    table : data frame, path or a list of them
        A column for each model; or long, with the columns `model`, `row` and `prediction`, and optionally `split`,
        `seed` and `proba_<label>`.
    truth : str, optional
        The column of true values, in `table`, `splits` or `data`. By default "truth".
    splits : Comparison, path or list of pairs, optional
        The splits that the models were trained on: a comparison, its folder, a table from `export_splits`, or
        (train, test) pairs of ids. Without it, each split is taken to have trained on all the other rows.
    into : Comparison, str or path, optional
        Add the models to this comparison, or to the one in this folder.
    data : data frame or path, optional
        A table of the rows, which may hold the truth, groups, times and weights.
    row : str, default="row"
        The column of the rows' ids.
    metrics, task, positive, findings : optional
        As in `compare`.
    groups, time, sample_weight : str, optional
        Columns of `table`, `splits` or `data`, with the meaning that they have in `compare`.
    classes : list, optional
        The classes, if models name one that no test row has.
    store : str or path, optional
        A folder that keeps the result, for `load` and `gate`.
    drop : str or list of str, optional
        Columns to leave out.
    sep, decimal, header, skip, sheet, dates, encoding, na, text : optional
        How files are read, as in `read_table`.

    Returns
    -------
    Comparison
        Print it for the verdict.

    Examples
    --------
    >>> import careo
    >>> table = {"label": [0, 1, 1, 0] * 25, "v1": [0, 1, 0, 0] * 25, "v2": [0, 1, 1, 0] * 25}
    >>> careo.from_predictions(table, truth="label").difference("v2", "v1").outcome
    'better'
    """
    if into is not None and not (splits is None and store is None and metrics is None):
        raise InputError("a run that gains models keeps its splits, metrics and folder. Leave those options out.")
    named = _columns(y="truth" if truth is None else truth, groups=groups, time=time, weights=sample_weight)
    base = None
    if into is not None:
        base = run_of(into)
    elif _is_run(splits):
        base = run_of(splits)
    dialect = Dialect(sep, decimal, header, skip, sheet, dates, encoding, as_texts(na), as_texts(text))
    options = SheetOptions(dialect, as_texts(drop))
    tables = Tables(table, "prediction", row, named, base or splits, data, options)
    asked = as_list(metrics.values() if isinstance(metrics, dict) else metrics)
    if base is None:
        target, known = _read_target(tables, task or _task_implied(asked, positive, classes), positive, classes)
    else:
        if any(each is not None for each in (groups, time, sample_weight, task, positive, classes)):
            raise InputError("the run already knows its task, classes, groups, time and weights. Leave them out.")
        target, known = base.target, known_rows(base)
        if truth is not None and not any(source.sheet.find(truth) for source in tables.sources):
            tables.lines.sheet.require(truth)
    for source in tables.sources[1:] if base is None else tables.sources:
        require_same_truth(source, truth or "truth", target, known)
    chosen = (
        base.metrics
        if base is not None and not asked
        else resolve_metrics(metrics if isinstance(metrics, dict) else asked, target)
    )
    guessed: list[str] = []

    def read(entry: ModelColumns) -> Predictions:
        ranks = task == "classification" or any(metric.needs in ("score", "decision") for metric in chosen)
        predictions, was_guessed = predictions_of(entry, target, ranks=ranks)
        if was_guessed:
            guessed.append(entry.name)
        return predictions

    run = outside_run(tables, target, chosen, read)
    notes = []
    if guessed:
        guessed.sort(key=run.index)
        label = shortened(target.decode(np.array(scored_class(target))))
        notes.append(Note("outside.of_positive", {"models": examples(guessed), "label": label}))
    if not run.is_defined(chosen[0]).any():
        raise nothing_to_rank(chosen[0])
    if not has_score(run, chosen[0]).any():
        raise InputError(
            f"no model has a score for {quoted(chosen[0].name)}. It needs a {chosen[0].needs} for each row "
            '(probabilities go in columns "proba_<label>") and a test set on which it is defined.'
        )
    if base is not None and into is not None:
        return Comparison(replace(_added(base, run), notes=(*base.notes, *run.notes, *notes)), findings=findings)
    notes += class_notes(target, guessed=False)
    return _finished(run, "predictions", notes, store, findings=findings, stand_ins=not known.all())


def from_item_scores(
    table: Any,
    *,
    metric: str = "score",
    higher_is_better: bool | None = None,
    row: str = "row",
    groups: str | None = None,
    sample_weight: str | None = None,
    store: Folder | None = None,
    drop: Sequence[str] | str | None = None,
    sep: str | None = None,
    decimal: Mark | None = None,
    header: bool | None = None,
    skip: int | None = None,
    sheet: str | int | None = None,
    dates: Order | None = None,
    encoding: str | None = None,
    na: Any = None,
    text: Any = None,
) -> Comparison:
    """Compare models by a ready score for each item of one test set, such as 1 for a right answer.

    Parameters
    ----------
    table : data frame, path or a list of them
        A column for each model; or long, with the columns `model`, `row`, `score` and optionally `seed`.
    metric : str, default="score"
        What the scores are, such as "accuracy".
    higher_is_better : bool, optional
        By default true, unless `metric` is a built-in loss or has a name such as "val_loss".
    row : str, default="row"
        The column of the items' ids.
    groups : str, optional
        The column that says which items belong together, such as questions on one document.
    sample_weight : str, optional
        The column of weights.
    store : str or path, optional
        A folder that keeps the result, for `load` and `gate`.
    drop : str or list of str, optional
        Columns to leave out.
    sep, decimal, header, skip, sheet, dates, encoding, na, text : optional
        How files are read, as in `read_table`.

    Returns
    -------
    Comparison
        Its verdict concerns these fitted models, on items like these.

    Examples
    --------
    >>> import careo
    >>> right = {"small": [1, 0, 0, 1] * 25, "large": [1, 1, 0, 1] * 25}
    >>> careo.from_item_scores(right, metric="accuracy").best_set()
    ['large']
    """
    dialect = Dialect(sep, decimal, header, skip, sheet, dates, encoding, as_texts(na), as_texts(text))
    options = SheetOptions(dialect, as_texts(drop))
    tables = Tables(table, "score", row, _columns(groups=groups, weights=sample_weight), options=options)
    ids, named = tables.layout.ids, named_metric(metric, higher_is_better)
    if len(tables.layout.whole) > 1 or len(ids) < 2:
        raise InputError('per-item scores need one test set of several items. Name training runs in a "seed" column.')
    # Question answering and retrieval have an F1, a precision and a recall for each item.
    if isinstance(named, BuiltInMetric) and not named.is_mean and named.name not in ("f1", "precision", "recall"):
        raise InputError(f"{quoted(named.name)} is not a mean over items. Import the predictions instead.")
    described = describe_rows(tables.sources, tables.named, ids, tables.layout.whole.test_rows)
    target = outside_target(described | {"y": np.arange(len(ids))}, ids, metric, "regression", [], [], None)
    mean = OwnMetric(named.name, mean_of_items, higher_is_better=named.higher_is_better, traits=named.traits)
    # With no truth, no other metric can be computed by mistake.
    target = replace(target, y=np.full(len(ids), np.nan))

    def read(entry: ModelColumns) -> Predictions:
        scores = finite_numbers(entry, "score")
        require_natural_scale(named, scores)
        return Predictions(scores)

    run = outside_run(tables, target, (mean,), read)
    return _finished(_without_truth(run, named), "item-scores", _direction(named), store)


def from_scores(
    table: Any,
    *,
    n_train: float,
    n_test: float,
    metric: str | None = None,
    higher_is_better: bool | None = None,
    store: Folder | None = None,
    drop: Sequence[str] | str | None = None,
    sep: str | None = None,
    decimal: Mark | None = None,
    header: bool | None = None,
    skip: int | None = None,
    sheet: str | int | None = None,
    dates: Order | None = None,
    encoding: str | None = None,
    na: Any = None,
    text: Any = None,
) -> Comparison:
    """Compare models by their score on each split, with the corrected t-test.

    Predictions allow better intervals: use `from_predictions` if you have them.

    Parameters
    ----------
    table : data frame, dict or path
        A row for each split and a column for each model; or a search's `cv_results_`.
    n_train, n_test : float
        The numbers of training and test rows in one split.
    metric : str, optional
        What the scores are, such as "accuracy".
    higher_is_better : bool, optional
        By default true, unless `metric` is a built-in loss or has a name such as "val_loss".
    store : str or path, optional
        A folder that keeps the result, for `load` and `gate`.
    drop : str or list of str, optional
        Columns to leave out.
    sep, decimal, header, skip, sheet, dates, encoding, na, text : optional
        How files are read, as in `read_table`.

    Returns
    -------
    Comparison
        Print it for the verdict.

    Examples
    --------
    >>> import careo
    >>> scores = {"tree": [0.71, 0.74, 0.69, 0.73, 0.70], "forest": [0.80, 0.82, 0.79, 0.80, 0.81]}
    >>> careo.from_scores(scores, n_train=800, n_test=200, metric="accuracy").best_set()
    ['forest']
    """
    for name, size in (("n_train", n_train), ("n_test", n_test)):
        if not isinstance(size, int | float | np.integer | np.floating) or not 1 <= float(size) <= _MOST_ROWS:
            raise InputError(f"{name} is a split's number of rows, from 1 to {_MOST_ROWS:,}; got {size!r}.")
    dialect = Dialect(sep, decimal, header, skip, sheet, dates, encoding, as_texts(na), as_texts(text))
    options = SheetOptions(dialect, as_texts(drop))
    scores = read_scores(table, metric, higher_is_better, options)
    n = round(n_train + n_test)
    # Only the sizes are known, so the rows and their truth are stand-ins.
    has_classes = getattr(scores.metric, "task", None) == "classification"
    if has_classes:
        target = Target(np.broadcast_to(np.int8(0), n), classes=np.arange(2))
    else:
        target = Target(np.broadcast_to(np.nan, n))
    plan = SplitPlan((Split(n, np.arange(round(n_test), dtype=np.int32)),) * len(scores.values))
    run = scores_run([ModelInfo(name) for name in scores.names], {("test", scores.metric): scores.values}, target, plan)
    return _finished(_without_truth(run, scores.metric), "scores", _direction(scores.metric), store)


def from_search(search: Any, X: Any, y: Any, *, groups: Any = None, metric: str | None = None) -> Comparison:
    """Say which candidates of a fitted scikit-learn search can be told apart from its winner.

    Nothing is refitted. The intervals are those of the corrected t-test.

    Parameters
    ----------
    search : GridSearchCV, RandomizedSearchCV or a halving search
        After `fit`. Of a halving search, only the last round is compared.
    X, y : object
        The data that it was fitted on. They give the sizes of its splits.
    groups : array-like, optional
        The groups that it was fitted with.
    metric : str, optional
        Which of its scorers decides, if it has several.

    Returns
    -------
    Comparison
        With a model for each candidate.

    Examples
    --------
    >>> import careo
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn.model_selection import GridSearchCV
    >>> X, y = load_diabetes(return_X_y=True)
    >>> search = GridSearchCV(Ridge(), {"alpha": [0.01, 0.1, 100]}).fit(X, y)
    >>> len(careo.from_search(search, X, y).best_set())
    2
    """
    from careo.outside.search import search_run

    run = search_run(search, X, y, groups, metric)
    dropped = len(search.cv_results_["params"]) > len(run.models)
    return _finished(run, "search", [Note("outside.last_round")] if dropped else [], None)


def known_rows(run: Run) -> Any:
    """The rows whose truth the run knows: all, unless some were only named as training rows."""
    if not run.has_predictions or run.origin.source == "item-scores":
        raise InputError("this run was made from scores, so it has no splits or predictions. It can export scores.")
    known = np.full(run.target.n_rows, not run.origin.stand_ins)
    for part in filter(None, (run, run.holdout)):
        known[part.plan.test_rows] = True
    return known


def _is_run(splits: Any) -> bool:
    return isinstance(splits, Comparison) or (isinstance(splits, str | PathLike) and Path(splits).is_dir())


def _columns(**named: Any) -> dict[str, str | None]:
    for key, name in named.items():
        if not isinstance(name, str | None):
            raise InputError(
                f"{'truth' if key == 'y' else key} must be the name of a column; got a {type(name).__name__}. "
                "Put the values in the table, or in a table of rows passed as data=."
            )
    return named


def _task_implied(metrics: list[Any], positive: Any, classes: Any) -> Task | None:
    if positive is not None or classes is not None:
        return "classification"
    return next(filter(None, map(task_of_metric, metrics)), None)


def _read_target(tables: Tables, task: Task | None, positive: Any, classes: Any) -> tuple[Target, Any]:
    layout, name = tables.layout, str(tables.named["y"])
    if name == "truth" and not any(source.sheet.find(name) for source in tables.sources):
        raise InputError("name the column that holds the true values with --truth (truth= in Python).")
    described = describe_rows(tables.sources, tables.named, layout.ids, layout.whole.test_rows)
    task = task or task_of(described["y"], tables.lines)
    # A full set of probability columns may name a class that no test row has.
    named = [found[2] for found in map(BY_CLASS.fullmatch, tables.lines.columns.values()) if found]
    target = outside_target(described, layout.ids, name, task, as_list(classes), named, positive)
    return target, described["known"]


def _without_truth(run: Run, metric: Metric) -> Run:
    """Its target is a stand-in, so only a built-in metric can tell the task."""
    return replace(run, origin=replace(run.origin, task=getattr(metric, "task", None)))


def _direction(metric: Metric) -> list[Note]:
    if isinstance(metric, BuiltInMetric):
        return []
    return [Note("outside.higher" if metric.higher_is_better else "outside.lower", {"metric": metric.name})]


def _added(base: Run, new: Run) -> Run:
    from careo.store.folder import extend

    if len(new.plan) > len(base.plan):
        raise InputError(
            f"the predictions have {len(new.plan)} seeds, but the run has room for {len(base.plan)}. "
            "Export the run's predictions, and import them together with these."
        )
    return extend(base, new.models, [piece for name in new.names for piece in new.store.pieces(name)])


def _finished(
    run: Run, source: Source, notes: list[Note], store: Folder | None, *, findings: bool = True, stand_ins: bool = False
) -> Comparison:
    origin = replace(run.origin, source=source, versions=library_versions(), stand_ins=stand_ins)
    run = replace(run, notes=(*run.notes, *notes), origin=origin)
    if store is not None:
        from careo.store.folder import save

        keep_evidence(run)
        run = save(run, store)
    return Comparison(run, findings=findings)
