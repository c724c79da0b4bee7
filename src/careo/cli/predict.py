"""careo predict"""

import pickle
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from careo.cli.options.costs import cost_options
from careo.cli.options.fitting import plan_options, worker_options
from careo.cli.options.models import model_options
from careo.cli.options.output import protect_inputs
from careo.cli.options.tables import table_options
from careo.core.errors import InputError
from careo.render.literal import tell, write_to
from careo.render.result import csv_bytes, write_whole
from careo.render.translator import LANGUAGES, Translator, language_of_locale

if TYPE_CHECKING:
    import pandas as pd

_ENDINGS = (".csv", ".parquet")


@click.command("predict")
@table_options
@model_options
@click.option("--use", metavar="MODEL", help="Which of several models to fit; by default the recommended one.")
@click.option("--on", "new", metavar="FILE", help="The new rows.")
@click.option("-o", "--output", "path", metavar="FILE", help="A .csv or .parquet file; by default standard output.")
@click.option("--save", metavar="FILE", help="Pickle the fitted model.")
@cost_options
@click.option("--threshold", type=float, help="Answer the positive class from this probability up.")
@click.option("--metric", "metrics", multiple=True, metavar="NAME", help="What to tune and to choose a model by.")
@plan_options
@worker_options
@click.option("--lang", type=click.Choice(LANGUAGES), help="Language; by default the locale's.")
def command(
    table: dict[str, Any],
    models: dict[str, Any],
    workers: dict[str, Any],
    new: str | None,
    path: str | None,
    save: str | None,
    lang: str | None,
    use: str | None,
    threshold: float | None,
    **rest: Any,
) -> None:
    """Fit a model on all rows of FILE, and predict new rows.

    Of several models, which is the default, the one that a comparison recommends is fitted.
    """
    from careo.comparison.predicting import ModelToFit
    from careo.tables.like import read_like

    say = Translator(lang or language_of_locale())
    _check_outputs(new, path, save)
    to_fit = ModelToFit(**models, **rest, table=table, workers=workers, use=use)
    rows = None
    if new is not None:
        reading, dialect = click.get_current_context().meta["table"]
        rows = read_like(new, reading, dialect, table["y"], to_fit.columns)
        to_fit.require_columns(rows.frame, rows.source)
    model = to_fit.fit(threshold, say)
    if save is not None:
        write_whole(Path(save).expanduser(), _pickled(model))
        tell(say("common.wrote", path=save))
    if rows is not None:
        to_fit.tell_unseen_labels(model, rows.frame, rows.source, say)
        _write(to_fit.predictions(model, rows.frame, rows.source), path)
        if path is not None:
            tell(say("common.wrote", path=path))


def _check_outputs(new: str | None, path: str | None, save: str | None) -> None:
    if new is None and (save is None or path is not None):
        raise InputError("name the rows to predict with --on FILE, or only keep the model with --save FILE.")
    if new == "-" == click.get_current_context().params["file"]:
        raise InputError("standard input can be read only once. Name a file for the table or for the new rows.")
    if path is not None and Path(path).suffix.lower() not in _ENDINGS:
        raise InputError(f'cannot tell the format of "{path}". End its name with {" or ".join(_ENDINGS)}.')
    outputs = [each for each in (path, save) if each is not None]
    if len({Path(each).expanduser().resolve() for each in outputs}) < len(outputs):
        raise InputError("the predictions and the model need a file each. Give one of them another name.")
    for each in outputs:
        if Path(each).expanduser().is_dir():
            raise InputError(f'"{each}" is a folder. Name a file.')
    protect_inputs(outputs, "path", "save")


def _pickled(model: Any) -> bytes:
    """Classes of a models file cannot be imported later, so their code goes along."""
    import cloudpickle

    try:
        return cloudpickle.dumps(model)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(f"this model cannot be pickled: {error}. Leave --save out.") from error


def _write(predictions: "pd.DataFrame", path: str | None) -> None:
    if path is None:
        write_to(sys.stdout, csv_bytes(predictions).decode("utf-8-sig").replace("\r\n", "\n"))
    elif Path(path).suffix.lower() == ".csv":
        write_whole(Path(path).expanduser(), csv_bytes(predictions))
    else:
        write_whole(Path(path).expanduser(), predictions.to_parquet(index=False))
