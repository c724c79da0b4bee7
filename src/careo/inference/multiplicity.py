"""Correcting p-values for their number."""

import numpy as np

from careo.core.arrays import Floats


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment. NaN stands for a test that was not made, and does not count."""
    order = np.argsort(p_values)
    remaining = np.isfinite(p_values).sum() - np.arange(len(order))
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p_values[order] * remaining))
    return adjusted
