"""What every result can do."""

from abc import ABC, abstractmethod
from typing import Any

from careo.core.plain import plain
from careo.report.document import Document
from careo.report.voice import Voice

JSON_FORMAT = 1


class Result(ABC):
    @abstractmethod
    def _document(self, say: Voice) -> Document: ...

    @abstractmethod
    def _fields(self, say: Voice) -> dict[str, Any]:
        """The content of `to_dict`; NumPy values, dataclasses and NaN are allowed here."""

    def to_dict(self, *, lang: str = "en") -> dict[str, Any]:
        """The result as strict JSON values."""
        return plain({"format": JSON_FORMAT, **self._fields(Voice(lang))})

    def __repr__(self) -> str:
        from careo.report.terminal import as_text

        return as_text(self._document(Voice()))
