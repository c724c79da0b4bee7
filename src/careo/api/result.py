"""What every result can do."""

import json
from abc import ABC, abstractmethod
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from careo.core.errors import InputError
from careo.core.plain import plain
from careo.report.document import Document, Table
from careo.report.files import chart_of, rendered, report_path, write_whole
from careo.report.literal import spreadsheet_frame
from careo.report.voice import Voice, language_of_locale

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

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

    def plot(
        self, kind: str | None = None, *, lang: str = "en", metric: str | None = None, margin: float | None = None
    ) -> "Figure":
        """One of the report's figures, by default the first. `metric` and `margin` are for comparisons."""
        from careo.report.figures import figure_of

        return figure_of(chart_of(self._viewed(metric, margin)._document(Voice(lang)), kind))

    def report(
        self, path: str | PathLike[str], *, lang: str = "en", figure: str | None = None, margin: float | None = None
    ) -> Path:
        """Write a file, in the format that its ending names.

        .html is the whole report; .md and .tex its text and tables; .csv the summary; .json `to_dict`.
        .png and .svg hold one figure, the first unless `figure` names another; .pdf holds that one, or all.
        """
        path, say = report_path(path, figure), Voice(lang)
        ending, view = path.suffix.lower(), self._viewed(None, margin)
        if ending == ".json":
            content = json.dumps(view.to_dict(lang=lang), indent=2).encode() + b"\n"
        elif ending == ".csv":
            table = spreadsheet_frame(self._spreadsheet(say)).to_csv(index=False, lineterminator="\r\n")
            # Without the byte-order mark Excel garbles accents; a file that needs none is easier on other readers.
            content = table.encode("ascii" if table.isascii() else "utf-8-sig")
        else:
            content = rendered(view._document(say), ending, figure)
        write_whole(path, content)
        return path

    def _viewed(self, metric: str | None, margin: float | None) -> "Result":
        """The same result, told by another metric or against a margin."""
        if metric is not None or margin is not None:
            raise InputError("only the figures and reports of a comparison take a metric or a margin.")
        return self

    def _spreadsheet(self, say: Voice) -> "pd.DataFrame":
        """The summary at full precision; for a result without one, its first table as shown."""
        import pandas as pd

        if hasattr(self, "summary"):
            summary = self.summary()
            return summary.reset_index(drop=not any(summary.index.names))
        for section in self._document(say).full():
            for part in section.parts:
                if isinstance(part, Table):
                    return pd.DataFrame([list(row) for row in part.rows], columns=list(part.header))
        raise InputError("this result has no table. Write it as .json or .html.")

    def __repr__(self) -> str:
        from careo.report.terminal import as_text

        return as_text(self._document(Voice(language_of_locale())))

    def _repr_html_(self) -> str:
        from careo.report.html import as_fragment

        return as_fragment(self._document(Voice(language_of_locale())))
