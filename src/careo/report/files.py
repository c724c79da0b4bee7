"""Report files: the ending of the name chooses the format."""

from os import PathLike
from pathlib import Path

from careo.core.errors import InputError, unknown
from careo.core.files import replacing
from careo.report.document import Chart, Document

PICTURES = (".png", ".svg", ".pdf")
ENDINGS = (".html", ".md", ".tex", ".csv", ".json", *PICTURES)
_RUN_MANIFEST = "careo-run.json"


def report_path(path: str | PathLike[str], figure: str | None = None) -> Path:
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
    return path


def chart_of(document: Document, kind: str | None = None) -> Chart:
    """The chart of that kind, by default the first."""
    others = []
    for chart in document.charts():
        if kind in (None, chart.kind):
            return chart
        others.append(chart.kind)
    raise unknown("figure", kind, others, "this result") if others else InputError("this result has no figure.")


def rendered(document: Document, ending: str, figure: str | None = None) -> bytes:
    """Each renderer is imported only when its format is asked for."""
    if ending == ".html":
        from careo.report.html import as_page

        return as_page(document).encode()
    if ending == ".md":
        from careo.report.markdown import as_markdown

        return as_markdown(document).encode()
    if ending == ".tex":
        from careo.report.latex import as_latex

        return as_latex(document).encode()
    from careo.report.figures import figure_of, pdf_pages, picture

    chart = chart_of(document, figure)
    if ending == ".pdf":
        return pdf_pages([chart] if figure else list(document.charts()))
    return picture(figure_of(chart), ending[1:], chart.reading)


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)
