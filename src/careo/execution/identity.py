"""Keys that change when a model's or a metric's results could: with its parameters, its code and its libraries."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from sklearn import get_config

from careo import __version__
from careo.core.candidate import Candidate, library_of, parts_of, steps_of
from careo.core.metrics import BuiltInMetric, Metric, OwnMetric
from careo.core.target import Target
from careo.engines.early_stopping import needs_stopping_rows
from careo.engines.fit_inputs import takes_any_y
from careo.engines.fit_params import fit_params
from careo.execution.code_digest import code_digest
from careo.execution.experiment import Experiment
from careo.store.fingerprint import digest_of_values

_SETTINGS_THAT_MATTER = ("transform_output", "enable_metadata_routing", "assume_finite")
_PLAIN_FITS_UNCHANGED_SINCE = "0.1.0"

_before_their_own_fits: dict[str, str] = {}
"""From a model's digest after it has been fitted in this process to the one that it had before."""


def model_keys(experiment: Experiment, data_digest: str, taken: Collection[str] = ()) -> dict[str, str]:
    """Names play no part, so a renamed model is not fitted again. Equal models are told apart by a count."""
    keys: dict[str, str] = {}
    for name, digest in _digests(experiment, data_digest).items():
        key = digest = _before_their_own_fits.get(digest, digest)
        twins = 1
        while key in taken or key in keys.values():
            twins += 1
            key = f"{digest}-{twins}"
        keys[name] = key
    return keys


@contextmanager
def surviving_fits(experiment: Experiment, data_digest: str) -> Iterator[None]:
    """What the fits in the block do to their own globals, such as a counter or a cache, is no edit."""
    before = _digests(experiment, data_digest)
    try:
        yield
    finally:
        for name, after in _digests(experiment, data_digest).items():
            if after != before[name]:
                _before_their_own_fits[after] = _before_their_own_fits.get(before[name], before[name])


def metric_key(metric: Metric) -> str:
    if isinstance(metric, BuiltInMetric):
        return metric.name
    definition = metric.definition if isinstance(metric, OwnMetric) else (metric.name, metric.function, metric.needs)
    return f"own-{code_digest(definition)}"


def _digests(experiment: Experiment, data_digest: str) -> dict[str, str]:
    config = [get_config()[name] for name in _SETTINGS_THAT_MATTER]
    shared = (data_digest, experiment.seed, experiment.workers.engine, config, _form(experiment.data.X))
    target = experiment.data.target
    return {
        each.name: code_digest((each.estimator, (*shared, _version_for(each), *_also_given(each.estimator, target))))
        for each in experiment.candidates
    }


def _also_given(estimator: Any, target: Target) -> Iterator[Any]:
    """What a fit gets beside its rows. Most get nothing, and so keep the keys that they have in older runs."""
    params = fit_params(estimator, target)
    if params:
        yield sorted(params.items())
    if needs_stopping_rows(estimator, params, target):
        yield "stopping rows"
    if not takes_any_y(estimator):
        yield str(target.passed.y_type), target.passed.y_is_column


def _version_for(candidate: Candidate) -> str:
    """careo only hands a plain scikit-learn estimator its rows and a seed, so its stored fits outlive our releases."""
    is_plain = not get_config()["enable_metadata_routing"] and all(
        library_of(step) == "sklearn"
        and len(parts_of(step)) == 1
        and vars(step).keys().isdisjoint({"cv", "decision_function_shape"})
        for step in steps_of(candidate.estimator)
    )
    return _PLAIN_FITS_UNCHANGED_SINCE if is_plain else __version__


def _form(X: Any) -> Any:
    """What an estimator can see of the features beside their values."""
    index = digest_of_values(X.index) if hasattr(X, "iloc") else None
    return type(X).__name__, [str(kind) for kind in X.dtypes] if hasattr(X, "columns") else None, index
