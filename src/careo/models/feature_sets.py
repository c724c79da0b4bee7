"""Every model on every named set of columns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from sklearn.pipeline import make_pipeline

from careo.core.candidate import Candidate, parts_of
from careo.core.dataset import Dataset
from careo.data.features import with_columns
from careo.models.estimators.blank_columns import BlankColumns
from careo.models.estimators.chosen_columns import on_columns


def on_feature_sets(data: Dataset, build: Callable[[Dataset], Sequence[Candidate]]) -> Iterator[Candidate]:
    """Each is what `build` gives for a table of just the set's columns, behind a step that chooses them."""
    places = {name: position for position, name in enumerate(data.names)}
    for label, names in data.feature_sets.items():
        positions = [places[name] for name in names]
        for candidate in build(with_columns(data, positions)):
            model = candidate.estimator
            lacking = [places[name] for name in _columns_named(model) if name in places and name not in names]
            if lacking:
                # Its branches for those columns then learn nothing, and the rest of it stays as the user wrote it.
                wider = with_columns(data, [*positions, *lacking])
                model = make_pipeline(BlankColumns.like(wider, range(len(positions), len(wider.names))), model)
            name = f"{candidate.name}[{label}]"
            yield replace(candidate, name=name, estimator=on_columns(model, positions), feature_set=label)


def _columns_named(estimator: Any) -> list[str]:
    """Those that a ColumnTransformer in it asks for by name."""
    transformers = (part for part in parts_of(estimator) if type(part).__name__ == "ColumnTransformer")
    choices = (columns for part in transformers for *_, columns in part.transformers)
    listed = ([each] if isinstance(each, str) else each for each in choices if hasattr(each, "__iter__"))
    return list(dict.fromkeys(name for columns in listed for name in columns if isinstance(name, str)))
