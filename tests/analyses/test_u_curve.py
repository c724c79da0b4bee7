import numpy as np
import pytest

from careo.analyses.shared.estimate import Estimate
from careo.analyses.shared.u_curve import u_curves
from careo.core.candidate import ModelInfo


@pytest.mark.parametrize(
    ("test", "se", "best", "overfits", "still_falling"),
    [
        ([3, 1, 1.01, 1.5, 1.9], 0.05, 1, 3, False),
        ([3, 1, 1.3, 1.01, 1.5], 0.05, 1, 4, False),
        ([3, 1, 1.1, 1.2, 1.3], 0.5, 1, None, False),
        ([3, 1, 1.1, 500, 90], 400, 1, 3, False),
        ([3, 2.5, 2, 1.5, 1], 0.05, 4, None, True),
        ([3, 2, 1.02, 1.01, 1], 0.05, 4, None, False),
    ],
    ids=["clear", "recovers", "within chance", "wild fits", "falling", "level"],
)
def test_the_turn_of_the_curve(test, se, best, overfits, still_falling):
    models = [ModelInfo(str(degree), ("Terms",), {"degree": degree}) for degree in range(5)]
    (curve,) = u_curves(models, Estimate(np.array(test), se * np.eye(5)), np.linspace(1, 0, 5))
    assert (curve.best, curve.overfits, curve.still_falling) == (best, overfits, still_falling)
