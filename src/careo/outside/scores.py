"""From scores without predictions, in a table or a finished search, to a run."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from careo.core.arrays import Floats
from careo.core.candidate import ModelInfo
from careo.core.errors import LARGEST_SCORE, InputError, require_workable_size
from careo.core.metrics import BUILT_IN, Metric, OwnMetric
from careo.core.names import examples, folded, position_of, quoted
from careo.core.splits import SplitPlan
from careo.core.target import Target
from careo.data.column_names import words_in
from careo.data.target import blank
from careo.outside.joined import ENGINE
from careo.outside.other_tools import from_cv_results, require_rivals
from careo.outside.sheet import ID, UNNAMED, Sheet, SheetOptions, numbers, open_sheet
from careo.store.memory import MemoryStore
from careo.store.pieces import Piece, Record, Remark, Side
from careo.store.run import Run
from careo.tables.numbers import has_fractions

_LABEL_COLUMNS = re.compile(
    rf"split|fold|rep(eat|etition)?|resample|iter(ation)?|seed|run|trial|"
    rf"data[ _]?set|task|name|{ID.pattern}|{UNNAMED.pattern}"
)
_LOSS_WORDS = re.compile(r"loss|error|mse|mae|mape|perplexity|deviance|(^|[^a-z])[wc]er($|[^a-z])")

_MODEL_WORDS = {"algorithm", "classifier", "clf", "estimator", "learner", "method", "model", "modelo", "regressor"}


@dataclass(frozen=True, eq=False)
class Scores:
    names: list[str]
    labels: list[str]
    """Of the splits or data sets."""
    values: Floats
    """Those by models; NaN for a blank."""
    metric: Metric


def named_metric(metric: str | Metric | None, higher_is_better: bool | None) -> Metric:
    """For scores that were computed elsewhere. As in scikit-learn, an unknown one is better when higher."""
    known = metric if isinstance(metric, Metric) else BUILT_IN.get(str(metric).lower())
    if known is None:
        name = str(metric or "score")
        if higher_is_better is None and _LOSS_WORDS.search(name.lower()) and not name.lower().startswith("neg"):
            higher_is_better = False
        return OwnMetric(name, mean_of_items, higher_is_better=higher_is_better is not False)
    if higher_is_better not in (None, known.higher_is_better):
        raise InputError(
            f"{quoted(known.name)} is better when {'higher' if known.higher_is_better else 'lower'}. "
            "If these scores are negated, restore their sign or give the metric another name."
        )
    return known


def read_scores(
    table: Any,
    metric: str | Metric | None,
    higher_is_better: bool | None,
    options: SheetOptions,
    columns: Mapping[str, str | None] | None = None,
) -> Scores:
    """One column a model, or lines of `model` and `score`. The index or the first columns label the lines.

    `columns` has the table's names for `model`, `dataset` and `score`, where the user gave them.
    """
    if isinstance(table, np.ndarray) and table.ndim == 2:
        table = pd.DataFrame(table)
    described = getattr(table, "attrs", {})
    indexed = [name for name in getattr(getattr(table, "index", None), "names", ()) if name is not None]
    sheet = open_sheet(table, "the scores", options=options)
    if metric is None and higher_is_better is None:
        metric, higher_is_better = described.get("metric"), described.get("higher_is_better")
    metric_name = metric.name if isinstance(metric, Metric) else metric
    if searched := from_cv_results(sheet, metric_name):
        sheet, metric = searched
    else:
        sheet, metric = _with_our_names(sheet, columns or {}, metric)
    sheet, metric, higher_is_better = _of_one_metric(sheet, metric, higher_is_better)
    frame = _widened(sheet) if sheet.find("model") else sheet.frame
    labelling = [name for name in frame.columns if name in indexed or _LABEL_COLUMNS.fullmatch(folded(name))]
    if not labelling and np.isnan(numbers(frame.iloc[:, 0])).all():
        labelling = [frame.columns[0]]
    labels = frame[labelling].astype(str).agg(" ".join, axis=1) if labelling else frame.index.map(str)
    names = [name for name in frame.columns if name not in labelling]
    if not names:
        raise InputError(f"{sheet.name} has no column of scores. Give one column for each model.")
    if not searched and not sheet.find("model"):
        require_rivals(sheet, names, metric_name)
    values = np.column_stack([numbers(frame[name]) for name in names])
    for name, own in zip(names, values.T, strict=True):
        is_blank = blank(frame[name].to_numpy(object))
        faulty = ~np.isfinite(own) & ~is_blank
        if faulty.any():
            raise InputError(
                f"{quoted(name)} has {quoted(frame[name].iloc[faulty.argmax()])} for "
                f"{quoted(list(labels)[faulty.argmax()])}, which is no finite score. Correct it, or use --drop. If "
                'each line holds one score, call the columns "model" and "score" (careo across can name them).'
            )
    chosen = named_metric(metric, higher_is_better)
    require_natural_scale(chosen, values)
    return Scores(names, list(labels), values, chosen)


def require_natural_scale(metric: Metric, values: Floats) -> None:
    if metric.traits.bounds[0] == 0 and (values < 0).any():
        raise InputError(f"{quoted(metric.name)} cannot be negative. Restore the sign of these scores.")
    if metric.traits.is_rate and (values > 1).any():
        raise InputError(f"{quoted(metric.name)} is a share from 0 to 1. If these are percentages, divide them by 100.")
    require_workable_size(np.nanmax(np.abs(values), initial=0), quoted(metric.name), LARGEST_SCORE)


def scores_run(
    models: Sequence[ModelInfo],
    scores: Mapping[tuple[Side, Metric], Floats],
    target: Target,
    plan: SplitPlan,
) -> Run:
    """Each array is splits by models. The first one decides, and a blank in it is a failed fit."""
    store, deciding = MemoryStore(), next(iter(scores.values()))
    if not np.isfinite(deciding).any():
        raise InputError("no model has a score on any split.")
    for i, model in enumerate(models):
        done = np.isfinite(deciding[:, i])
        own = {(side, metric.name): values[done, i] for (side, metric), values in scores.items()}
        remarks = tuple(Remark(split, "failure", "no score") for split in np.flatnonzero(~done).tolist())
        splits = tuple(np.flatnonzero(done).tolist())
        store.write([Piece(model.name, Record(splits, (0,) * (len(splits) + 1), ENGINE, own, remarks), None)])
    return Run(target, plan, tuple(dict.fromkeys(metric for _, metric in scores)), tuple(models), store)


def _with_our_names(sheet: Sheet, given: Mapping[str, str | None], metric: Any) -> tuple[Sheet, Any]:
    """For the long form under other names. Also the metric, where the column of scores names it."""
    frame = sheet.frame
    theirs = {ours: sheet.require(name) for ours, name in given.items() if name is not None}
    if "model" not in theirs and not sheet.find("model"):
        named_so = [name for name in frame.columns if not _MODEL_WORDS.isdisjoint(words_in(name))]
        repeating = [name for name in named_so if frame[name].dtype.kind == "O" and frame[name].duplicated().any()]
        if len(repeating) != 1:
            labelled = frame.rename(columns={theirs["dataset"]: "dataset"}) if "dataset" in theirs else frame
            return Sheet(labelled, sheet.name), metric
        theirs["model"] = repeating[0]
    if "score" not in theirs and not sheet.find("score"):
        fractional = [name for name, kind in frame.dtypes.items() if kind.kind == "f" and name not in theirs.values()]
        if len(fractional) == 1:
            theirs["score"] = str(fractional[0])
    if "score" in theirs and metric is None and not sheet.find("metric"):
        metric = theirs["score"]
    if theirs.keys() >= {"dataset", "score"}:
        frame = frame[[theirs.get("model") or sheet.require("model"), theirs["dataset"], theirs["score"]]]
    return Sheet(frame.rename(columns={name: ours for ours, name in theirs.items()}), sheet.name), metric


def _of_one_metric(sheet: Sheet, metric: str | Metric | None, higher: bool | None) -> tuple[Sheet, Any, bool | None]:
    """Exported scores say in a column which metric each line holds, and in another which way is better."""
    frame = sheet.frame
    if column := sheet.find("metric"):
        names = frame[column].astype(str)
        listed = list(names.unique())
        position = 0 if metric is None else position_of(getattr(metric, "name", metric), listed, "metric")
        wanted = listed[position]
        frame, metric = frame[names == wanted].drop(columns=column), metric or wanted
    if column := sheet.find("higher_is_better"):
        higher = folded(frame[column].iloc[0]) in ("true", "1") if higher is None else higher
        frame = frame.drop(columns=column)
    if sheet.find("model") and not sheet.find("score"):
        # The long form may call its scores by their metric.
        names_given = BUILT_IN if metric is None else [getattr(metric, "name", metric)]
        matches = (sheet.find(str(name)) for name in names_given)
        found = [match for match in matches if match]
        if len(found) == 1:
            frame, metric = frame.rename(columns={found[0]: "score"}), metric or found[0]
    return Sheet(frame, sheet.name), metric, higher


def _widened(sheet: Sheet) -> pd.DataFrame:
    frame, model, score = sheet.frame, sheet.require("model"), sheet.find("score")
    labelling = [name for name in frame if name not in (model, score) and not UNNAMED.fullmatch(folded(name))]
    # A second figure beside the score would make every line a split of its own.
    floats = [name for name in labelling if frame[name].dtype.kind == "f"]
    figures = [name for name in floats if has_fractions(numbers(frame[name]))]
    if figures:
        raise InputError(
            f"{sheet.name} has more than one column of figures, such as {examples(figures)}. Name the scores with "
            "--metric, and leave the others out with --drop (drop= in Python)."
        )
    if score is None or not labelling:
        raise InputError(
            f'{sheet.name} has a "model" column, so it needs a "score" column and one that names the split or data '
            "set. Or give one column for each model."
        )
    if (twice := frame.duplicated([*labelling, model])).any():
        repeated = frame.loc[twice, [model, *labelling]].astype(str).agg(" on ".join, axis=1)
        raise InputError(f"{sheet.name} has two scores for {examples(list(repeated))}. Keep one, or their mean.")
    wide = frame.pivot(index=labelling, columns=model, values=score).rename(columns=str)
    return wide.set_axis([" ".join(map(str, each)) if isinstance(each, tuple) else each for each in wide.index])


def mean_of_items(_: Any, scores: Floats, sample_weight: Floats | None = None) -> float:
    """Per-item scores stand where predictions would."""
    return float(np.average(scores, weights=sample_weight))
