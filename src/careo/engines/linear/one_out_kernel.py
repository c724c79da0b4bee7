"""The inner loop of tuning ridge without each column. It stands apart so that untuned models never load Numba."""

import numpy as np

from careo.core.arrays import Floats
from careo.models.estimators.compiled import compiled


@compiled
def errors_without_each(added: Floats, explained: Floats, residuals: Floats, room: Floats) -> Floats:
    """The leave-one-out squared error without each direction. `added` is rows by directions."""
    errors = np.zeros(added.shape[1])
    for output in range(len(residuals)):
        for row in range(len(added)):
            residual, own_room = residuals[output, row], max(room[row], 1e-12)
            for j in range(added.shape[1]):
                error = (residual + added[row, j] * explained[output, j]) / (own_room + added[row, j] * added[row, j])
                errors[j] += error * error
    return errors
