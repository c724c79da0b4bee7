"""Options that name a table and its columns. The command gets `X`, `y` and the like for the Python call."""

import logging
import math
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from careo.cli.options import Decorator, bundle
from careo.core.errors import InputError
from careo.core.names import folded, listed_names, position_of, possible_names
from careo.render.literal import tell
from careo.render.translator import Translator, language_of_locale
from careo.tables.limits import memory_cap

if TYPE_CHECKING:
    import pandas as pd

    from careo.tables.read import Reading

_DIALECT = ("sep", "decimal", "header", "skip", "sheet", "dates", "encoding", "na", "text")


class _TellWhatWasRead(logging.Handler):
    """One line on standard error for each file: its size, and what was guessed."""

    def emit(self, record: logging.LogRecord) -> None:
        reading: Reading = vars(record)["reading"]
        say = Translator(click.get_current_context().params.get("lang") or language_of_locale())
        rows, columns = reading.frame.shape
        size = say("reading.read", source=reading.source, rows=rows, columns=columns)
        guesses = ", ".join(map(say.note, reading.guesses))
        tell(f"{size}; {guesses}." if guesses else f"{size}.")


def _reading(na: Sequence[str], text: Sequence[str], **dialect: Any) -> dict[str, Any]:
    """The arguments of `read_table`. From now on, the command says what it reads."""
    if math.isfinite(memory_cap()):
        # Arrow's own allocator reserves a gigabyte at a time, which counts against the cap. It is chosen on import.
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    log, handler = logging.getLogger("careo.tables"), _TellWhatWasRead()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    click.get_current_context().call_on_close(lambda: log.removeHandler(handler))
    return dialect | {"na": tuple(part for each in na for part in _values(each)), "text": possible_names(text)}


def _table(file: str, target: str, holdout: str | None, **options: Any) -> dict[str, Any]:
    reading = {key: options.pop(key) for key in _DIALECT}
    if file == holdout == "-":
        raise InputError("standard input can be read only once. Name a file for the table or for the holdout.")
    options["categorical"] += reading["text"]
    # As written, since subjects 1.1 and 1.10 are two.
    reading["text"] += (options["groups"],) if options["groups"] else ()
    labels = (target,) if options["task"] == "classification" or options["classes"] else ()
    spared = {folded(name) for name in possible_names((*options["drop"], *options["categorical"], *labels))}
    sets = options.pop("feature_set")
    if sets and options["features"]:
        raise InputError("choose --features or --feature-set: each set lists all its own columns.")
    listed = (*options["features"], *(each.partition("=")[2] for each in sets))
    chosen = (*listed, target, options["time"] or "", options["sample_weight"] or "")
    used = {folded(name) for name in possible_names(chosen)}

    def needed(name: str) -> bool:
        return folded(name) not in spared and (not listed or folded(name) in used)

    settings = _reading(**reading)
    from careo.tables.dialect import Dialect
    from careo.tables.read import read

    dialect = Dialect(**settings)
    main, *held = read([file, holdout] if holdout else [file], dialect, needed)
    click.get_current_context().meta["table"] = main, dialect  # For a command that reads another file like it.
    target = _column(target, main)
    for key in ("features", "drop", "categorical"):
        options[key] = [_column(name, main) for name in listed_names(options[key], main.frame.columns)] or None
    if sets:
        options["features"] = sets_of_columns(sets, main.frame.columns, "--feature-set")
    options["classes"] = listed_names(options["classes"], main.frame[target].unique()) if options["classes"] else None
    if options["sample_weight"]:
        options["sample_weight"] = _column(options["sample_weight"], main)
    options["holdout"] = (held[0].frame, target) if held else None
    options["na"] = "" if "" in reading["na"] else None
    return {"X": main.frame, "y": target, **{key: value for key, value in options.items() if value is not None}}


def sets_of_columns(typed: Sequence[str], known: Iterable[object], flag: str) -> dict[str, list[str]]:
    """From values such as base=age,income."""
    sets: dict[str, list[str]] = {}
    for each in typed:
        name, equals, columns = each.partition("=")
        if not equals:
            raise InputError(f'{flag} takes a name and its columns, like base=age,income; got "{each}".')
        if name.strip() in sets:
            raise InputError(f'{flag} names "{name.strip()}" twice. List its columns once, with commas.')
        sets[name.strip()] = listed_names([columns], known)
    return sets


