"""Specs such as `knn:k=1,3,5` and `poly:degree=1..9`."""

import math
import re
from typing import Any

from sklearn.pipeline import make_pipeline

from careo.core.candidate import Candidate
from careo.core.dataset import Dataset
from careo.core.errors import InputError, unknown
from careo.core.metrics import Metric
from careo.models.built_in import BUILT_IN, line_up
from careo.models.features import Features
from careo.models.prepared import keeping_sparse
from careo.models.tuned import SPACES, tuned
from careo.models.values import MOST_MODELS, too_many
from careo.models.vary import named_combinations

_TUNED = "tuned"
_KINDS = ("auto", _TUNED, *BUILT_IN)
_OTHER_SPELLINGS = {"nb": "naive-bayes", "k-nn": "knn", "random-forest": "forest", "gradient-boosting": "boosting"}


def from_spec(spec: str, data: Dataset, *, scale: bool, metric: Metric | None = None) -> list[Candidate]:
    if isinstance(data.X, list) and not isinstance(data.X[0], str | bytes | dict) and spec != "baseline":
        raise InputError("the rows of X differ in length, and built-in models need a table. Give all the same columns.")
    features = Features(data, scale)
    return [candidate for single in _single_specs(spec) for candidate in _candidates(single, features, metric)]


def _single_specs(spec: str) -> list[str]:
    """A comma parts two models, or two values of one parameter."""
    specs: list[str] = []
    for part in spec.split(","):
        if specs and ":" in specs[-1] and not _starts_a_model(part, specs[-1]):
            specs[-1] += f",{part}"
        else:
            specs.append(part)
    return specs


def _starts_a_model(part: str, before: str) -> bool:
    """`linear` and `poly` are models, and also kernels of `svm`."""
    written, _, settings = part.partition(":")
    kind, previous = _kind_of(written), BUILT_IN.get(_kind_of(before.partition(":")[0]))
    if kind not in _KINDS or previous is None:
        return kind in _KINDS
    parameters = {name.lower(): allowed for name, allowed in previous.parameters.items()}
    last = re.findall(r"(\w+)\s*=", before.lower())[-1:]
    is_a_value = any(kind in parameters[name].words for name in last if name in parameters)
    return not is_a_value or (bool(settings) and settings.partition("=")[0].strip().lower() not in parameters)


def _kind_of(written: str) -> str:
    kind = re.sub(r"[\s_]+", "-", written.strip().lower())
    return _OTHER_SPELLINGS.get(kind, kind)


def _candidates(spec: str, features: Features, metric: Metric | None) -> list[Candidate]:
    written, _, settings = spec.partition(":")
    kind = _kind_of(written)
    if kind in ("auto", _TUNED):
        if settings:
            raise InputError(f'"{kind}" takes no parameters; got "{spec}". Name the models, like knn:k=1,3,5.')
        specs = [f"{each}:{_TUNED}" if kind == _TUNED and each in SPACES else each for each in line_up(features)]
        return [candidate for each in specs for candidate in _candidates(each, features, metric)]
    if kind not in BUILT_IN:
        if "=" in written:
            raise InputError(f'the spec "{spec}" needs a colon after the name of the model, like knn:k=1,3,5.')
        raise unknown("model", written.strip(), _KINDS)
    model, is_tuned = BUILT_IN[kind], _is_tuned(kind, settings, spec)
    grid = {} if is_tuned else _grid(kind, settings, spec)
    if model.classes_only and not features.for_classes:
        raise InputError(
            f'"{kind}" is a model for classes, but the task is regression. Choose another, or set the task.'
        )
    if model.dense_only and features.is_sparse:
        raise InputError(f'"{kind}" cannot work on a sparse matrix. Pass X.toarray(), or choose another model.')

    def build(**values: Any) -> Any:
        steps = keeping_sparse(model.steps(features, **values), features)
        return make_pipeline(*steps) if len(steps) > 1 else steps[0]

    if is_tuned:
        return [Candidate(f"{kind}({_TUNED})", tuned(kind, build, features, metric), built_in=True)]
    return [Candidate(name, build(**values), built_in=True) for name, values in named_combinations(kind, grid).items()]


def _is_tuned(kind: str, settings: str, spec: str) -> bool:
    parts = [part.strip().lower() for part in re.split("[:;,]", settings)]
    if _TUNED not in parts:
        return False
    if kind not in SPACES:
        raise InputError(f'there is no tuned "{kind}". Tune one of {", ".join(SPACES)}, or pass a search of your own.')
    if len(parts) > 1:
        raise InputError(f'a tuned model chooses its own parameters; got "{spec}". Write {kind}:{_TUNED} alone.')
    return True


def _grid(kind: str, settings: str, spec: str) -> dict[str, list[Any]]:
    """Each `name=` starts a parameter, whether a colon, a semicolon or a comma stands before it."""
    parameters = BUILT_IN[kind].parameters
    by_folded = {name.lower(): name for name in parameters}
    grid: dict[str, list[Any]] = {}
    name = None
    for part in filter(str.strip, re.split("[:;,]", settings)):
        if not parameters:
            raise InputError(f'"{kind}" takes no parameters; got "{spec}".')
        written, equals, text = (each.strip() for each in part.rpartition("="))
        if equals:
            if (name := by_folded.get(written.lower())) is None:
                raise unknown("parameter", written, parameters, kind)
            if name in grid:
                raise InputError(f'the spec "{spec}" names {name} twice. List its values once, with commas.')
        elif name is None:
            raise InputError(f'the spec "{spec}" must name its parameter, like {kind}:{next(iter(parameters))}=1,2.')
        grid[name] = list(dict.fromkeys([*grid.get(name, ()), *parameters[name].read(text, name, spec)]))
        if (n_models := math.prod(map(len, grid.values()))) > MOST_MODELS:
            raise too_many(spec, n_models)
    return grid
