"""careo across"""

from pathlib import Path
from typing import Any

import click

from careo.cli.import_ import direction_option, drop_option
from careo.cli.options.output import Output, file_output_options
from careo.cli.options.tables import reading_options
from careo.core.errors import InputError


@click.command("across")
@click.argument("sources", nargs=-1, required=True, metavar="FILE | RUN RUN...")
@click.option("--metric", metavar="NAME", help="What the scores are, or which metric of the runs to use.")
@click.option("--model", metavar="COLUMN", help="With one score a line: the column that names the model.")
@click.option("--dataset", metavar="COLUMN", help="The column that names the data set.")
@click.option("--score", metavar="COLUMN", help="With one score a line: the column that holds it.")
@direction_option
@drop_option
@reading_options
@file_output_options
def command(sources: tuple[str, ...], reading: dict[str, Any], output: Output, **rest: Any) -> None:
    """Rank models over several data sets: from a FILE of data sets by models, or from one RUN folder for each."""
    from careo.analyses.across.result import across_datasets

    if len({Path(each).resolve() for each in sources}) < len(sources):
        raise InputError("a run is named twice. Each data set counts once.")
    is_table = len(sources) == 1 and not Path(sources[0]).is_dir()
    scores = sources[0] if is_table else dict(zip(_dataset_names(sources), sources, strict=True))
    output.show(across_datasets(scores, **rest, **reading))


def _dataset_names(folders: tuple[str, ...]) -> list[str]:
    """Each folder's own name or, where those are alike, the last part of the path that differs."""
    paths = [Path(folder).resolve().parts for folder in folders]
    for depth in range(1, min(map(len, paths)) + 1):
        if len(set(names := [parts[-depth] for parts in paths])) == len(paths):
            return names
    return [f"{parts[-1]} #{number}" for number, parts in enumerate(paths, 1)]
