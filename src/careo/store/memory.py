"""A store that lives as long as the result."""

from collections.abc import Iterator
from typing import Any

from careo.store.pieces import Piece, Record


class MemoryStore:
    def __init__(self) -> None:
        self._pieces: dict[str, list[Piece]] = {}
        self._attached: dict[str, Any] = {}

    def write(self, pieces: list[Piece]) -> None:
        for piece in pieces:
            self._pieces.setdefault(piece.model, []).append(piece)

    def records(self, model: str) -> list[Record]:
        return [piece.record for piece in self.pieces(model)]

    def pieces(self, model: str) -> Iterator[Piece]:
        return iter(self._pieces.get(model, ()))

    def attach(self, name: str, value: Any) -> None:
        self._attached[name] = value

    def attached(self, name: str) -> Any:
        return self._attached.get(name)
