"""Tables of results as scikit-learn, caret and tidymodels write them, and columns that cannot be rival models."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from careo.core.errors import InputError
from careo.core.metrics import BUILT_IN
from careo.core.names import examples, folded, position_of, quoted
from careo.core.privacy import value_text
from careo.data.column_names import words_in
from careo.outside.sheet import UNNAMED, Sheet, numbers

SCORER_NAMES = {
    "roc_auc": "auc",
    "mean_squared_error": "mse",
    "root_mean_squared_error": "rmse",
    "mean_absolute_error": "mae",
    "brier_score": "brier",
}
"""scikit-learn's, without `neg_`, where ours differ."""

_SPLIT_SCORES = re.compile(r"split(\d+)_test_(.+)")
_PREDICTED = ("predicted", "pred", "estimate", "y_pred", "predicted_class", "predicted_label", "class")
_METRIC_WORDS = {
    "acc": "accuracy", "accuracy": "accuracy", "auc": "auc", "auroc": "auc", "brier": "brier", "f1": "f1",
    "kappa": "kappa", "logloss": "log loss", "mae": "mae", "mape": "mape", "mcc": "mcc", "mse": "mse",
    "precision": "precision", "r2": "r2", "recall": "recall", "rmse": "rmse", "rsq": "r2", "rsquared": "r2",
    "sensitivity": "recall", "specificity": "specificity",
}  # fmt: skip
_SIDES = {"train": "train", "training": "train", "test": "test", "val": "test", "valid": "test", "validation": "test"}
_NO_RESULT = re.compile(
    r"((mean|std|fit|score|train|training|inference|run) )*(time|seconds|duration)( (s|sec|ms))?"
    r"|param .*|n (train|test|samples)|(train|test) size|epochs?|rank|std|sd|se|lower|upper"
    r"|resid(uals?)?|(abs|squared) error|(is )?correct|confidence"
)


def from_cv_results(sheet: Sheet, metric: str | None) -> tuple[Sheet, str | None] | None:
    """A search's `cv_results_` as splits by candidates, with the name of the metric. None for any other table."""
    frame = sheet.frame
    found = [match for match in map(_SPLIT_SCORES.fullmatch, frame.columns) if match]
    if not found:
        return None
    scorers = list(dict.fromkeys(match[2] for match in found))
    names = [SCORER_NAMES.get(each.removeprefix("neg_"), each.removeprefix("neg_")) for each in scorers]
    if metric is None or scorers == ["score"]:
        chosen = 0
    else:
        chosen = scorers.index(metric) if metric in scorers else position_of(metric, names, "metric", sheet.name)
    if "iter" in frame:  # Successive halving scores each round on other rows.
        frame = frame[frame["iter"] == frame["iter"].max()]
    values = np.array([numbers(frame[match[0]]) for match in found if match[2] == scorers[chosen]])
    name = metric if scorers == ["score"] else names[chosen]
    # A search negates a loss, so that higher is always better.
    is_loss = name in BUILT_IN and not BUILT_IN[name].higher_is_better
    if is_loss and not (values > 0).any():
        values = -values
    elif scorers[chosen].startswith("neg_"):
        name = scorers[chosen]
    parameters = [column for column in frame.columns if column.startswith("param_")]
    settings = _settings(frame, parameters, prefix="param_") if parameters else frame.get("params", frame.index)
    models = pd.Series(settings, dtype=object).map(str)
    repeats = models.groupby(models).cumcount()
    models = models.where(repeats == 0, models + " #" + (repeats + 1).astype(str))
    return Sheet(pd.DataFrame(values, columns=models.tolist()), sheet.name), name


def in_long_form(sheet: Sheet, truth: str, reserved: Sequence[str]) -> Sheet:
    """With careo's names for the columns, where the table is one that another tool writes."""
    columns = set(sheet.frame.columns)
    n_class_columns = sum(name.startswith(".pred_") for name in columns)
    if {"pred", "obs"} <= columns and columns & {"rowIndex", "Resample"}:
        sheet = _from_caret(sheet, truth, reserved)
    elif columns & {".pred", ".pred_class"} or n_class_columns > 1:
        sheet = _from_tidymodels(sheet, reserved)
    return _with_class_columns(sheet, truth, reserved)


def require_rivals(sheet: Sheet, names: Sequence[str], metric: str | None = None) -> None:
    """Refuses columns whose names say that they hold different things, and not one thing for different models."""
    words = [words_in(name, digits=True) for name in names]
    if others := [name for name, own in zip(names, words, strict=True) if _NO_RESULT.fullmatch(" ".join(own))]:
        raise InputError(
            f"{sheet.name} has columns that are no model's results: {examples(others)}. Leave them out with --drop "
            "(drop= in Python), or rename them if they are models."
        )
    for kinds, what in ((_METRIC_WORDS, "different metrics"), (_SIDES, "training and test figures")):
        found = [{kinds[word] for word in own if word in kinds} for own in words]
        distinct = set().union(*found)
        # Scored on something else, lgbm_mae and lgbm_mse are models that were trained on those.
        are_objectives = kinds is _METRIC_WORDS and metric is not None and folded(metric) not in distinct
        if len({frozenset(each) for each in found if each}) > 1 and not are_objectives:
            raise InputError(
                f"the columns of {sheet.name} hold {what}, which cannot be ranked as models: "
                f"{examples([name for name, each in zip(names, found, strict=True) if each])}. Keep one kind, with a "
                "column for each model, and leave the rest out with --drop (drop= in Python); or rename them."
            )


