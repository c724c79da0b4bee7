"""What was read from a file, in one line."""

from collections.abc import Sequence

from careo.core.note import Note
from careo.report.voice import Voice


def reading_line(source: str, shape: tuple[int, int], guesses: Sequence[Note], say: Voice) -> str:
    size = say("reading.read", source=source, rows=shape[0], columns=shape[1])
    return f"{size}{'; ' if guesses else ''}{', '.join(map(say.note, guesses))}."
