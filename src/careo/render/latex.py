"""A document as LaTeX, without its charts. It compiles alone, and each table can be pasted into a paper."""

import re
import textwrap

from careo.core.names import printable
from careo.render.document import STAR, Code, Document, Paragraph, Part, Table
from careo.render.translator import Translator

_PREAMBLE = r"""\documentclass{article}
\usepackage{iftex}
\ifPDFTeX \usepackage[T1]{fontenc} \usepackage{lmodern} \fi
\usepackage{array,booktabs,longtable}
\usepackage[margin=2cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{6pt}
\sloppy
\begin{document}"""
_COMMANDS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # Braces keep a bracket or a star from being read as an argument of the line break before it.
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    '"': r"\textquotedbl{}",
    "\N{NO-BREAK SPACE}": "~",
    **{
        symbol: f"\\ensuremath{{{command}}}"
        for symbol, command in {
            "−": "-", "≈": r"\approx", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "∓": r"\mp", "√": r"\surd",
            "∞": r"\infty", "α": r"\alpha", "β": r"\beta", "γ": r"\gamma", "δ": r"\delta", "ε": r"\epsilon",
            "λ": r"\lambda", "μ": r"\mu", "π": r"\pi", "ρ": r"\rho", "σ": r"\sigma", "χ": r"\chi", "Δ": r"\Delta",
        }.items()
    },
}  # fmt: skip
_LIGATURE = re.compile(r"([-,])(?=\1)")
_NARROWEST_HEADING, _LINE = 14, 100
"""In characters."""


def as_latex(document: Document) -> str:
    say, blocks = Translator(document.lang), [_PREAMBLE, rf"\section*{{{_escaped(document.title)}}}"]
    for section in document.full():
        if body := [block for part in section.parts for block in _blocks(part, say)]:
            blocks += [rf"\subsection*{{{_escaped(section.title)}}}", *body] if section.title else body
    return "\n\n".join([*blocks, "\\end{document}\n"])


def _escaped(text: str) -> str:
    return _LIGATURE.sub(r"\1{}", printable(text).translate(str.maketrans(_COMMANDS)))


def _blocks(part: Part, say: Translator) -> list[str]:
    if isinstance(part, Paragraph):
        text = _escaped(part.labelled)
        if part.is_notice:
            return [rf"\textbf{{{say(f'common.tone.{part.tone}')}.}} {text}"]
        return [rf"\textbf{{{text}}}" if part.tone == "lead" else text]
    if isinstance(part, Code):
        return [rf"\texttt{{{_escaped(line)}}}" for line in part.text.splitlines()]
    if isinstance(part, Table):
        return [_table(part), *(rf"{{\footnotesize {_escaped(note)}\par}}" for note in part.notes)]
    return []


def _table(table: Table) -> str:
    headings = [textwrap.wrap(printable(title), _NARROWEST_HEADING, break_long_words=False) for title in table.header]
    longest = [max(map(len, ["", *heading, *cells])) for heading, *cells in zip(headings, *table.rows, strict=True)]
    wrapped = [not numeric and length > 14 for numeric, length in zip(table.numeric, longest, strict=True)]
    excess = sum(longest) + 2 * len(longest) - _LINE
    columns = ""
    for numeric, wraps, length in zip(table.numeric, wrapped, longest, strict=True):
        if wraps and excess > 0:
            share = max(length - excess / sum(wrapped), 14) / _LINE
            columns += rf">{{\raggedright\arraybackslash}}p{{{share:.2f}\linewidth}}"
        else:
            columns += "r" if numeric else "l"
    header = " & ".join(map(_heading, headings, table.numeric))
    lines = [
        r"{\small",
        rf"\begin{{longtable}}[l]{{{columns}}}",
        r"\toprule",
        header + r" \\",
        r"\midrule",
        r"\endhead",
    ]
    return "\n".join([*lines, *_rows(table), r"\bottomrule", r"\end{longtable}}"])


def latex_table(table: Table) -> str:
    """A bare tabular, for a paper that loads booktabs. Its notes follow as comments, for the caption."""
    columns = "".join("r" if numeric else "l" for numeric in table.numeric)
    header = " & ".join(map(_escaped, table.header)) + r" \\"
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *_rows(table), r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", *(f"% {_escaped(note)}" for note in table.notes)])


def _rows(table: Table) -> list[str]:
    lines = []
    for position, row in enumerate(table.rows):
        name, *cells = map(_escaped, row)
        name = rf"\textbf{{{name}}}" if position in table.marked else name
        lines.append(" & ".join([name + (rf"\,{STAR}" if position in table.starred else ""), *cells]) + r" \\")
    return lines


def _heading(lines: list[str], numeric: bool) -> str:
    text = r" \\ ".join(map(_escaped, lines))
    return (
        text if len(lines) < 2 else rf"\begin{{tabular}}[b]{{@{{}}{'r' if numeric else 'l'}@{{}}}}{text}\end{{tabular}}"
    )
