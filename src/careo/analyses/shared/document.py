"""Parts that the documents of the analyses share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from careo.analyses.shared.charts import Floor, Line, draw_u_curve
from careo.analyses.shared.estimate import Estimate
from careo.analyses.shared.u_curve import UCurve
from careo.core.arrays import Floats
from careo.core.metrics import Metric
from careo.render.document import Chart, Paragraph, Section
from careo.render.methods import methods_sections
from careo.render.translator import MISSING, Translator

if TYPE_CHECKING:
    from careo.analyses.shared.runner import FitLog

_MOST_FAMILIES = 3
REFERENCES = {
    "geman": "Geman, S., Bienenstock, E. and Doursat, R. (1992). Neural networks and the bias/variance dilemma. "
    "Neural Computation, 4(1), 1–58.",
    "error": "Domingos, P. (2000). A unified bias-variance decomposition for zero-one and squared loss. "
    "Proceedings of AAAI, 564–569.",
    "log_loss": "Heskes, T. (1998). Bias/variance decompositions for likelihood-based estimators. "
    "Neural Computation, 10(6), 1425–1433.",
    "covariance": "Efron, B. (2004). The estimation of prediction error: covariance penalties and cross-validation. "
    "Journal of the American Statistical Association, 99(467), 619–632.",
    "bootstrap": "Efron, B. and Tibshirani, R. (1997). Improvements on cross-validation: the .632+ bootstrap method. "
    "Journal of the American Statistical Association, 92(438), 548–560.",
}


@dataclass(frozen=True)
class Figures:
    """Formats a document's figures to the same decimals, so that its columns can be seen to add up."""

    say: Translator
    metric: Metric
    precision: float
    rounding: float = 0.0
    """A figure this small is a perfect fit's rounding error, and shows as 0."""

    def __call__(self, value: float | Floats) -> str:
        if abs(float(value)) < self.rounding:
            return self.say.fixed(0)
        # Those decimals would be absurd on a model that is far off.
        far_off = abs(float(value)) > 1e5 * self.precision
        return self.say.score(float(value), self.metric, None if far_off else self.precision)

    def with_se(self, estimate: Estimate) -> str:
        if math.isnan(estimate.value):
            return MISSING
        return self(estimate.value) + (f" ±{self(estimate.se)}" if math.isfinite(estimate.se) else "")


def figures_for(losses: Floats, metric: Metric, say: Translator, rounding: float = 0.0) -> Figures:
    """Four significant digits of the smallest loss that is not zero; of a rate, three."""
    digits = 3 if metric.traits.is_percent else 4
    known = losses[losses > max(1e-9 * float(np.nanmax(losses)), rounding)]
    return Figures(say, metric, float(known.min() if len(known) else 1) * 10.0 ** (2 - digits), rounding)


def share(part: float | Floats, whole: float | Floats, say: Translator) -> str:
    return say.percent(float(np.clip(part / whole, 0, 1)) if whole else 0.0)


def flexibility_paragraphs(curves: Sequence[UCurve], say: Translator) -> list[Paragraph]:
    return [Paragraph(_flexibility_reading(curve, say)) for curve in curves[:_MOST_FAMILIES]]


def flexibility_charts(
    curves: Sequence[UCurve], lines: Sequence[Line], floor: Floor | None, metric: Metric, say: Translator
) -> list[Chart]:
    """`lines` have a value for each model of the analysis; the first is the test error."""

    def chart(number: int, curve: UCurve) -> Chart:
        return Chart(
            "flexibility" + (f"-{number}" if number > 1 else ""),
            say("analysis.flexibility.title", parameter=curve.ladder.parameter),
            " ".join(
                [say(f"analysis.flexibility.{'shaded' if curve.overfits else 'unshaded'}"), say("analysis.bands")]
            ),
            lambda figure: draw_u_curve(figure, curve, [line.at(curve.models) for line in lines], floor, metric, say),
        )

    return [chart(number, curve) for number, curve in enumerate(curves[:_MOST_FAMILIES], 1)]


def _flexibility_reading(curve: UCurve, say: Translator) -> str:
    ladder = curve.ladder
    case = "overfits" if curve.overfits else "still_falling" if curve.still_falling else "level"
    start = say.decimal(ladder.labels[curve.overfits or 0])
    return say(f"analysis.flexibility.{case}", parameter=ladder.parameter, best=ladder.names[curve.best], start=start)


def notes_section(log: "FitLog", losses: Floats, train: Floats, say: Translator) -> Section:
    failures = log.incidents("failure")
    parts = [
        Paragraph(say("analysis.failed", model=each.model, count=each.fits, message=each.message), "warning")
        for each in failures
    ]
    failed = {each.model for each in failures}
    if lacking := [name for name, loss in zip(log.names, losses, strict=True) if np.isnan(loss) and name not in failed]:
        parts.append(Paragraph(say("analysis.no_probabilities", models=lacking), "warning"))
    if exact := [name for name, is_exact in zip(log.names, train < 1e-9 * losses, strict=True) if is_exact]:
        parts.append(Paragraph(say("analysis.no_training_error", models=say.listing(exact, most=5)), "aside"))
    if unweighted := [each.model for each in log.incidents("unweighted")]:
        parts.append(Paragraph(say("analysis.unweighted", models=say.listing(unweighted, most=5)), "aside"))
    warned: dict[str, list[str]] = {}
    for each in log.incidents("warning"):
        warned.setdefault(each.model, []).append(each.message)
    parts += [
        Paragraph(say("analysis.warned", model=model, message=first), "aside") for model, (first, *_) in warned.items()
    ]
    return Section(say("analysis.notes"), [*parts, *(Paragraph(say.note(note), "aside") for note in log.notes)])


def methods_of(log: "FitLog", sentences: Sequence[str], cited: Sequence[str], say: Translator) -> list[Section]:
    return methods_sections(say, sentences, [REFERENCES[key] for key in cited if key in REFERENCES], seed=log.seed)
