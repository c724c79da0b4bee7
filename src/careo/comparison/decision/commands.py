"""Commands to suggest, made from the one that the user typed."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PureWindowsPath

from careo.findings.document import flags_of
from careo.findings.repair import Repair

NEW_ROWS = "NEW"

# Each flag with the number of values that it takes.
_OUTPUT = {"-o": 1, "--output": 1, "--report": 1, "--figure": 1, "--table": 1, "--json": 0, "--details": 0}
_RANDOM_SPLITS = {"--splits": 1, "--test-size": 1, "--loo": 0}
_WORKERS = {"--jobs": 1, "--scheduler": 1, "--timeout": 1, "--engine": 1, "--progress": 0, "--no-progress": 0}
_COMPARING = {"--model": 1, "--folds": 1, "--gap": 1, "--margin": 1, "--race": 0, "--no-findings": 0}
_ANALYSING = {"--loss": 1, "--folds": 1, "--train-size": 1, "--sizes": 1, "--noise-sd": 1, "--replicates": 1}


def is_comparing(command: str | None) -> bool:
    return command is not None and command.startswith("careo compare ")


def repaired_command(command: str | None, repair: Repair) -> str | None:
    """None in Python. Where no command gives the repaired comparison, one that nothing is made from."""
    if command is None or not is_comparing(command) or not repair.is_exact:
        return command and "careo"
    options = repair.options
    words = list(_without(shlex.split(command), _OUTPUT | (_RANDOM_SPLITS if "time" in options else {})))
    if any(word.partition("=")[0] in ("--features", "--feature-set") for word in words):
        # A column that gives the groups or the time stays a feature if it is named as one.
        options["drop"] = list(dict.fromkeys(column for each in repair.findings for column in each.columns))
    return " ".join([shlex.join(words), *(flags_of(name, value) for name, value in options.items() if value != [])])


def predict_command(command: str, model: str, spec: str) -> str:
    """A model with no spec is one of the user's own."""
    unused = _OUTPUT | _RANDOM_SPLITS | _WORKERS | _COMPARING | ({"--models-from": 1} if spec else {})
    words = list(_without(shlex.split(command)[2:], unused))
    has_sets = any(word.partition("=")[0] == "--feature-set" for word in words)
    choice = [*(["--model", spec] if spec else []), *(["--use", model] if has_sets or not spec else [])]
    return shlex.join(["careo", "predict", *words, *choice, "--on", NEW_ROWS, "-o", "predictions.csv"])


def sibling_command(command: str, name: str) -> str:
    """From an analysis to another command, on the same table and models."""
    return shlex.join(["careo", name, *_without(shlex.split(command)[2:], _OUTPUT | _RANDOM_SPLITS | _ANALYSING)])


def table_named_in(command: str | None) -> str:
    """The name of the file that follows the command's own, if one does."""
    file = "".join(shlex.split(command or "")[2:3])
    return "" if file.startswith("-") else PureWindowsPath(file).name  # It knows both separators.


def _without(words: Sequence[str], flags: Mapping[str, int]) -> Iterator[str]:
    remaining = iter(words)
    for word in remaining:
        if word in flags:
            for _ in range(flags[word]):
                next(remaining, None)
        elif word.partition("=")[0] not in flags and word[:2] not in flags:
            yield word
