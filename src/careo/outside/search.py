"""From a finished scikit-learn search to a run of scores."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from careo.core.arrays import Floats
from careo.core.candidate import ModelInfo, steps_of
from careo.core.errors import InputError
from careo.core.metrics import Metric, OwnMetric
from careo.core.names import position_of
from careo.core.plain import plain
from careo.core.privacy import keepable, value_text
from careo.core.splits import Split, SplitPlan
from careo.data.features import count_rows
from careo.data.target import make_target
from careo.outside.other_tools import SCORER_NAMES
from careo.outside.scores import mean_of_items, named_metric, scores_run
from careo.store.pieces import Side
from careo.store.run import Run

_ROW_COUNTS = ("n_samples_fit_", "shape_fit_", "n_samples_", "_n_samples")
_BY_HAND = "Pass its scores to from_scores, with n_train and n_test."


def search_run(search: Any, X: Any, y: Any, groups: Any, metric: str | None) -> Run:
    from sklearn.base import is_classifier

    if not hasattr(search, "cv_results_") or not hasattr(search, "n_splits_"):
        raise InputError(f"this {type(search).__name__} is not a fitted search. Fit a GridSearchCV or its like first.")
    if y is None or count_rows(X) != len(y):
        raise InputError("from_search needs the X and y that the search was fitted on, with one y for each row.")
    _require_same_rows(search, count_rows(X))
    results = search.cv_results_
    # Successive halving scores candidates on different rows in each round; only those of one round compare.
    rounds = np.asarray(results.get("iter", np.zeros(len(results["params"]))))
    chosen = np.flatnonzero(rounds == rounds.max())
    scores = dict(_scores(search, metric))
    task = "classification" if is_classifier(search.estimator) else "regression"
    return scores_run(
        _models(search.estimator, [results["params"][i] for i in chosen]),
        {key: values[:, chosen] for key, values in scores.items()},
        make_target(y, task=task),  # type: ignore[arg-type]
        _plan(search, X, y, groups),
    )


def _require_same_rows(search: Any, n_rows: int) -> None:
    """A search keeps no count of its rows, but its refitted winner may."""
    counts = []
    if hasattr(search, "best_estimator_"):
        # Only the first step is sure to have seen every row.
        first = steps_of(search.best_estimator_)[0]
        if type(first).__module__.startswith("sklearn."):
            counts = [np.ravel(getattr(first, name))[0] for name in _ROW_COUNTS if hasattr(first, name)]
    if getattr(search, "resource", None) == "n_samples" and search.max_resources == "auto":
        counts.append(search.max_resources_)
    if counts and counts[0] != n_rows:
        raise InputError(f"the search was fitted on {counts[0]:,} rows, but X has {n_rows:,}. Pass the same X and y.")


def _scores(search: Any, wanted: str | None) -> Iterator[tuple[tuple[Side, Metric], Floats]]:
    """The deciding metric's test scores come first."""
    results = search.cv_results_
    keys = [key.removeprefix("split0_test_") for key in results if key.startswith("split0_test_")]
    metrics = {key: _metric(search, key) for key in keys}
    first = search.refit if isinstance(search.refit, str) and search.refit in keys else keys[0]
    if wanted is not None:
        ours = [metric.name for metric, _ in metrics.values()]
        first = wanted if wanted in keys else keys[position_of(wanted, ours, "metric", "this search")]
    sides: tuple[Side, ...] = ("test", "train")
    for key in dict.fromkeys([first, *keys]):
        metric, sign = metrics[key]
        for side in (each for each in sides if f"split0_{each}_{key}" in results):
            values = np.array([results[f"split{i}_{side}_{key}"] for i in range(search.n_splits_)], dtype=float)
            yield (side, metric), sign * values


def _metric(search: Any, key: str) -> tuple[Metric, int]:
    """And the factor that gives its scores their natural sign."""
    scoring = search.scoring
    if isinstance(scoring, dict | list | tuple | set):
        scoring = scoring[key] if isinstance(scoring, dict) else key
    if scoring is None:
        from sklearn.base import is_classifier, is_regressor

        last = steps_of(search.estimator)[-1]
        if type(last).score.__module__.startswith("sklearn.") and getattr(last, "scoring", None) is None:
            scoring = "accuracy" if is_classifier(last) else "r2" if is_regressor(last) else None
    if isinstance(scoring, str):
        name, negated = scoring.removeprefix("neg_"), scoring.startswith("neg_")
        return named_metric(SCORER_NAMES.get(name, name), not negated), -1 if negated else 1
    # make_scorer keeps the direction only in a private attribute. Without it, higher is still better.
    sign = getattr(scoring, "_sign", 1)
    return OwnMetric(key, mean_of_items, higher_is_better=sign > 0), sign


def _plan(search: Any, X: Any, y: Any, groups: Any) -> SplitPlan:
    """The splits are drawn again. Without a seed they are not the search's own, but only their sizes are used."""
    from sklearn.base import is_classifier
    from sklearn.model_selection import check_cv

    if isinstance(search.cv, Iterator):
        raise InputError(f"the search used up its generator of splits, so their sizes are unknown. {_BY_HAND}")
    cv, n = check_cv(search.cv, y, classifier=is_classifier(search.estimator)), len(y)
    try:
        pairs = [(np.arange(n)[train], np.arange(n)[test]) for train, test in cv.split(X, y, groups)]
    except (ValueError, IndexError) as error:
        remedy = "Pass groups=" if "groups" in str(error) else "Pass the X and y that it was fitted on"
        raise InputError(f"the sizes of the search's splits cannot be recovered: {error} {remedy}.") from error
    if len(pairs) != search.n_splits_:
        raise InputError(
            f"the search had {search.n_splits_} splits, but its cv gives {len(pairs)} on these rows. "
            "Pass the X, y and groups that it was fitted on."
        )
    unseeded = type(cv).__name__ == "GroupShuffleSplit" and not isinstance(cv.random_state, int | np.integer)
    if unseeded and len(set(Counter(list(groups)).values())) > 1:
        raise InputError(f"the search drew unequal groups without a seed, so its sizes are unknown. {_BY_HAND}")
    if getattr(search, "resource", None) == "n_samples":
        share = search.n_resources_[-1] / n

        def shortened_by_halving(rows: Any) -> Any:
            return rows[: int(share * len(rows))]

        pairs = [(shortened_by_halving(train), shortened_by_halving(test)) for train, test in pairs]
    return SplitPlan(tuple(Split(n, test, train) for train, test in pairs))


def _models(estimator: Any, candidates: list[dict[str, Any]]) -> list[ModelInfo]:
    """Named as `vary` would, with a number added where a random search drew the same values twice."""
    steps = tuple(type(step).__name__ for step in steps_of(estimator))
    # "ridge__alpha" is shown as "alpha", unless another step has an alpha too.
    short = {key: key.rpartition("__")[2] for values in candidates for key in values}
    times_used = Counter(short.values())
    labels = {key: name if times_used[name] == 1 else key for key, name in short.items()}
    models, seen = [], Counter[str]()
    for values in candidates:
        inside = ", ".join(f"{labels[key]}={value_text(key, value)}" for key, value in values.items())
        name = f"{steps[-1]}({inside})" if inside else steps[-1]
        seen[name] += 1
        kept = {key: keepable(short[key], plain(value), of_a_library=True) for key, value in values.items()}
        models.append(ModelInfo(name if seen[name] == 1 else f"{name} #{seen[name]}", steps, kept))
    return models
