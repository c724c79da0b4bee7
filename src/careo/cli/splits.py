"""careo splits"""

from pathlib import Path
from typing import Any

import click

from careo.cli.options.fitting import plan_options
from careo.cli.options.tables import table_options
from careo.core.errors import InputError
from careo.render.literal import tell


class _OfTableOrRun(click.Command):
    """A table needs --target and takes the options of `compare`. A run takes none of them."""

    def make_context(
        self, info_name: str | None, args: list[str], parent: click.Context | None = None, **extra: Any
    ) -> click.Context:
        if args and {each.partition("=")[0] for each in args}.isdisjoint({"--target", "--help", "-h"}):
            return _of_run.make_context(info_name, args, parent, **extra)
        context = super().make_context(info_name, args, parent, **extra)
        # Ids are kept as written: 007 is not 7.
        context.params["text"] += (context.params["row"],) if context.params["row"] else ()
        return context


@click.command("splits", cls=_OfTableOrRun)
@click.option("-o", "--output", "path", required=True, metavar="FILE", help="A .csv or .parquet file for the splits.")
@click.option("--id", "row", metavar="COLUMN", help="Name rows by this column, not by their position from 0.")
@table_options
@plan_options
@click.option("--seed", "random_state", type=int, default=0, help="Seed of the splits.")
def command(path: str, table: dict[str, Any], **rest: Any) -> None:
    """Write the splits of the table FILE, or of a run, for models that are trained elsewhere.

    \b
    careo splits data.csv --target y -o splits.csv
    careo splits run/ -o splits.csv [--predictions FILE] [--scores FILE]
    """
    from careo.outside.exporting import export_splits

    given = click.get_current_context().params
    if Path(path).resolve() in [Path(given[key]).resolve() for key in ("file", "holdout") if given.get(key)]:
        raise InputError(f'the splits would overwrite the table "{path}". Name another file.')
    _say_written([export_splits(path, **table, **rest)])


@click.command("splits", context_settings={"ignore_unknown_options": True})
@click.argument("sources", nargs=-1, metavar="RUN")
@click.option("-o", "--output", "splits", metavar="FILE")
@click.option("--predictions", metavar="FILE")
@click.option("--scores", metavar="FILE")
def _of_run(sources: tuple[str, ...], **files: Any) -> None:
    from careo.outside.exporting import export

    if len(sources) != 1 or Path(sources[0]).is_file():
        raise InputError("a table needs --target. A run's folder takes only -o, --predictions and --scores.")
    if not any(files.values()):
        raise InputError("name a file to write: -o splits.csv, --predictions FILE or --scores FILE.")
    _say_written(export(sources[0], **files))


def _say_written(paths: list[Path]) -> None:
    from careo.render.translator import Translator, language_of_locale

    for path in paths:
        tell(Translator(language_of_locale())("common.wrote", path=path))
