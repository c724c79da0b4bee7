import base64
import csv
import html
import json
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len

import careo
from careo.core.names import printable
from careo.render.document import Code, Document, Paragraph, Section, Table
from careo.render.literal import spreadsheet_frame, spreadsheet_text
from careo.render.markdown import as_markdown
from careo.render.terminal import as_text
from careo.render.translator import Translator, language_of_locale

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PUNCTUATED = st.text("ab1 _*`~[]()<>|$&#\\!-+.:;=é\n\x1b", min_size=1, max_size=12).map(str.strip).filter(bool)


def document(*parts):
    return Document("title", "en", [Section("section", parts)])


def svg_texts(svg):
    return {"".join(node.itertext()) for node in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")}


def test_names_appear_as_typed_in_the_terminal(awkward, awkward_names):
    text = repr(awkward)
    assert all(name in text for name in awkward_names)
    assert "\x1b" not in text
    assert r"\x1b[31m=1+1\n" in text
    assert max(map(len, text.splitlines())) <= 80


def test_names_appear_as_typed_in_figures(awkward_page, awkward_names):
    pictures = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', awkward_page.read_text("utf-8"))
    ranking, *others = (svg_texts(base64.b64decode(html.unescape(each))) for each in pictures)
    assert ranking >= set(awkward_names)
    (confusion,) = (texts for texts in others if Translator()("charts.confusion.true") in texts)
    assert confusion >= set(awkward_names[:5])


def test_names_stay_literal_when_the_user_saves_a_figure(awkward, awkward_names, tmp_path):
    with matplotlib.rc_context({"svg.fonttype": "none", "text.usetex": False}):
        awkward.plot("ranking").savefig(tmp_path / "mine.svg")
    assert svg_texts((tmp_path / "mine.svg").read_bytes()) >= set(awkward_names)


def test_the_notebook_view_is_compact_and_escaped(awkward):
    view = awkward._repr_html_()
    assert "&lt;script&gt;" in view
    assert not any(tag in view for tag in ("<script", "<img", "<html"))


def test_names_appear_as_typed_in_markdown(awkward, awkward_names, tmp_path):
    page = MARKDOWN.render(awkward.report(tmp_path / "r.md").read_text("utf-8"))
    cells = {html.unescape(cell).removeprefix("* ") for cell in re.findall(r"<td[^>]*>([^<]*)</td>", page)}
    assert cells >= set(awkward_names)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(PUNCTUATED)
def test_any_text_survives_markdown(text):
    page = MARKDOWN.render(as_markdown(document(Paragraph(text), Table(["name"], [[text]]), Code(text))))
    shown = [html.unescape(each) for each in re.findall(r"<(?:p|td|code)\b[^>]*>([^<]*)</", page)]
    assert shown == [printable(text), printable(text), printable(text, lines=True) + "\n"]


def test_latex_is_escaped(awkward, tmp_path):
    source = awkward.report(tmp_path / "r.tex").read_text("utf-8")
    for name in (r"\textless{}script\textgreater{}", r"\$x\_1\$", "{[}red{]}", r"a\textbar{}b", r"50\% \& up"):
        assert name in source


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs LaTeX and poppler")
@pytest.mark.parametrize("lang", ["en", "es"])
def test_latex_compiles_and_shows_names_as_typed(awkward, awkward_names, tmp_path, lang):
    awkward.report(tmp_path / "r.tex", lang=lang)
    subprocess.run(["pdflatex", "-interaction=nonstopmode", "r.tex"], cwd=tmp_path, check=True, capture_output=True)
    text = subprocess.run(["pdftotext", "r.pdf", "-"], cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    assert all(name in text for name in awkward_names)


def test_csv_and_json_hold_the_full_numbers(awkward, tmp_path):
    table = pd.read_csv(awkward.report(tmp_path / "r.csv"), index_col="model")
    assert table["mean"].tolist() == pytest.approx(awkward.summary()["mean"].tolist(), rel=1e-12)
    assert json.loads(awkward.report(tmp_path / "r.json").read_text()) == awkward.to_dict()


def test_text_in_a_csv_cannot_become_a_formula():
    texts = ["=1+1", "+cmd", "-a", "@x", "\tx", " =x", "'=x"]
    frame = pd.DataFrame({"=h": texts, "c": pd.Categorical(texts), "n": -1.5})
    header, *rows = csv.reader(spreadsheet_frame(frame).to_csv(index=False).splitlines())
    assert header == ["'=h", "c", "n"]
    escaped = [text.replace("\t", "\\t") for text in texts]
    assert rows == [[f"'{text}", f"'{text}", "-1.5"] for text in escaped]
    assert spreadsheet_frame(pd.DataFrame({"\x1b[0m": ["\x1b[2J"]})).to_dict("list") == {"\\x1b[0m": ["\\x1b[2J"]}
    assert [spreadsheet_text(each) for each in ("-1", "+2.5e3", "a=b", -3)] == ["-1", "+2.5e3", "a=b", -3]


@pytest.mark.parametrize(("ending", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("PDF", b"%PDF")])
def test_pictures_are_written_and_repeatable(awkward, tmp_path, ending, start):
    first, second = (awkward.report(tmp_path / "new" / f"{n}.{ending}", figure="differences") for n in "ab")
    assert first.read_bytes().startswith(start)
    assert first.read_bytes() == second.read_bytes()


def test_a_refused_report_leaves_the_earlier_file(awkward, tmp_path):
    (tmp_path / "r.png").write_text("earlier")
    with pytest.raises(careo.InputError, match='Did you mean "ranking"'):
        awkward.report(tmp_path / "r.png", figure="rank")
    with pytest.raises(careo.InputError, match=r"End its name with one of \.html"):
        awkward.report(tmp_path / "r.docx")
    with pytest.raises(careo.InputError, match='no language "fr"'):
        awkward.report(tmp_path / "r.png", lang="fr")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_plotting_leaves_the_users_settings_alone(awkward):
    with matplotlib.rc_context({"figure.facecolor": "black"}):
        before = dict.copy(matplotlib.rcParams)
        assert awkward.plot().get_facecolor() == (1, 1, 1, 1)
        assert dict.copy(matplotlib.rcParams) == before


def test_printing_imports_no_plotting_library():
    code = "import sys, careo.comparison.result, careo.cli.options.output, careo.render.terminal; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout.split()
    assert not {"matplotlib", "jinja2"} & set(loaded)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.integers(1, 14), st.text("ab 漢", min_size=1, max_size=150))
def test_a_terminal_table_fits_and_cuts_no_figure(columns, name):
    figures = [f"{i}.25% to {i}.75%" for i in range(columns)]
    text = as_text(document(Table(["model", *["a long heading"] * columns], [[name, *figures]], [0], legend="best")))
    assert max(map(cell_len, text.splitlines())) <= 80
    assert all(figure in text for figure in figures)
    assert text.count("漢") % max(1, name.count("漢")) == 0


@pytest.mark.parametrize(
    ("variables", "lang"),
    [
        ({"LANG": "es_MX.UTF-8"}, "es"),
        ({"LANG": "es_ES.UTF-8", "LC_ALL": "en_GB.UTF-8"}, "en"),
        ({"LANG": "en_US.UTF-8", "LC_MESSAGES": "es"}, "es"),
        ({"LANG": "ca_ES.UTF-8", "LANGUAGE": "ca:es"}, "es"),
        ({"LC_ALL": "C.UTF-8", "LANGUAGE": "es"}, "en"),
        ({"LANG": "et_EE"}, "en"),
    ],
)
def test_the_locale_chooses_the_language(monkeypatch, variables, lang):
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.setenv(name, variables.get(name, ""))
    assert language_of_locale() == lang


def test_spanish_numbers_cannot_be_misread():
    assert [Translator("en").fixed(1550), Translator("es").fixed(1550), Translator("es").fixed(204139.31, 1)] == [
        "1,550",
        "1550",
        "204\N{NO-BREAK SPACE}139,3",
    ]


def test_a_spanish_number_is_never_broken_across_lines():
    number = Translator("es").fixed(1_692_972)
    for lead in range(66, 80):
        text = as_text(document(Paragraph(f"{'x' * lead} {number} y más")))
        assert number in text and max(map(cell_len, text.splitlines())) <= 80
