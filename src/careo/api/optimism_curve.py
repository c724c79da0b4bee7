"""Least squares' exact training and test errors, from the number of rows alone."""

from typing import Any

import pandas as pd

from careo.analysis.arguments import from_zero, whole_number
from careo.analysis.optimism_curve import ExactCurves
from careo.api.result import Result
from careo.report.document import Document
from careo.report.optimism_curve import curve_document, curve_reading
from careo.report.voice import Voice

_USUAL_GAP = 0.1
_MOST_IN_JSON = 1000


def optimism_curve(n: int, *, noise_sd: float = 1, gap: float | None = None) -> "OptimismCurve":
    """With p parameters, training error is σ²(n − p)/n, and test error at the same inputs σ²(n + p)/n.

    `gap` is the one that the printed reading speaks of; by default 0.1σ².
    """
    curves = ExactCurves(whole_number(n, "the number of rows", 1), from_zero(noise_sd, "noise_sd") ** 2)
    return OptimismCurve(curves, _USUAL_GAP * curves.noise if gap is None else from_zero(gap, "the gap"))


class OptimismCurve(Result):
    """Made by `optimism_curve`."""

    def __init__(self, curves: ExactCurves, gap: float) -> None:
        self._curves, self._gap = curves, gap

    def summary(self) -> pd.DataFrame:
        """`train`, `test` and `gap` by the number of `parameters`, from 0 to n, in at most 100,000 steps."""
        return self._at(self._curves.listed())

    def affordable(self, gap: float) -> int:
        """The most parameters, the intercept included, whose gap is at most this. It is in units of y², like σ²."""
        return self._curves.affordable(from_zero(gap, "the gap"))

    def _at(self, parameters: Any) -> pd.DataFrame:
        return pd.DataFrame(self._curves.errors(parameters), pd.Index(parameters, name="parameters"))

    def _document(self, say: Voice) -> Document:
        return curve_document(self._curves, self._gap, say)

    def _fields(self, say: Voice) -> dict[str, Any]:
        return {
            "rows": self._curves.n,
            "noise": self._curves.noise,
            "gap": self._gap,
            "affordable": self.affordable(self._gap),
            "reading": curve_reading(self._curves, self._gap, say),
            "curve": self._at(self._curves.listed(_MOST_IN_JSON)).reset_index().to_dict("records"),
        }
