"""The unit of finished work, and the interface of the places that keep it."""

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeAlias

from careo.core.arrays import Floats
from careo.core.predictions import Predictions

Side: TypeAlias = Literal["test", "train"]
RemarkKind: TypeAlias = Literal["failure", "warning", "unweighted", "choice", "declined"]


@dataclass(frozen=True)
class Remark:
    """Something that happened to one model on one split."""

    split: int
    kind: RemarkKind
    text: str = ""
    """The error or warning; for a search's `choice`, the chosen values as a JSON object."""


@dataclass(frozen=True, eq=False)
class Record:
    """One model's results on some splits, apart from its predictions: small enough to stay in memory."""

    splits: tuple[int, ...]
    """Numbers of the splits that it completed. Failed ones appear among the remarks only.
    Readers skip any number that is not in their plan."""
    offsets: tuple[int, ...]
    """The i-th of them has the piece's predictions from `offsets[i]` to `offsets[i + 1]`."""
    engine: str
    scores: Mapping[tuple[Side, str], Floats] = field(default_factory=dict)
    """By side and metric name, one value for each of `splits`."""
    remarks: tuple[Remark, ...] = ()
    seconds: float = 0.0

    @property
    def n_fits(self) -> int:
        """Those that failed too."""
        return len(self.splits) + len({remark.split for remark in self.remarks if remark.kind == "failure"})


@dataclass(frozen=True, eq=False)
class Piece:
    model: str
    record: Record
    predictions: Predictions | None
    """For the test rows of the record's splits, end to end. None where only scores are known."""


def remarks_only(model: str, remarks: Iterable[Remark]) -> Piece:
    return Piece(model, Record((), (0,), "", remarks=tuple(remarks)), None)


class Store(Protocol):
    attachments: dict[str, Any]

    def write(self, pieces: list[Piece]) -> None:
        """Keep work that finished together."""

    def records(self, model: str) -> list[Record]: ...

    def pieces(self, model: str, splits: Container[int] | None = None) -> Iterator[Piece]:
        """One at a time, so that a reader need not hold them all. With `splits`, only pieces that have one of them."""

    def attach(self, name: str, value: Any) -> None:
        """Keep a plain JSON value, such as the findings, beside the predictions."""

    def attached(self, name: str) -> Any:
        """What `attach` kept, or None."""
