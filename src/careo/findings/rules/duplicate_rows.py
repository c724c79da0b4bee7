"""Test rows that have a copy among the training rows."""

import numpy as np
import pandas as pd
from scipy import sparse

from careo.core.arrays import Array, Ints
from careo.core.dataset import take_rows
from careo.data.derived_keys import DUPLICATES, column_hashes, duplicate_groups
from careo.findings import pricing
from careo.findings.context import Rule, RuleContext, share_seen_in_training
from careo.findings.finding import Finding
from careo.findings.sample import FeatureSample
from careo.findings.wording import Wording

_FEWEST_COPIES, _SMALLEST_SHARE = 3, 0.01
_MOST_CELLS, _FEWEST_ROWS = 2_000_000, 2000
_COLUMNS_LEFT_OUT = 8


def check(context: RuleContext) -> Finding | None:
    table, data = context.table, context.experiment.data
    positions = [p for p, column in enumerate(table.columns) if column.role not in ("identifier", "constant")]
    if table.columns and not positions:
        return None
    rows = _rows_with_their_copies(table, positions)
    X = data.X if len(rows) == data.n_rows else take_rows(data.X, rows)
    hashes = np.column_stack([column_hashes(X, positions), pd.util.hash_array(data.target.y[rows])])
    keys, distinct = pd.factorize(hashes.sum(axis=1))
    if len(rows) - len(distinct) < _FEWEST_COPIES or _repeats_naturally(table, rows, hashes, keys):
        return None
    share = share_seen_in_training(context.run, rows, keys)
    if share < _SMALLEST_SHARE:
        return None
    price = pricing.resplit(context, [], groups=duplicate_groups(data.X, data.columns))
    values = {
        "copies": round((len(rows) - len(distinct)) * data.n_rows / len(rows)),
        "sampled": len(rows) < data.n_rows,
        "share": share,
        "option": {"group": DUPLICATES},
        "price": price,
    }
    return Finding("duplicate-rows", pricing.severity_of(price), values=values)


def _rows_with_their_copies(table: FeatureSample, positions: list[int]) -> Ints:
    """Sampled by value: a sample by position would hardly ever hold both a row and its copy."""
    n_rows, X = table.data.n_rows, table.data.X
    stride = n_rows // max(_FEWEST_ROWS, _MOST_CELLS // max(len(positions), 1))
    if stride < 2 or sparse.issparse(X) or not positions:
        return np.arange(n_rows)
    sample = column_hashes(take_rows(X, table.rows[:1000]), positions)
    varied = sorted(np.argsort([-len(np.unique(column)) for column in sample.T], kind="stable")[:2])
    keys = column_hashes(X, [positions[i] for i in varied]).sum(axis=1)
    return np.flatnonzero((keys >> np.uint64(32)) % np.uint64(stride) == 0)


def _repeats_naturally(table: FeatureSample, rows: Ints, hashes: Array, keys: Ints) -> bool:
    """Columns of few values give equal rows by chance. Chance then also gives rows that are equal but for one cell."""
    if sparse.issparse(table.data.X):
        # Rows with hardly any entries are the ones that chance repeats.
        copied = np.bincount(keys)[keys] > 1
        return bool(np.median(np.diff(table.data.X.indptr)[rows][copied]) < 5)
    whole, pairs = hashes.sum(axis=1), _pairs(keys)
    shuffled = np.random.default_rng(table.seed).permuted(hashes, axis=0).sum(axis=1)
    if _pairs(shuffled) > pairs / 2:
        return True
    variety = np.array([len(pd.unique(column)) for column in hashes.T])
    plain = np.flatnonzero((variety > 1) & (variety < keys.max() / 2))
    plain = plain[np.argsort(variety[plain], kind="stable")[:_COLUMNS_LEFT_OUT]]
    return sum(_pairs(whole - hashes[:, column]) - pairs for column in plain) > pairs / 2


def _pairs(keys: Array) -> int:
    counts = np.bincount(pd.factorize(keys)[0])
    return int((counts * (counts - 1)).sum() // 2)


def _sentences(words: Wording) -> list[str]:
    key = "sampled" if words.values.get("sampled") else "found"
    return [words(key, share=words.say.percent(words.values["share"]))]


RULE = Rule("duplicate-rows", "data", check, _sentences, spoils_analyses=True)
