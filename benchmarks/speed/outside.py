"""From a Parquet file of predictions made elsewhere to the verdict, beside pandas reading that file."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import careo
from benchmarks.speed.measure import Row, warm

MODELS, ROWS = 20, 1_000_000


def _wide(kind):
    rng = np.random.default_rng(0)
    signal = rng.normal(size=ROWS)
    guesses = {f"model {i}": signal + rng.normal(0, 0.5 + i / 1000, ROWS) for i in range(MODELS)}
    if kind == "probabilities":
        guesses, signal = {name: 1 / (1 + np.exp(-values)) for name, values in guesses.items()}, (signal > 0) * 1
    return pd.DataFrame({"row": np.arange(ROWS), "y": signal, **guesses})


def _measured(work, table):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "predictions.parquet"
        table.to_parquet(path, index=False)
        del table
        theirs = warm(lambda: len(pd.read_parquet(path)))[0]
        ours, verdict = warm(lambda: careo.from_predictions(path, truth="y").to_dict())
    assert len(verdict["models"]) == MODELS and verdict["models"][0]["low"] is not None
    return Row(f"20 models by 1M predictions, {work}", theirs, ours, "0.2x", "reference: pandas only reads the file")


def _long(wide, *keys):
    return wide.melt(["row", "y", *keys], var_name="model", value_name="prediction")


def wide():
    for kind in ("numbers", "probabilities"):
        yield _measured(f"one column a model, {kind}", _wide(kind))


def long():
    yield _measured("long", _long(_wide("numbers")))


def folds():
    yield _measured("long, 10 folds", _long(_wide("numbers").assign(split=np.arange(ROWS) % 10), "split"))


CASES = {"wide": wide, "long": long, "folds": folds}