def _from_caret(sheet: Sheet, truth: str, reserved: Sequence[str]) -> Sheet:
    """All that is neither named here nor a class's probability is a tuning parameter."""
    frame = _with_rows_from_zero(sheet.frame, "rowIndex", reserved)
    labels = {str(label) for label in pd.unique(frame["obs"])}
    known = {"pred", "obs", "row", "Resample", "weights", "parameter", "model", *labels, *reserved}
    parameters = [name for name in frame.columns if name not in known and not UNNAMED.fullmatch(folded(name))]
    varied = [name for name in parameters if frame[name].nunique() > 1]
    if varied:
        frame = frame.assign(model=_prefixed(frame, "model", _settings(frame, varied)))
    frame = frame.drop(columns=[*parameters, "parameter"], errors="ignore")
    return Sheet(frame.rename(columns={"pred": "prediction"} | ({} if truth in frame else {"obs": truth})), sheet.name)


def _from_tidymodels(sheet: Sheet, reserved: Sequence[str]) -> Sheet:
    frame = _with_rows_from_zero(sheet.frame, ".row", reserved)
    resample = [name for name in ("id", "id2") if name in frame and name not in reserved]
    if resample and ".row" in sheet.frame:
        frame = frame.assign(split=frame[resample].astype(str).agg(" ".join, axis=1)).drop(columns=resample)
    if "wflow_id" in frame:
        frame = frame.assign(model=frame["wflow_id"]).drop(columns="wflow_id")
    if ".config" in frame:
        if frame[".config"].nunique() > 1:
            frame = frame.assign(model=_prefixed(frame, "model", frame[".config"].astype(str)))
        frame = frame.drop(columns=".config")
    names = {name: "proba_" + name.removeprefix(".pred_") for name in frame.columns if name.startswith(".pred_")}
    names = {old: new for old, new in names.items() if old not in (".pred_lower", ".pred_upper")}
    return Sheet(frame.rename(columns=names | {".pred": "prediction", ".pred_class": "prediction"}), sheet.name)


def _with_class_columns(sheet: Sheet, truth: str, reserved: Sequence[str]) -> Sheet:
    """Columns that add up to 1, and are named for the classes, are one model's probabilities."""
    frame, truth_column = sheet.frame, sheet.find(truth)
    fractional = [name for name, kind in frame.dtypes.items() if kind.kind == "f" and name not in reserved]
    has_our_names = any(str(name).startswith("proba_") for name in fractional)
    if truth_column is None or len(fractional) < 2 or has_our_names:
        return sheet
    labels = [str(label) for label in pd.unique(frame[truth_column].dropna())[: len(fractional) + 1]]
    by_stem: dict[str, dict[str, str]] = {}
    for name in map(str, fractional):
        for label in labels:
            if folded(name).endswith(folded(label)):
                by_stem.setdefault(folded(name).removesuffix(folded(label)), {})[name] = label
    sets = [each for each in by_stem.values() if len(each) > 1 and _add_up_to_one(frame, list(each))]
    if not sets:
        return sheet
    if len(sets) > 1:
        raise InputError(
            f"{sheet.name} has class probabilities for several models, as in {examples(list(sets[0]))}. "
            'Give each model its own lines or file, with columns "proba_<label>".'
        )
    names = {name: f"proba_{label}" for name, label in sets[0].items()}
    predicted = next((name for name in map(sheet.find, _PREDICTED) if name and name != truth_column), None)
    if predicted and not sheet.find("prediction"):
        names[predicted] = "prediction"
    return Sheet(frame.rename(columns=names), sheet.name)


def require_no_complements(sheet: Sheet, names: Sequence[str]) -> None:
    fractional = [name for name in names if sheet.frame[name].dtype.kind == "f"]
    if len(fractional) > 1 and _add_up_to_one(sheet.frame, fractional):
        raise InputError(
            f"{examples(fractional)} in {sheet.name} add up to 1 on every line, so they are the probabilities of "
            f"classes, and no rival models. Name each {quoted('proba_<label>')}."
        )


def _add_up_to_one(frame: pd.DataFrame, names: list[str]) -> bool:
    values = frame[names].iloc[:1000].dropna().to_numpy(np.float64)
    return bool((values % 1).any()) and np.allclose(values.sum(axis=1), 1, atol=0.02)


def _with_rows_from_zero(frame: pd.DataFrame, column: str, reserved: Sequence[str]) -> pd.DataFrame:
    """R counts from 1. A user who names the column as the ids means it as it is."""
    if column not in frame or column in reserved or "row" in frame:
        return frame
    return frame.assign(row=numbers(frame[column]) - 1).drop(columns=column)


def _settings(frame: pd.DataFrame, columns: list[str], prefix: str = "") -> "pd.Series[str]":
    """Such as `k=5, weights=uniform`, for each line."""

    def setting(column: str, value: Any) -> str:
        name = column.removeprefix(prefix)
        is_blank = value is None or value is pd.NA or (isinstance(value, float) and np.isnan(value))
        value = int(value) if isinstance(value, float) and value.is_integer() else value
        return f"{name}={value_text(name, None if is_blank else value)}"

    lines = zip(*(frame[column].tolist() for column in columns), strict=True)
    return pd.Series([", ".join(map(setting, columns, values)) for values in lines], frame.index)


def _prefixed(frame: pd.DataFrame, column: str, texts: "pd.Series[str]") -> "pd.Series[str]":
    return frame[column].astype(str) + ": " + texts if column in frame else texts
