"""Words and numbers in the reader's language."""

import math
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from careo.core.errors import unknown
from careo.core.metrics import Metric
from careo.core.note import Note

LANGUAGES = ("en", "es")
MISSING = "–"
_RATES = ("error", "accuracy", "balanced_accuracy")


@cache
def catalogue(lang: str, topic: str) -> dict[str, Any]:
    return tomllib.loads((files("careo.report") / "messages" / lang / f"{topic}.toml").read_text("utf-8"))


@dataclass(frozen=True)
class Voice:
    lang: str = "en"

    def __post_init__(self) -> None:
        if self.lang not in LANGUAGES:
            raise unknown("language", self.lang, LANGUAGES)

    def __call__(self, key: str, /, **values: Any) -> str:
        """The message `topic.name`, filled in. One with `one` and `other` forms chooses by `count`."""
        topic, *path = key.split(".")
        message: Any = catalogue(self.lang, topic)
        for name in path:
            message = message[name]
        if isinstance(message, dict):
            message = message["one" if values["count"] == 1 else "other"]
        return message.format_map({name: self._text(value) for name, value in values.items()})

    def note(self, note: Note) -> str:
        return self(note.key, **note.values)

    def number(self, value: float | None, digits: int = 3) -> str:
        """To so many significant digits."""
        if value is None or not math.isfinite(value):
            return MISSING
        if value and not 1e-4 <= abs(value) < 1e9:
            return f"{value:.{digits - 1}e}"
        return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value) or 1)))}f}"

    def score(self, value: float | None, metric: Metric, precision: float | None = None) -> str:
        """A score or a gap. `precision`, such as an interval's half-width, is shown to two digits."""
        if value is None or not math.isfinite(value):
            return MISSING
        factor, unit = (100, "%") if metric.name in _RATES else (1, "")
        if not precision or not 1e-6 < precision < 1e9:
            return self.number(value * factor) + unit
        return f"{value * factor:z,.{max(0, 1 - math.floor(math.log10(precision * factor)))}f}{unit}"

    def metric(self, metric: Metric) -> str:
        return catalogue(self.lang, "common")["metric"].get(metric.name, metric.name)

    def listing(self, items: Iterable[Any]) -> str:
        texts = [self._text(item) for item in items]
        if len(texts) < 2:
            return "".join(texts)
        return self("common.and", first=", ".join(texts[:-1]), last=texts[-1])

    def _text(self, value: Any) -> str:
        if isinstance(value, list | tuple):
            return self.listing(value)
        if isinstance(value, float):
            return self.number(value)
        return f"{value:,}" if isinstance(value, int) else str(value)
