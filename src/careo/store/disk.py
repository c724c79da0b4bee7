"""The store of a run that has a folder."""

from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

from careo.core.predictions import Need
from careo.core.splits import HOLDOUT
from careo.store.arrays import Damaged, Location, append_predictions, damaged, end_of, read_predictions, writing_to
from careo.store.journal import JOURNAL, Entry, encode_line
from careo.store.pieces import Piece, Record

PREDICTIONS = "predictions"
OUTSIDE = "outside-"
"""How the keys of models that were fitted elsewhere begin."""
_NO_SPLIT = HOLDOUT - 1


@dataclass(frozen=True)
class Keys:
    """What a run's data, models and metrics are, whatever they are called. Work is reused under equal keys only."""

    models: Mapping[str, str]
    metrics: Mapping[str, str]
    features: str | None = None
    """None for predictions that were made elsewhere."""
    columns: Sequence[Mapping[str, Any]] = ()
    """The features' names and roles, for adding a model later."""


class DiskStore:
    """One run's view of a folder, which may also hold work on other models and splits. Records stay in memory."""

    def __init__(self, folder: Path, keys: Keys, digests: Mapping[int, int], needs: Collection[str]) -> None:
        self.folder, self.keys = folder, keys
        self.attachments: dict[str, Any] = {}
        self.has_new_work = False
        self._digests, self._needs = digests, {*needs}
        self._entries: dict[str, list[tuple[Record, Location | None]]] = {name: [] for name in keys.models}

    def adopt(self, lines: Sequence[list[Entry]], retried: Container[str] = ()) -> None:
        """Takes the latest word on each split from the journal. Failures of the `retried` models are left out."""
        names = {key: name for name, key in self.keys.models.items()}
        metrics = {key: name for name, key in self.keys.metrics.items()}
        settled: dict[str, set[int]] = {key: set() for key in names}
        for line in reversed(lines):
            usable = [entry for entry in line if entry.model in names and self._needs <= {*entry.serves}]
            current = [
                {n for n, digest in entry.digests.items() if self._digests.get(n) == digest} - settled[entry.model]
                for entry in usable
            ]
            for entry, numbers in zip(usable, current, strict=True):
                settled[entry.model] |= numbers
                name, record = names[entry.model], entry.record
                if name in retried:
                    numbers -= {remark.split for remark in record.remarks if remark.kind == "failure"}
                if numbers:
                    kept = replace(
                        record,
                        splits=tuple(number if number in numbers else _NO_SPLIT for number in record.splits),
                        scores={(s, metrics[key]): v for (s, key), v in record.scores.items() if key in metrics},
                        remarks=tuple(remark for remark in record.remarks if remark.split in numbers),
                    )
                    self._entries[name].append((kept, entry.location))

    def damaged_file(self, line: list[Entry], *, thorough: bool) -> Path | None:
        """A file of this run's that lacks the line's predictions. Unless `thorough`, only sizes are checked."""
        for entry in line:
            if entry.location and entry.model in self.keys.models.values():
                file = self._file(entry.model)
                try:
                    if file.stat().st_size < end_of(entry.location):
                        return file
                    if thorough:
                        with file.open("rb") as opened:
                            read_predictions(opened, entry.location)
                except (FileNotFoundError, Damaged):
                    return file
        return None

    def write(self, pieces: list[Piece]) -> None:
        with writing_to(self.folder):
            entries = [self._append(piece) for piece in pieces]
            with (self.folder / JOURNAL).open("ab") as journal:
                journal.write(encode_line(entries))
        self.has_new_work = True
        for piece, entry in zip(pieces, entries, strict=True):
            self._entries[piece.model].append((piece.record, entry.location))

    def records(self, model: str) -> list[Record]:
        return [record for record, _ in self._entries[model]]

    def pieces(self, model: str, splits: Container[int] | None = None) -> Iterator[Piece]:
        file = self._file(self.keys.models[model])
        for record, location in self._entries[model]:
            if splits is None or any(number in splits for number in record.splits):
                predictions = None
                if location:
                    try:
                        with file.open("rb") as opened:
                            predictions = read_predictions(opened, location)
                    except (FileNotFoundError, Damaged):
                        raise damaged(file) from None
                yield Piece(model, record, predictions)

    def attach(self, name: str, value: Any) -> None:
        """It reaches the disk only while the run is being written."""
        self.attachments[name] = value

    def attached(self, name: str) -> Any:
        return self.attachments.get(name)

    def _append(self, piece: Piece) -> Entry:
        key, record, predictions = self.keys.models[piece.model], piece.record, piece.predictions
        location = None
        if predictions is not None:
            with self._file(key).open("ab") as file:
                location = append_predictions(file, predictions)
        mentioned = (*record.splits, *(remark.split for remark in record.remarks))
        scores = {
            (s, self.keys.metrics[name]): v for (s, name), v in record.scores.items() if name in self.keys.metrics
        }
        # Asking for more than labels keeps the probabilities, and those can rank.
        serves = self._needs | ({"prediction", "probability"} if self._needs - {"prediction"} else {"prediction"})
        if key.startswith(OUTSIDE):
            serves = {*get_args(Need)}
        elif "decision" in serves or (predictions is not None and predictions.probability is not None):
            serves |= {"score"}
        digests = {number: self._digests[number] for number in mentioned if number in self._digests}
        return Entry(key, replace(record, scores=scores), digests, sorted(serves), location)

    def _file(self, key: str) -> Path:
        return self.folder / PREDICTIONS / f"{key}.bin"
