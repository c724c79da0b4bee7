"""Specs such as `knn:k=1,3,5` and `poly:degree=1..9`."""

import math
import re
from typing import Any

from sklearn.pipeline import make_pipeline

from careo.core.candidate import Candidate
from careo.core.dataset import Dataset
from careo.core.errors import InputError, unknown
from careo.models.built_in import BUILT_IN, line_up
from careo.models.features import Features
from careo.models.prepared import keeping_sparse
from careo.models.values import MOST_MODELS, too_many
from careo.models.vary import named_combinations

_OTHER_SPELLINGS = {"nb": "naive-bayes", "k-nn": "knn", "random-forest": "forest", "gradient-boosting": "boosting"}


def from_spec(spec: str, data: Dataset, *, scale: bool) -> list[Candidate]:
    if isinstance(data.X, list) and not isinstance(data.X[0], str | bytes | dict) and spec != "baseline":
        raise InputError("the rows of X differ in length, and built-in models need a table. Give all the same columns.")
    features = Features(data, scale)
    return [candidate for single in _single_specs(spec) for candidate in _candidates(single, features)]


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
    if kind not in (*BUILT_IN, "auto") or previous is None:
        return kind in (*BUILT_IN, "auto")
    parameters = {name.lower(): allowed for name, allowed in previous.parameters.items()}
    last = re.findall(r"(\w+)\s*=", before.lower())[-1:]
    is_a_value = any(kind in parameters[name].words for name in last if name in parameters)
    return not is_a_value or (bool(settings) and settings.partition("=")[0].strip().lower() not in parameters)


def _kind_of(written: str) -> str:
    kind = re.sub(r"[\s_]+", "-", written.strip().lower())
    return _OTHER_SPELLINGS.get(kind, kind)


def _candidates(spec: str, features: Features) -> list[Candidate]:
    written, _, settings = spec.partition(":")
    kind = _kind_of(written)
    if kind == "auto":
        if settings:
            raise InputError(f'"auto" takes no parameters; got "{spec}". Name the models, like knn:k=1,3,5.')
        return [each for usual in line_up(features) for each in _candidates(usual, features)]
    if kind not in BUILT_IN:
        if "=" in written:
            raise InputError(f'the spec "{spec}" needs a colon after the name of the model, like knn:k=1,3,5.')
        raise unknown("model", written.strip(), ["auto", *BUILT_IN])
    model, grid = BUILT_IN[kind], _grid(kind, settings, spec)
    if model.classes_only and not features.for_classes:
        raise InputError(
            f'"{kind}" is a model for classes, but the task is regression. Choose another, or set the task.'
        )
    if model.dense_only and features.is_sparse:
        raise InputError(f'"{kind}" cannot work on a sparse matrix. Pass X.toarray(), or choose another model.')
    candidates = []
    for name, values in named_combinations(kind, grid).items():
        steps = keeping_sparse(model.steps(features, **values), features)
        candidates.append(Candidate(name, make_pipeline(*steps) if len(steps) > 1 else steps[0], built_in=True))
    return candidates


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
