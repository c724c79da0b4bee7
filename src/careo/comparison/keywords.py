"""Answers to the keywords of `cross_validate` that have another name here."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from careo.core.errors import InputError

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_INSTEAD = {
    "scoring": "Pass metrics=, which takes the same names and scorers.",
    "fit_params": "Pass params=.",
    "return_train_score": 'Training scores are always kept: read them with scores(on="train").',
    "error_score": "A fit that fails has no score, and is listed in the result's failures.",
    "verbose": "Pass progress=.",
}


def explaining_keywords(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    @wraps(function)
    def checked(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        for name in keywords:
            if name in _INSTEAD:
                raise InputError(f"{function.__name__} takes no {name}=. {_INSTEAD[name]}")
        return function(*arguments, **keywords)

    return checked
