"""Options that choose models. The command gets `models` and `scale` for the Python call."""

from typing import Any

import click

from careo.cli.options import bundle


def _models(specs: tuple[str, ...], scale: bool) -> dict[str, Any]:
    return {"models": list(specs) or "auto", "scale": scale}


model_options = bundle(
    "models",
    _models,
    click.option("--model", "specs", multiple=True, metavar="SPEC", help="Such as knn:k=1,3,5. Repeatable."),
    click.option("--no-scale", "scale", flag_value=False, default=True, help="Leave features unscaled."),
)
