"""Least squares' exact training and test errors with new y at the same inputs. They need no data."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from careo.analyses.shared.charts import LOOKS, Line, draw_lines
from careo.analyses.shared.document import figures_for
from careo.core.arrays import Floats, Ints
from careo.core.errors import from_zero, whole_number
from careo.core.metrics import BUILT_IN
from careo.render import style
from careo.render.document import Chart, Document, Paragraph, Section, Table
from careo.render.methods import methods_sections
from careo.render.result import Result
from careo.render.translator import Translator

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_LISTED = 100_000

_USUAL_GAP = 0.1
_MOST_IN_JSON = 1000

_MSE = BUILT_IN["mse"]


@dataclass(frozen=True)
class ExactCurves:
    n: int
    noise: float
    """σ²."""

    def listed(self, most: int = _MOST_LISTED) -> Ints:
        """Numbers of parameters from 0 to n: all, or `most` evenly spaced steps."""
        return np.unique(np.linspace(0, self.n, min(self.n, most) + 1).round().astype(np.int64))

    def errors(self, parameters: Ints) -> dict[str, Floats]:
        share = parameters / self.n
        return {"train": self.noise * (1 - share), "test": self.noise * (1 + share), "gap": 2 * self.noise * share}

    def affordable(self, gap: float) -> int:
        if gap >= 2 * self.noise:
            return self.n
        # A gap that is met exactly must not be lost to rounding.
        return math.floor(gap * self.n / (2 * self.noise) * (1 + 1e-12))


def optimism_curve(n: int, *, noise_sd: float = 1, gap: float | None = None) -> "OptimismCurve":
    """Give the exact training and test error of least squares on n rows, with no data.

    With p parameters, training error is σ²(n − p)/n, and test error at the same inputs is σ²(n + p)/n.

    Parameters
    ----------
    n : int
        The number of rows.
    noise_sd : float, default=1
        The standard deviation σ of the noise.
    gap : float, optional
        The gap between the two errors that the printed reading speaks of; by default 0.1σ².

    Returns
    -------
    OptimismCurve
        The two errors for each p.

    Examples
    --------
    >>> import careo
    >>> careo.optimism_curve(500).affordable(0.1)
    25
    """
    curves = ExactCurves(whole_number(n, "the number of rows", 1), from_zero(noise_sd, "noise_sd") ** 2)
    return OptimismCurve(curves, _USUAL_GAP * curves.noise if gap is None else from_zero(gap, "the gap"))


class OptimismCurve(Result):
    """The training and test error of least squares, by its number of parameters.

    Made by `optimism_curve`.
    """

    def __init__(self, curves: ExactCurves, gap: float) -> None:
        self._curves, self._gap = curves, gap

    def summary(self) -> pd.DataFrame:
        """Give the two errors for each number of parameters.

        Returns
        -------
        pandas.DataFrame
            `train`, `test` and `gap` by the number of `parameters`, from 0 to n, in at most 100,000 steps.
        """
        return self._at(self._curves.listed())

    def affordable(self, gap: float) -> int:
        """Say how many parameters these rows can afford.

        Parameters
        ----------
        gap : float
            The largest gap between test and training error that you accept, in the target's units squared.

        Returns
        -------
        int
            The most parameters, the intercept included, that stay within it.
        """
        return self._curves.affordable(from_zero(gap, "the gap"))

    def _at(self, parameters: Any) -> pd.DataFrame:
        return pd.DataFrame(self._curves.errors(parameters), pd.Index(parameters, name="parameters"))

    def _document(self, say: Translator) -> Document:
        return curve_document(self._curves, self._gap, say)

    def _fields(self, say: Translator) -> dict[str, Any]:
        return {
            "rows": self._curves.n,
            "noise": self._curves.noise,
            "gap": self._gap,
            "affordable": self.affordable(self._gap),
            "reading": curve_reading(self._curves, self._gap, say),
            "curve": self._at(self._curves.listed(_MOST_IN_JSON)).reset_index().to_dict("records"),
        }


def curve_reading(curves: ExactCurves, gap: float, say: Translator) -> str:
    return say("optimism.curve.reading", rows=curves.n, count=curves.affordable(gap), gap=gap, noise=curves.noise)


def curve_document(curves: ExactCurves, gap: float, say: Translator) -> Document:
    reading, affordable = curve_reading(curves, gap, say), curves.affordable(gap)
    figures = figures_for(np.array([curves.noise]), _MSE, say)
    round_numbers = [step * 10**power for power in range(len(str(curves.n))) for step in (1, 2, 5)]
    shown = sorted({*[p for p in round_numbers if p < curves.n][-9:], affordable, curves.n})
    errors = curves.errors(np.array(shown))
    table = Table(
        [say(key) for key in ("optimism.curve.parameters", "analysis.train", "analysis.test", "optimism.gap")],
        [[say.fixed(p), *(figures(values[i]) for values in errors.values())] for i, p in enumerate(shown)],
        [shown.index(affordable)],
        legend=say("optimism.curve.affordable"),
    )

    def draw(figure: "Figure") -> None:
        axes, ends = figure.add_subplot(), np.array([0, curves.n])
        at_ends = curves.errors(ends)
        lines = [
            Line(say(f"analysis.{side}"), at_ends[side], LOOKS[side] | {"marker": ""}) for side in ("test", "train")
        ]
        draw_lines(axes, ends, lines, _MSE, say, 2 * curves.noise or 1)
        axes.axhline(curves.noise, color=style.GREY, linestyle=":", label=say("analysis.floor"))
        axes.axvline(affordable, color=style.ORANGE, label=say("optimism.curve.affordable"))
        axes.set_xlabel(say("optimism.curve.parameters"))
        axes.locator_params(axis="x", nbins=5, integer=True)
        style.legend(figure)

    title = say("optimism.curve.title")
    sections = [
        Section(say("analysis.reading"), [Paragraph(reading, "lead"), Paragraph(say("optimism.curve.scope"), "aside")]),
        Section(say("optimism.chart"), [table, Chart("optimism-curve", say("optimism.chart"), reading, draw)]),
    ]
    return Document(title, say.lang, sections, lambda: methods_sections(say, [say("optimism.curve.scope")]))
