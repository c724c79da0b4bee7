"""A model of a comparison, made anew for fewer columns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from scipy import sparse
from sklearn.pipeline import make_pipeline

from careo.core.candidate import Candidate, library_of, parts_of
from careo.core.dataset import Dataset
from careo.core.metrics import Metric
from careo.data.features import with_columns
from careo.models.candidates import make_candidates
from careo.models.estimators.blank_columns import BlankColumns
from careo.models.estimators.chosen_columns import choice_of, on_columns
from careo.models.prepared import unbound

_PICKING_COLUMNS = ("ColumnTransformer", "FunctionTransformer")
_SETTINGS_BY_COLUMN = (
    "categorical_features", "categorical_feature", "monotonic_cst", "monotone_constraints", "categories",
    "interaction_cst", "interaction_constraints", "min_categories",
)  # fmt: skip


def for_columns_left(
    candidate: Candidate, data: Dataset, left: Dataset, kept: Sequence[int], *, scale: bool, metric: Metric
) -> Candidate:
    """The candidate as it is fitted on `left`, which has the columns of `data` at the increasing positions `kept`."""
    if choice := choice_of(candidate.estimator):
        positions, model = choice
        places = [place for place, position in enumerate(positions) if position in kept]
        if not places:
            return constant_in_place_of(candidate, left)
        now = [kept.index(positions[place]) for place in places]
        own, own_left = with_columns(data, positions), with_columns(left, now)
        rebuilt = for_columns_left(
            replace(candidate, estimator=model), own, own_left, places, scale=scale, metric=metric
        )
        return replace(rebuilt, estimator=on_columns(rebuilt.estimator, now))
    model = candidate.spec or unbound(candidate.estimator)
    if not candidate.spec and not sparse.issparse(data.X) and any(map(_may_pick_columns, parts_of(model))):
        gone = sorted(set(range(data.X.shape[1])) - set(kept)) if data.columns else []
        blanks = [BlankColumns.like(data, gone)] if gone else []
        return replace(candidate, estimator=make_pipeline(*blanks, candidate.estimator)) if blanks else candidate
    # Anew, since the preparation goes by the columns.
    (built,) = make_candidates(model, replace(left, feature_sets={}), scale=scale, metric=metric)
    return replace(candidate, estimator=built.estimator)


def constant_in_place_of(candidate: Candidate, data: Dataset) -> Candidate:
    """With no column at all, a model can only learn the average."""
    (constant,) = make_candidates("baseline", replace(data, feature_sets={}))
    return replace(constant, name=candidate.name, feature_set=candidate.feature_set)


def _may_pick_columns(part: Any) -> bool:
    """By name or by position. It would then fail without one, or worse, take its neighbour."""
    if library_of(part) not in ("sklearn", "lightgbm", "xgboost", "careo") or type(part).__name__ in _PICKING_COLUMNS:
        return True
    return isinstance(part, BlankColumns) or any(
        not isinstance(getattr(part, name, None), str | None) for name in _SETTINGS_BY_COLUMN
    )
