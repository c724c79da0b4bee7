"""What every result can do: show itself, and write a report in the format that a file's ending names."""

import json
from abc import ABC, abstractmethod
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from careo.core.errors import InputError, unknown
from careo.core.files import replacing
from careo.core.plain import plain
from careo.render.document import Chart, Document, Table
from careo.render.literal import spreadsheet_frame
from careo.render.methods import with_command
from careo.render.translator import Translator, language_of_locale

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

PICTURES = (".png", ".svg", ".pdf")
ENDINGS = (".html", ".md", ".tex", ".csv", ".json", *PICTURES)
TABLES = (".md", ".tex", ".csv")
_RUN_MANIFEST = "careo-run.json"

JSON_FORMAT = 1


def report_path(path: str | PathLike[str], figure: str | None = None, table: str | None = None) -> Path:
    """Refuses at once a name that could only fail after the work."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in ENDINGS:
        raise InputError(f'cannot tell the format of "{path}". End its name with one of {", ".join(ENDINGS)}.')
    if path.name == _RUN_MANIFEST:
        raise InputError(f'"{path.name}" is the file that describes a stored run. Give the report another name.')
    if path.is_dir():
        raise InputError(f'"{path}" is a folder. Name a file for the report.')
    if figure is not None and path.suffix.lower() not in PICTURES:
        raise InputError(f'one figure needs a picture file, not "{path}". End its name with {", ".join(PICTURES)}.')
    if table is not None and path.suffix.lower() not in TABLES:
        raise InputError(f'one table cannot be written to "{path}". End its name with {", ".join(TABLES)}.')
    return path


def chart_of(document: Document, kind: str | None = None) -> Chart:
    """The chart of that kind, by default the first."""
    others = []
    for chart in chain(document.charts(), document.more_charts()):
        if kind in (None, chart.kind):
            return chart
        others.append(chart.kind)
    raise unknown("figure", kind, others, "this result") if others else InputError("this result has no figure.")


def rendered(document: Document, ending: str, figure: str | None = None) -> bytes:
    """Each renderer is imported only when its format is asked for."""
    if ending == ".html":
        from careo.render.html import as_page

        return as_page(document).encode()
    if ending == ".md":
        from careo.render.markdown import as_markdown

        return as_markdown(document).encode()
    if ending == ".tex":
        from careo.render.latex import as_latex

        return as_latex(document).encode()
    from careo.render.figures import figure_of, pdf_pages, picture

    chart = chart_of(document, figure)
    if ending == ".pdf":
        return pdf_pages([chart] if figure else list(document.charts()), document.lang)
    return picture(figure_of(chart, document.lang), ending[1:], chart.reading)


def csv_bytes(frame: "pd.DataFrame") -> bytes:
    text = spreadsheet_frame(frame).to_csv(index=False, lineterminator="\r\n")
    # Without the byte-order mark Excel garbles accents; a file that needs none is easier on other readers.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _bare(frame: "pd.DataFrame", table: Table, ending: str) -> bytes:
    from careo.render.latex import latex_table
    from careo.render.markdown import markdown_table

    if ending == ".csv":
        return csv_bytes(frame)
    return f"{latex_table(table) if ending == '.tex' else markdown_table(table)}\n".encode()


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)


class Result(ABC):
    """What every result can do. It prints as text, and shows as a page in a notebook."""

    _command: str | None = None

    @abstractmethod
    def _document(self, say: Translator) -> Document: ...

    @abstractmethod
    def _fields(self, say: Translator) -> dict[str, Any]:
        """The content of `to_dict`; NumPy values, dataclasses and NaN are allowed here."""

    def to_dict(self, *, lang: str = "en") -> dict[str, Any]:
        """Give the result as strict JSON values, as `--json` prints them.

        Parameters
        ----------
        lang : {"en", "es"}, default="en"
            The language of the sentences in it.

        Returns
        -------
        dict
            Lists, dicts, text and finite numbers. What is not known is None, never NaN.
        """
        return plain({"format": JSON_FORMAT, **self._fields(Translator(lang))})

    def plot(
        self, kind: str | None = None, *, lang: str = "en", metric: str | None = None, margin: float | None = None
    ) -> "Figure":
        """Draw one of the report's figures.

        Parameters
        ----------
        kind : str, optional
            Such as "ranking" or "differences"; by default the report's first.
        lang : {"en", "es"}, default="en"
        metric : str, optional
            For a comparison: another metric than the deciding one.
        margin : float, optional
            For a comparison: the largest difference that does not matter, in the metric's units.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from careo.render.figures import figure_of

        return figure_of(chart_of(document_of(self._viewed(metric, margin), lang), kind), lang)

    def report(
        self,
        path: str | PathLike[str],
        *,
        lang: str = "en",
        figure: str | None = None,
        table: str | None = None,
        margin: float | None = None,
    ) -> Path:
        """Write the result to a file, in the format that its ending names.

        Parameters
        ----------
        path : str or path
            .html is the whole report, .md and .tex its text and tables, .csv the summary, and .json is `to_dict`.
            .png and .svg hold one figure, and .pdf holds that one or all.
        lang : {"en", "es"}, default="en"
        figure : str, optional
            Which figure a picture file shows; by default the first.
        table : str, optional
            For a comparison: write just this table, bare, to a .tex, .md or .csv file. One of "scores", "pairs",
            "thresholds", "calibration", "confusion" and "hardest-rows".
        margin : float, optional
            For a comparison: the largest difference that does not matter, in the metric's units.

        Returns
        -------
        pathlib.Path
            The file that was written.
        """
        path, say = report_path(path, figure, table), Translator(lang)
        ending, view = path.suffix.lower(), self._viewed(None, margin)
        if table is not None:
            content = _bare(*view._table(table, say), ending)
        elif ending == ".json":
            content = json.dumps(view.to_dict(lang=lang), indent=2).encode() + b"\n"
        elif ending == ".csv":
            content = csv_bytes(self._spreadsheet(say))
        else:
            content = rendered(document_of(view, lang), ending, figure)
        write_whole(path, content)
        return path

    def _viewed(self, metric: str | None, margin: float | None) -> "Result":
        """The same result, told by another metric or against a margin."""
        if metric is not None or margin is not None:
            raise InputError("only the figures and reports of a comparison take a metric or a margin.")
        return self

    def _table(self, kind: str, say: Translator) -> tuple["pd.DataFrame", Table]:
        """One table alone: as data, and as it is shown."""
        raise InputError("only a comparison has tables that can be written alone.")

    def _tables(self, kind: str, say: Translator) -> list[Table]:
        """What the command prints for that kind."""
        return [self._table(kind, say)[1]]

    def _spreadsheet(self, say: Translator) -> "pd.DataFrame":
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
        from careo.render.terminal import as_text

        return as_text(self._document(Translator(language_of_locale())))

    def _repr_html_(self) -> str:
        from careo.render.html import as_fragment

        return as_fragment(self._document(Translator(language_of_locale())))


def document_of(result: Result, lang: str) -> Document:
    say = Translator(lang)
    document = result._document(say)
    return with_command(document, result._command, say) if result._command else document


def as_commanded(result: Result, command: str | None, margin: float | None, metric: str | None = None) -> Result:
    """The result as a command shows it: by its metric and margin, and with the line that reproduces it."""
    shown = result._viewed(metric, margin)
    if command is not None:
        shown._command = command
    return shown
