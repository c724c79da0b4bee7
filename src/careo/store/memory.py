"""The store of a run that was given no folder."""

import tempfile
import threading
import weakref
from collections.abc import Container, Iterator
from typing import IO, Any

from careo.core.predictions import Predictions
from careo.store.arrays import Location, append_predictions, read_predictions, writing_to
from careo.store.pieces import Piece, Record

_BYTES_IN_MEMORY = 200_000_000


class MemoryStore:
    """Past a fixed size, predictions go to a temporary file. It has no name, so it cannot outlive the process."""

    def __init__(self, *, spill: bool = True) -> None:
        """Spilling gains nothing where the caller holds the predictions anyway."""
        self._spill = spill
        self.attachments: dict[str, Any] = {}
        self._entries: dict[str, list[tuple[Record, Predictions | Location | None]]] = {}
        self._bytes = 0
        self._overflow: _Overflow | None = None

    def write(self, pieces: list[Piece]) -> None:
        for piece in pieces:
            kept: Predictions | Location | None = piece.predictions
            if piece.predictions is not None:
                self._bytes += sum(array.nbytes for array in vars(kept).values() if array is not None)
                if self._spill and self._bytes > _BYTES_IN_MEMORY:
                    self._overflow = self._overflow or _Overflow()
                    kept = self._overflow.append(piece.predictions)
            self._entries.setdefault(piece.model, []).append((piece.record, kept))

    def records(self, model: str) -> list[Record]:
        return [record for record, _ in self._entries.get(model, ())]

    def pieces(self, model: str, splits: Container[int] | None = None) -> Iterator[Piece]:
        for record, kept in self._entries.get(model, ()):
            if splits is None or any(number in splits for number in record.splits):
                if isinstance(kept, dict):
                    assert self._overflow
                    kept = self._overflow.read(kept)
                yield Piece(model, record, kept)

    def attach(self, name: str, value: Any) -> None:
        self.attachments[name] = value

    def attached(self, name: str) -> Any:
        return self.attachments.get(name)


class _Overflow:
    def __init__(self) -> None:
        self._file: IO[bytes] = tempfile.TemporaryFile(prefix="careo-")  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def append(self, predictions: Predictions) -> Location:
        remedy = "Free some space, or keep the run in a folder on another disk."
        with self._lock, writing_to(tempfile.gettempdir(), remedy):
            location = append_predictions(self._file, predictions)
            self._file.flush()
            return location

    def read(self, location: Location) -> Predictions:
        with self._lock:
            return read_predictions(self._file, location)
