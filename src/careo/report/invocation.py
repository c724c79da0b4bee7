"""The command that is running, for results that record or show it."""

from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True)
class Invocation:
    """Empty in a call from Python."""

    command: str | None = None
    lang: str | None = None


invocation: ContextVar[Invocation] = ContextVar("invocation", default=Invocation())  # noqa: B039
