"""The journal: a line for each task, appended once its predictions are on disk. A whole line is finished work."""

import json
import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from careo.store.arrays import Location
from careo.store.pieces import Record, Remark

JOURNAL = "journal.jsonl"


@dataclass(frozen=True)
class Entry:
    """A piece as the journal has it. Keys stand for the names of its model and its metrics."""

    model: str
    record: Record
    digests: dict[int, int]
    """Of each split that it mentions: a split's number alone says nothing once the plan has changed."""
    serves: list[str]
    """The kinds of prediction that the model was asked for, or gave."""
    location: Location | None


def encode_line(entries: list[Entry]) -> bytes:
    body = json.dumps([_encode(entry) for entry in entries], separators=(",", ":"), allow_nan=False).encode()
    return b"[%d,%s]\n" % (zlib.crc32(body), body)


def read_lines(file: Path) -> Iterator[tuple[bytes, list[Entry] | None]]:
    """Each line and its entries, which are None if it is damaged."""
    if not file.exists():
        return
    with file.open("rb") as lines:
        for line in lines:
            checksum, _, body = line.rstrip()[1:-1].partition(b",")
            is_whole = line.endswith(b"\n") and checksum == b"%d" % zlib.crc32(body)
            yield line, [_decode(fields) for fields in json.loads(body)] if is_whole else None


def encode_scores(scores: Any) -> list[float | str]:
    """JSON has no NaN or infinity, so these go as text."""
    return [score if math.isfinite(score) else str(score) for score in np.asarray(scores, float).tolist()]


def _encode(entry: Entry) -> dict[str, Any]:
    record = entry.record
    return {
        "model": entry.model,
        "splits": [int(number) for number in record.splits],
        "offsets": [int(offset) for offset in record.offsets],
        "engine": record.engine,
        "scores": [[side, metric, encode_scores(values)] for (side, metric), values in record.scores.items()],
        "remarks": [[int(remark.split), remark.kind, remark.text] for remark in record.remarks],
        "seconds": record.seconds,
        "split_digests": [[int(number), digest] for number, digest in entry.digests.items()],
        "serves": entry.serves,
        "predictions": entry.location,
    }


def _decode(fields: dict[str, Any]) -> Entry:
    record = Record(
        tuple(fields["splits"]),
        tuple(fields["offsets"]),
        fields["engine"],
        {(side, metric): np.array(values, float) for side, metric, values in fields["scores"]},
        tuple(Remark(*remark) for remark in fields["remarks"]),
        fields["seconds"],
    )
    return Entry(fields["model"], record, dict(fields["split_digests"]), fields["serves"], fields["predictions"])
