"""The `sample_weight` argument of our estimators."""

from typing import Any

import numpy as np
from sklearn.utils import check_array

from careo.core.arrays import Floats


def checked_weights(sample_weight: Any, n_rows: int) -> Floats:
    """One weight from 0 up for each row. None stands for ones."""
    if sample_weight is None or np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, 1.0 if sample_weight is None else sample_weight)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, ensure_non_negative=True, input_name="sample_weight"
    )
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {n_rows} rows.")
    if not weights.any():
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return weights
