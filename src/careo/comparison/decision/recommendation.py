"""Which model to use, as a result and in words."""

import math
from typing import Any

from careo.comparison.units import gap_text, score_text
from careo.core.metrics import Metric
from careo.inference.constant import metric_for_the_bar
from careo.inference.evidence import evidence
from careo.inference.recommending import Reason, constant_of, recommend
from careo.render.document import Document, Paragraph, Section
from careo.render.result import Result
from careo.render.translator import Translator
from careo.store.run import Run


class Recommendation(Result):
    """The model to use, and the most that this choice could cost. Print it for a sentence.

    Attributes
    ----------
    model : str or None
        Its name. None if no model is shown to beat a constant guess.
    reason : str
        - "best": it is shown to beat every rival that differs from it.
        - "simplest": it is the simplest of the models that the data cannot tell apart.
        - "leader": it scores best of those, and none is known to be simpler.
        - "within_margin": it is the simplest that is shown to be within the margin of every rival.
        - "only": it has no rival.
        - "unsure": it scores best, but the splits allow no interval.
        - "no_better_than_constant", "no_scores" or "already_fitted": there is no model.
    regret : float
        The most by which any rival could be better, in the metric's units, at 95% over all rivals. NaN where there
        is no model or no interval.
    """

    def __init__(self, run: Run, metric: Metric, margin: float | None = None) -> None:
        self._run, self._metric, self._margin = run, metric, margin
        self._choice = recommend(run, metric, margin)
        self.model: str | None = self._choice.model
        self.reason: Reason = self._choice.reason
        self.regret: float = self._choice.regret

    @property
    def _closest(self) -> str | None:
        """The model to look at: the recommended one, else the one that came closest."""
        return self.model or next(iter(self._choice.among), None)

    def _sentences(self, say: Translator) -> str:
        choice, metric = self._choice, self._metric
        if choice.reason == "no_scores":
            key = "verdict.nothing" if self._run.is_defined(metric).any() else "verdict.nothing_to_rank"
            return say(key, metric=say.metric(metric))
        if choice.reason == "already_fitted":
            return say("recommendation.already_fitted")
        if choice.model is None:
            return self._against_constant(say)
        found = evidence(self._run, metric)
        model = found.names.index(choice.model)
        twins = [name for rival, name in enumerate(found.names) if rival != model and found.identical(model, rival)]
        values = {
            "model": choice.model,
            "count": len(choice.among),
            "regret": self._regret_text(float(found.means[model]), say),
            "margin": gap_text(self._margin or 0.0, metric, self._margin or 0.0, say),
        }
        reason: str = choice.reason
        if reason == "best" and twins:
            reason = "best_with_twins" if len(twins) + 1 < len(found.names) else "all_twins"
            values["twins"] = say.listing(twins, 3)
        elif reason == "leader" and self._margin is not None:
            reason = "beyond_margin"
        elif reason == "leader" and model > 0:
            reason = "steadiest"
        return say(f"recommendation.{reason}", **values)

    def _regret_text(self, score: float, say: Translator) -> str:
        metric, regret = self._metric, self.regret
        values = {"gap": gap_text(regret, metric, regret, say), "metric": say.metric(metric)}
        # A gap in squared units means little until it is set against the score.
        if metric.traits.is_percent or metric.higher_is_better or not metric.traits.has_ratio or not score > 0:
            return say("recommendation.regret", **values)
        return say(
            "recommendation.relative_regret", **values, share=say.percent(regret / score, int(regret < score / 10))
        )

    def _against_constant(self, say: Translator) -> str:
        if not self._choice.among:
            return say("recommendation.only_constants")
        (closest,), metric = self._choice.among, metric_for_the_bar(self._run, self._metric)
        found = evidence(self._run, metric)
        own, constant = found.score(found.names.index(closest)), constant_of(self._run, metric).score
        values = {
            "model": closest,
            "metric": say.metric_in_full(metric),
            "score": score_text(own.estimate, self._run, metric, (own.high - own.low) / 2, say),
            "constant": score_text(constant, self._run, metric, (own.high - own.low) / 2, say),
        }
        is_ahead = metric.sign * (own.estimate - constant) < 0 and not math.isclose(own.estimate, constant)
        return say("recommendation.unproven" if is_ahead else "recommendation.no_better_than_constant", **values)

    def _document(self, say: Translator) -> Document:
        title = say("recommendation.title")
        return Document(title, say.lang, [Section(title, [Paragraph(self._sentences(say), "lead")])])

    def _fields(self, say: Translator) -> dict[str, Any]:
        return {
            "model": self.model,
            "reason": self.reason,
            "regret": self.regret,
            "metric": self._metric.name,
            "message": self._sentences(say),
        }
