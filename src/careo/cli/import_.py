"""careo import"""

from typing import TYPE_CHECKING, Any

import click

from careo.cli.options.output import Output, comparison_output_options
from careo.cli.options.tables import list_option, reading_options
from careo.core.errors import InputError
from careo.core.names import listed_names

if TYPE_CHECKING:
    from careo.render.result import Result

direction_option = click.option(
    "--higher-is-better/--lower-is-better", default=None, help="For scores of a metric that is not built in."
)
drop_option = list_option("--drop", "Columns that are no model.")

_OF_ITEMS = {"drop", "row", "groups", "sample_weight", "higher_is_better", "store"}
_OF_SPLITS = {"drop", "n_train", "n_test", "higher_is_better", "store"}


@click.command("import")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--truth", metavar="COLUMN", help='The true values; by default the column "truth".')
@click.option("--splits", metavar="FILE|RUN", help="The splits that the models were trained on.")
@click.option("--into", metavar="RUN", help="Add the models to this run, on its splits.")
@click.option("--data", metavar="FILE", help="A table of the rows, if the truth or groups are there.")
@click.option("--id", "row", metavar="COLUMN", help='The row ids; by default the column "row".')
@click.option("--metric", "metrics", multiple=True, metavar="NAME", help="Repeatable; the first decides the verdict.")
@click.option("--group", "groups", metavar="COLUMN", help="Rows that share this are not independent.")
@click.option("--time", metavar="COLUMN", help="The rows' order in time.")
@click.option("--weight", "sample_weight", metavar="COLUMN", help="Each row's weight in the score.")
@click.option("--task", type=click.Choice(["classification", "regression"]), help="By default, the values decide.")
@click.option("--positive", metavar="LABEL", help="The positive class, of two.")
@list_option("--classes", "Labels that may be predicted although no row has them.")
@click.option("--item-scores", is_flag=True, help="FILE has a ready score for each test item.")
@click.option("--n-train", type=float, help="With --n-test: FILE has one score for each split of these sizes.")
@click.option("--n-test", type=float)
@direction_option
@drop_option
@click.option("-o", "--output", "store", metavar="DIR", help="Keep the run and its report in this folder.")
@reading_options
@comparison_output_options
def command(
    files: tuple[str, ...],
    metrics: tuple[str, ...],
    item_scores: bool,
    reading: dict[str, Any],
    output: Output,
    **options: Any,
) -> None:
    """Judge predictions that were made elsewhere.

    FILE has the columns model, row and prediction, and optionally split, seed and proba_<label>;
    or one column for each model. Without a split column, it is one fixed test set.
    """

    given = {key: value for key, value in options.items() if value not in (None, ())}
    result = _imported(files, metrics, item_scores, given, reading)
    if "into" in given:
        output.show_stored(result, folder=given["into"])
    else:
        output.show_new(result, given.get("store"))


def _imported(
    files: tuple[str, ...], metrics: tuple[str, ...], item_scores: bool, given: dict[str, Any], reading: dict[str, Any]
) -> "Result":
    from careo.outside.importing import from_item_scores, from_predictions, from_scores

    if not item_scores and given.keys().isdisjoint({"n_train", "n_test"}):
        _refuse(given.keys() & {"higher_is_better"}, "predictions")
        classes = listed_names(given.pop("classes", ()), ()) or None
        return from_predictions(files, metrics=metrics or None, classes=classes, **given, **reading)
    _refuse(given.keys() - (_OF_ITEMS if item_scores else _OF_SPLITS), "scores")
    if len(metrics) > 1:
        raise InputError("scores are of one metric. Give --metric once.")
    metric = metrics[0] if metrics else None
    if item_scores:
        return from_item_scores(files, metric=metric or "score", **given, **reading)
    if len(files) > 1 or not given.keys() >= {"n_train", "n_test"}:
        raise InputError("scores by split need one file, --n-train and --n-test.")
    return from_scores(files[0], metric=metric, **given, **reading)


def _refuse(names: set[str], what: str) -> None:
    for parameter in click.get_current_context().command.params:
        if parameter.name in names:
            raise InputError(f"{'/'.join(parameter.opts + parameter.secondary_opts)} does not apply to {what}.")
