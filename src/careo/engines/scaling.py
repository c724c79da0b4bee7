"""What engines that fold a StandardScaler into their own arithmetic must know of it."""

import numpy as np

from careo.core.arrays import Array, Bools, Floats


def scaler_is_unsure(variance: Floats, mean: Floats, n_rows: int | Array) -> Bools:
    """Columns that vary, but so little beside their mean that the scaler may take them for constant."""
    return (variance > 0) & (variance <= (10 * n_rows * mean * np.finfo(np.float64).eps) ** 2)