def read_column(files: Sequence[str], name: str, index: str | None, reading: dict[str, Any]) -> "pd.Series[Any]":
    """One column of these files, end to end. `index` names another, which labels its rows."""
    import pandas as pd

    from careo.tables.dialect import Dialect
    from careo.tables.read import read

    dialect = Dialect(**reading)
    if index:  # As written, since ids 007 and 7 are two.
        dialect = replace(dialect, text=(*dialect.text, index))
    wanted = {folded(name), folded(index or name)}
    parts = []
    for each in read(list(files), dialect, lambda column: folded(column) in wanted):
        frame, column = each.frame, _column(name, each)
        parts.append(frame[column].set_axis(frame[_column(index, each)]) if index else frame[column])
    return pd.concat(parts, ignore_index=not index)


def _column(name: str, reading: "Reading") -> str:
    names = list(reading.frame.columns)
    numbered = all(each.isdigit() for each in names)
    if numbered and name in ("last", "-1"):
        return names[-1]
    try:
        return names[position_of(name, names, where=reading.source)]
    except InputError as error:
        if numbered and not name.isdigit():
            hint = "No header was found, so columns go by position from 0; use --header if there is one."
        elif name.isdigit() and not numbered:
            hint = "The first row was taken as a header; use --no-header if it is data."
        else:
            raise
        raise InputError(f"{error} {hint}") from None


def _values(na: str) -> list[str]:
    """A list is parted at commas, but -200,00 is one number."""
    if number := re.fullmatch(r"(-?\d+),0(0*)", na.strip()):
        if not number[2]:
            raise InputError(
                f"--na {na} may be one number or two. Write --na {number[1]} for one, or --na {number[1]} --na 0."
            )
        return [number[0]]
    return [each.strip() for each in na.split(",")]


def list_option(flag: str, help: str) -> Decorator:
    return click.option(flag, multiple=True, metavar="A,B", help=help)


_READING = (
    list_option("--na", "More values that stand for missing, such as -200."),
    list_option("--text", "Keep these columns as written, as labels."),
    click.option("--sep", metavar="CHAR", help="The separator: a character, tab or space."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--header/--no-header", default=None, help="Whether the first row names the columns."),
    click.option("--skip", type=int, metavar="N", help="Lines above the header."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option(
        "--dates",
        type=click.Choice(["day-first", "month-first", "year-first"]),
        metavar="ORDER",
        help="day-first, month-first or year-first.",
    ),
    click.option("--encoding", metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252."),
)

reading_options = bundle("reading", _reading, *_READING)
"""Only the overrides of how a file is read."""

table_options = bundle(
    "table",
    _table,
    click.argument("file"),
    click.option(
        "--target",
        required=True,
        metavar="COLUMN",
        help="What to predict: a name, or with no header a position from 0.",
    ),
    click.option(
        "--task",
        type=click.Choice(["classification", "regression"]),
        metavar="TASK",
        help="classification or regression, if the target misleads.",
    ),
    list_option("--features", "Use only these columns."),
    click.option(
        "--feature-set", multiple=True, metavar="NAME=A,B", help="Run every model on this set of columns. Repeatable."
    ),
    list_option("--drop", "Leave these columns out."),
    list_option("--categorical", "Treat these columns as categories."),
    list_option("--classes", "Keep only the rows of these classes."),
    click.option("--positive", metavar="LABEL", help="The positive class, of two."),
    click.option("--weight", "sample_weight", metavar="COLUMN", help="Each row's weight in fit and score."),
    click.option(
        "--group",
        "groups",
        metavar="COLUMN",
        help="Rows that share this stay on one side of a split. Also COLUMN~REGEX, or duplicates.",
    ),
    click.option(
        "--time", metavar="COLUMN", help="Train on the past and test on what follows. Also rows, for their order."
    ),
    click.option("--gap", type=int, metavar="N", help="Distinct times left out between training and test."),
    click.option("--holdout", metavar="FILE", help="Your own test rows: scored, then pooled and split again."),
    *_READING,
)
