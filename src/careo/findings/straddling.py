"""Whether rows that belong together fall on both sides of the splits."""

import numpy as np

from careo.core.arrays import Ints
from careo.store.run import Run

_MOST_SPLITS, _ENOUGH_ROWS = 200, 5000


def share_seen_in_training(run: Run, rows: Ints, keys: Ints) -> float:
    """Of the test rows among `rows`, the share whose key is also in training. A key of -1 matches none."""
    key_of = np.full(run.target.n_rows, -2)
    key_of[rows] = keys
    seen = tested = 0
    for split in run.plan.splits[:_MOST_SPLITS]:
        trained, test = key_of[split.train], key_of[split.test]
        seen += int(np.isin(test[test >= 0], trained).sum())
        tested += int(np.sum(test > -2))
        if tested >= min(len(rows), _ENOUGH_ROWS):
            break
    return seen / max(tested, 1)
