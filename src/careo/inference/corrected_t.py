"""The corrected resampled t interval (Nadeau and Bengio, 2003)."""

import numpy as np
from scipy.special import stdtr, stdtrit

from careo.core.arrays import Floats
from careo.core.splits import SplitPlan


def corrected_t(scores: Floats, plan: SplitPlan) -> tuple[float, float, float]:
    """The ends of the 95% interval for the mean score, and the two-sided p-value against zero."""
    if len(scores) < 2:
        return np.nan, np.nan, np.nan
    # The second term does not shrink with more splits: only more rows can buy that precision.
    error = np.sqrt(scores.var(ddof=1) * (1 / len(scores) + plan.test_to_train_ratio))
    mean, freedom = scores.mean(), len(scores) - 1
    reach = stdtrit(freedom, 0.975) * error
    return mean - reach, mean + reach, 2 * stdtr(freedom, -abs(mean) / error) if error else float(mean == 0)
