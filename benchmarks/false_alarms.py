"""How often a table with nothing wrong in it raises a warning about the data.

python -m benchmarks.false_alarms [TABLES [FIRST_SEED]]
"""

import sys
from collections import Counter

import numpy as np
import pandas as pd

import careo

ABOUT_THE_DATA = ("leaking-column", "hidden-groups", "time-order", "duplicate-rows", "identifier-column")
MODELS = ["linear", "knn:k=1,5", "tree"]


def clean_table(seed):
    """Independent rows, and a target that the columns honestly explain: from nothing to 98% of it."""
    rng = np.random.default_rng(seed)
    n = round(np.exp(rng.uniform(np.log(50), np.log(6000))))
    only_few_values = rng.random() < 0.15
    shared = rng.normal(size=n) * rng.choice([0, 0.7, 2])
    columns, effects = {}, []
    for j in range(round(np.exp(rng.uniform(np.log(2), np.log(60))))):
        kinds = ["rating", "flag"] if only_few_values else ["real", "real", "skewed", "age", "count", "rating", "flag"]
        kind, latent = rng.choice(kinds), (shared + rng.normal(size=n)) / np.sqrt(1 + shared.var())
        values = _measured(kind, latent, rng)
        effects.append(values if rng.random() < 0.8 else np.sin(2 * latent))
        columns[f"{kind}{j}"] = np.where(rng.random(n) < 0.1, np.nan, values) if rng.random() < 0.1 else values
    for j in range(rng.integers(4)):
        levels = min(rng.choice([2, 3, 5, 8, 12, 25, 50]), n // 8)
        codes = rng.choice(levels, n, p=rng.dirichlet(np.full(levels, 3.0)))
        spelling = rng.choice(["region {}", "R{:02}", "north-{}"])
        columns[f"category{j}"] = [spelling.format(code) for code in codes]
        effects.append(rng.normal(size=levels)[codes])
        if not only_few_values and rng.random() < 0.3:
            columns[f"by_category{j}"] = rng.normal(size=levels)[codes] + rng.normal(size=n)
    if rng.random() < 0.1:
        columns["born"] = pd.Timestamp("1970-01-01") + pd.to_timedelta(rng.integers(12_000, size=n), "D")
    table = pd.DataFrame(columns).assign(y=_target(effects, rng))
    order = rng.choice(["none", "target", "column"], p=[0.7, 0.15, 0.15])
    if order != "none":
        table = table.sort_values("y" if order == "target" else rng.choice(list(columns)), kind="stable")
    return table.reset_index(drop=True)


def _measured(kind, latent, rng):
    return {
        "real": lambda: latent * 10 ** rng.uniform(-1, 3),
        "skewed": lambda: np.exp(latent).round(2),
        "age": lambda: (45 + 12 * latent).round(),
        "count": lambda: rng.poisson(np.exp(1 + latent / 2)),
        "rating": lambda: (3 + 1.2 * latent).round().clip(1, 5),
        "flag": lambda: (latent > rng.uniform(-1, 1)).astype(int),
    }[kind]()


def _target(effects, rng):
    effects = np.column_stack(effects)
    weights = rng.normal(size=effects.shape[1])
    if rng.random() < 0.5:
        weights[rng.integers(len(weights))] = 5 * np.linalg.norm(weights)
    signal = (effects - effects.mean(axis=0)) / np.maximum(effects.std(axis=0), 1e-9) @ weights
    explained = rng.choice([0, 0.3, 0.6, 0.8, 0.9, 0.95, 0.98])
    y = np.sqrt(explained) * signal / signal.std() + np.sqrt(1 - explained) * rng.normal(size=len(signal))
    cuts = [None, None, [0.5], [0.85], [0.3, 0.7], [0.2, 0.4, 0.6, 0.8]][rng.integers(6)]
    return y if cuts is None else np.array(list("abcde"))[np.searchsorted(np.quantile(y, cuts), y)]


def findings_about_the_data(seed):
    result = careo.compare(MODELS, clean_table(seed), "y", cv=10, n_jobs=1, progress=False)
    return [finding for finding in result.findings if finding.code in ABOUT_THE_DATA]


def main(tables=200, first_seed=0):
    alarms, notes, alarmed = Counter(), Counter(), 0
    for seed in range(first_seed, first_seed + tables):
        found = findings_about_the_data(seed)
        for finding in found:
            (notes if finding.severity == "info" else alarms)[finding.code] += 1
            print(f"table {seed}: {finding.severity} {finding.code} {finding.columns}", file=sys.stderr)
        alarmed += any(finding.severity != "info" for finding in found)
    print("| Code | Warning or critical | Info |\n|---|--:|--:|")
    for code in ABOUT_THE_DATA:
        print(f"| `{code}` | {alarms[code]} | {notes[code]} |")
    print(f"\n{alarmed} of {tables} clean tables ({alarmed / tables:.1%}) raised a warning about the data.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
