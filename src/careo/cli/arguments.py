"""A command's arguments as a whole: checking them, and recording them for a report."""

import shlex
from collections import Counter
from pathlib import Path, PureWindowsPath

import click

_FILES = {"file", "files", "holdout", "models_from", "reports", "data", "splits", "truth", "sources", "path"}

# A later setting may override an earlier one, but whoever names two columns or files means both.
_NAMING = ("COLUMN", "FILE", "FILE|RUN", "LABEL", "MODEL", "NAME")
_STAND_INS = {"folder": "RUN", "store": "RUN", "into": "RUN", "run": "RUN", "scheduler": "ADDRESS"}


def parsed(command: click.Command, arguments: list[str]) -> dict[str, list[str]]:
    """What was typed for each parameter. Refuses a second value that click would silently put in the first's place."""
    context = click.Context(command, resilient_parsing=True, ignore_unknown_options=True)
    values, _, order = command.make_parser(context).parse_args(list(arguments))
    for option, times in Counter(order).items():
        if times > 1 and isinstance(option, click.Option) and not option.multiple and option.metavar in _NAMING:
            raise click.UsageError(f"{option.opts[-1]} is given {times} times, but takes one value.")
    listed = {name: value if isinstance(value, list | tuple) else [value] for name, value in values.items()}
    return {name: [each for each in texts if isinstance(each, str)] for name, texts in listed.items()}


def command_line(arguments: list[str], typed: dict[str, list[str]]) -> str:
    """As a shell would take it, but with files known by their names alone, and no folder or address."""
    shown = {}
    for name, texts in typed.items():
        for text in filter(None, texts):
            if name in _STAND_INS:
                shown[text] = _STAND_INS[name]
            elif name in _FILES:
                shown[text] = "RUN" if Path(text).is_dir() else PureWindowsPath(text).name  # It knows both separators.

    def hidden(argument: str) -> str:
        for text, stand_in in shown.items():
            flag = argument.removesuffix(text)
            if argument.endswith(text) and (flag in ("", "-o") or (flag.startswith("--") and flag.endswith("="))):
                return flag + stand_in
        return argument

    return shlex.join(["careo", arguments[0], *map(hidden, arguments[1:])])
