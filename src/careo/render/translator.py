"""Words and numbers in the reader's language."""

import locale
import math
import os
import re
import sys
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from careo.core.errors import unknown
from careo.core.plain import Note

if TYPE_CHECKING:
    from careo.core.metrics import Metric

LANGUAGES = ("en", "es")
MISSING = "–"


def language_of_locale() -> str:
    """The user's language if careo speaks it, else English. The variables rank as they do for gettext."""
    setting = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    if not setting and sys.platform == "win32":
        setting = (locale.getlocale()[0] or "").replace("Spanish", "es")
    preferred = [] if setting.partition(".")[0] in ("C", "POSIX") else os.environ.get("LANGUAGE", "").split(":")
    codes = (re.split("[-_.@]", each)[0] for each in (*preferred, setting))
    return next((code for code in codes if code in LANGUAGES), "en")


@cache
def catalogue(lang: str, topic: str) -> dict[str, Any]:
    """The messages in `<topic>.<lang>.toml`, which lies beside the code that uses them."""
    return tomllib.loads(_catalogue_files()[f"{topic}.{lang}"].read_text("utf-8"))


@cache
def _catalogue_files() -> dict[str, Path]:
    package = Path(__file__).parents[1]
    return {path.stem: path for path in package.rglob("*.toml")}


@dataclass(frozen=True)
class Translator:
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
            return self.decimal(f"{value:.{digits - 1}e}")
        rounded = float(f"{value:.{digits}g}")
        return self.fixed(value, max(0, digits - 1 - math.floor(math.log10(abs(rounded) or 1))))

    def fixed(self, value: float, decimals: int = 0) -> str:
        """Spanish groups with a space, since its readers disagree on what a point or a comma there would mean."""
        text = f"{value:z,.{decimals}f}"
        if self.lang == "en":
            return text
        return self.decimal(text.replace(",", "\N{NO-BREAK SPACE}" if abs(value) >= 1e4 else ""))

    def decimal(self, number: str) -> str:
        """A number that was written with a decimal point, with the language's own mark."""
        return number if self.lang == "en" else number.replace(".", ",")

    def percent(self, share: float | None, decimals: int = 0) -> str:
        return MISSING if share is None or not math.isfinite(share) else f"{self.fixed(100 * share, decimals)}%"

    def duration(self, seconds: float) -> str:
        if seconds < 90:
            return f"{max(round(seconds), 1)} s"
        return f"{round(seconds / 60)} min" if seconds < 5400 else f"{self.fixed(seconds / 3600, 1)} h"

    def score(self, value: float | None, metric: "Metric", precision: float | None = None) -> str:
        """A score or a gap. `precision`, such as an interval's half-width, is shown to two digits."""
        if value is None or not math.isfinite(value):
            return MISSING
        factor, unit = (100, "%") if metric.traits.is_percent else (1, "")
        if not precision or not 1e-6 < precision < 1e9 or abs(value) >= 1e9:
            return self.number(value * factor) + unit
        # A model that has blown up needs none of the leader's decimals.
        precision = max(precision, 10) if abs(value) >= 1e4 else precision
        return self.fixed(value * factor, max(0, 1 - math.floor(math.log10(precision * factor)))) + unit

    def metric(self, metric: "Metric") -> str:
        title = catalogue(self.lang, "common")["metric"].get(metric.traits.title, metric.name)
        label = getattr(metric, "positive_label", None)
        return f"{title} ({label})" if label else title

    def metric_in_full(self, metric: "Metric") -> str:
        """For its first mention: an abbreviation is spelled out."""
        spelled = catalogue(self.lang, "spelled").get(metric.traits.title or "")
        return f"{spelled} ({self.metric(metric)})" if spelled else self.metric(metric)

    def listing(self, items: Iterable[Any], most: int | None = None) -> str:
        """Beyond `most` items, the rest are only counted."""
        texts = [self._text(item) for item in items]
        if most is not None and len(texts) > most + 1:
            texts[most:] = [self("common.more", count=len(texts) - most)]
        if len(texts) < 2:
            return "".join(texts)
        return self("common.and", first=", ".join(texts[:-1]), last=texts[-1])

    def _text(self, value: Any) -> str:
        if isinstance(value, list | tuple):
            return self.listing(value)
        if isinstance(value, float):
            return self.number(value)
        return self.fixed(int(value)) if isinstance(value, Integral) and not isinstance(value, bool) else str(value)
