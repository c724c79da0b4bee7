"""One misleading split, and the repeated answer."""

from typing import Any

import numpy as np
from sklearn.datasets import load_diabetes

from careo.comparison.compare import compare
from careo.comparison.result import Comparison
from careo.data.plans.choose import MonteCarlo

_MODELS = ["linear", "knn:k=5"]
_RANDOM_SPLITS = MonteCarlo(100, test_size=0.2)


def demo() -> tuple[dict[str, Any], Comparison]:
    """The facts of the random split that misleads most, and a comparison that has it as the user's own."""
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    repeated = compare(_MODELS, X, y, cv=_RANDOM_SPLITS)
    scores, (best, worst) = repeated.scores(), repeated.summary().index
    split = (scores[best] - scores[worst]).idxmax()
    predictions = repeated.predictions(best)
    tested = np.isin(X.index, predictions["row"][predictions["split"] == split])
    facts = {
        "rows": len(y),
        "splits": _RANDOM_SPLITS.splits,
        "flattered": worst,
        "wronged": best,
        "low": float(scores[worst][split]),
        "high": float(scores[best][split]),
    }
    return facts, compare(_MODELS, X[~tested], y[~tested], holdout=(X[tested], y[tested]))
