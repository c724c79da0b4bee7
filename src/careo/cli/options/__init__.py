"""Bundling of options that several commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeAlias

import click

Decorator: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]


def bundle(name: str, build: Callable[..., Any], *options: Decorator) -> Decorator:
    """Adds the options to a command, which gets `build(**their values)` as its one argument `name`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(command)
        def bundled(**values: Any) -> Any:
            own = {key: values.pop(key) for key in keys}
            return command(**values, **{name: build(**own)})

        parameters: list[click.Parameter] = vars(bundled).setdefault("__click_params__", [])
        before = len(parameters)
        for option in reversed(options):
            option(bundled)
        keys = [str(parameter.name) for parameter in parameters[before:]]
        return bundled

    return decorate
