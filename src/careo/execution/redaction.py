"""What a fit raises or warns may quote a secret, a path or a person. A run keeps the message without them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from careo.core.privacy import HIDDEN, is_secret_name, without_secrets
from careo.data.column_names import is_identifying
from careo.data.columns import series_of, words_of
from careo.execution.experiment import Experiment
from careo.store.pieces import Piece

_QUOTED = re.compile(r"""(?<!\w)'([^']*)'|"([^"]*)\"""")
_SHORTEST_SECRET = 4
# Longer text in a parameter is no option, and may be a key under any name.
_LONGEST_OPTION = 30
# A category with more levels may be a list of people.
_MOST_HARMLESS_LEVELS = 20


class Redactor:
    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment

    def __call__(self, piece: Piece) -> Piece:
        if not piece.record.remarks:
            return piece
        remarks = tuple(
            replace(remark, text=self._clean(remark.text)) if remark.kind in ("failure", "warning") else remark
            for remark in piece.record.remarks
        )
        return replace(piece, record=replace(piece.record, remarks=remarks))

    def _clean(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, HIDDEN)
        return without_secrets(_QUOTED.sub(self._unless_identifying, text))

    def _unless_identifying(self, quote: re.Match[str]) -> str:
        value = (quote[1] or quote[2] or "").strip()
        return f"'{HIDDEN}'" if value and value in self._identifying_values else quote[0]

    @cached_property
    def _secrets(self) -> list[str]:
        found = (_secrets_in("", each.estimator.get_params(deep=True)) for each in self._experiment.candidates)
        return sorted({secret for secrets in found for secret in secrets}, key=len, reverse=True)

    @cached_property
    def _identifying_values(self) -> set[str]:
        data, values = self._experiment.data, set[str]()
        if isinstance(data.X, list):
            values.update(map(str, data.X))
        for position, column in enumerate(data.columns):
            if column.role in ("identifier", "text", "category"):
                _, words = words_of(series_of(data.X, position))
                if is_identifying(column) or len(words) > _MOST_HARMLESS_LEVELS:
                    values.update(words)
        return values


def _secrets_in(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _secrets_in(name if is_secret_name(name) else str(key).rpartition("__")[2], inner)
    elif isinstance(value, list | tuple) and is_secret_name(name):
        for inner in value:
            yield from _secrets_in(name, inner)
    elif isinstance(value, str) and len(value) >= (_SHORTEST_SECRET if is_secret_name(name) else _LONGEST_OPTION):
        yield value
