"""The evidence behind the recommendation, in plain words."""

import math
from dataclasses import dataclass

from careo.comparison.intervals import half_sample_sentences, window_sentences
from careo.comparison.report.board import Board
from careo.comparison.units import gap_text, score_text
from careo.core.metrics import Metric
from careo.inference.advice import advice_on
from careo.inference.confidence import ALPHA
from careo.inference.consistency import has_split_scores, other_winner, shared_lead
from careo.inference.difference import between
from careo.inference.evidence import evidence
from careo.inference.evidence_kinds import Evidence
from careo.inference.fixed.intervals import FixedTest, is_fixed
from careo.inference.selection import corrected_winner
from careo.inference.standings import Standing
from careo.render.document import Paragraph, Tone
from careo.render.translator import Translator
from careo.store.run import Run

_MOST_NAMED = 3
_RATIO_WORTH_SAYING = 1.5
_MOST_GROWTH = 4
"""A gap that would take more times the data to show is too small to be worth the advice."""
# A holdout score in the outer quarters of the repeated splits' scores is worth naming.
_UNUSUAL_PERCENTILE = 25


def caveat_paragraphs(board: Board) -> list[Paragraph]:
    """What must stand beside the recommendation."""
    found = evidence(board.run, board.metric)
    if not found.names:
        return []
    words = _Verdict(found, list(board.rows), board.say, board.recommendation.model)
    paragraphs: list[tuple[Tone, list[str]]] = [
        (
            "warning",
            [board.say(f"verdict.reason.{found.reason}")] if found.reason and board.run.has_predictions else [],
        ),
        ("plain", window_sentences(found, board.say)),
        ("plain", words.left_out()),
        ("plain", words.holdout()),
    ]
    return [Paragraph(" ".join(sentences), tone) for tone, sentences in paragraphs if sentences]


def verdict_paragraphs(board: Board) -> list[Paragraph]:
    """Who leads and by how much, what is left open, and what the figures are about."""
    found = evidence(board.run, board.metric)
    if not found.names:
        return []
    words = _Verdict(found, list(board.rows), board.say, board.recommendation.model)
    paragraphs: list[tuple[Tone, list[str]]] = [
        ("plain", [*words.lead(), *words.beaten()]),
        ("plain", words.undecided()),
        ("aside", [*words.one_split(), *words.winners_curse()]),
    ]
    scope = scope_of(board.run, board.metric, board.say) or [Paragraph(" ".join(words.scope()), "aside")]
    return [Paragraph(" ".join(sentences), tone) for tone, sentences in paragraphs if sentences] + scope


@dataclass(frozen=True)
class _Verdict:
    """Each method gives the sentences on one matter, or none. Models are positions in the evidence; 0 leads."""

    found: Evidence
    standings: list[Standing]
    say: Translator
    recommended: str | None

    def lead(self) -> list[str]:
        found, say, leader = self.found, self.say, self.standings[0]
        values = {"model": leader.name, "metric": say.metric(found.metric), "score": self._score(leader.mean)}
        if not math.isnan(leader.low):
            ends = {"low": self._score(leader.low), "high": self._score(leader.high)}
            values["score"] = say("verdict.with_interval", score=values["score"], **ends)
        twins, close = self._best(identical=True), self._best(identical=False)
        if len(found.names) == 1:
            lead = say("verdict.alone", **values)
        elif found.reason:
            lead = say("verdict.unsure", **values)
        elif close:
            lead = say("verdict.leads", **values, models=self._names(close, most=2))
        else:
            lead = say("verdict.best" if not found.best.all() else "verdict.alone", **values)
        return [lead, *([say("verdict.identical", models=self._names(twins), count=len(twins))] if twins else [])]

    def beaten(self) -> list[str]:
        """The nearest model that the leader beats, and the nearest of another kind, get their gaps in figures."""
        found, run = self.found, self.found.run
        beaten = [model for model, best in enumerate(found.best) if not best]
        shown = [model for model in beaten if found.adjusted[0, model] < ALPHA]
        kinds = [run.models[run.index(name)].steps for name in found.names]
        quoted = dict.fromkeys([*shown[:1], *[model for model in shown if kinds[model] != kinds[0]][:1]])
        sentences = [self._beats(model) for model in quoted]
        if rest := [model for model in beaten if model not in quoted]:
            key = "verdict.also_beaten" if sentences else "verdict.beaten"
            sentences.append(self.say(key, models=self._names(rest), count=len(rest)))
        return sentences

    def left_out(self) -> list[str]:
        run, kinds = self.found.run, dict[str, list[str]]()
        for row in self.standings[len(self.found.names) :]:
            kind = "unranked" if row.complete else "dropped"
            if math.isfinite(row.mean) and run.models[run.index(row.name)].already_fitted:
                kind = "already_fitted"
            kinds.setdefault(kind, []).append(row.name)
        return [
            self.say(f"verdict.{kind}", models=self.say.listing(names, _MOST_NAMED), count=len(names))
            for kind, names in kinds.items()
        ]

    def undecided(self) -> list[str]:
        """About the one rival that could gain most on the recommended model."""
        found, say = self.found, self.say
        if self.recommended is None:
            return []
        chosen = found.names.index(self.recommended)
        rivals = [model for model, best in enumerate(found.best) if best and not found.identical(model, chosen)]
        gaps = {model: between(found, model, chosen) for model in rivals}
        ends = {
            model: sorted(found.metric.sign * end for end in (gap.low, gap.high))
            for model, gap in gaps.items()
            if not math.isnan(gap.low)
        }
        if not ends:
            return []
        rival = min(ends, key=lambda model: ends[model][0])
        (low, high), pair, advice = ends[rival], gaps[rival], advice_on(found, rival, chosen)
        precision, names = (high - low) / 2, {"model": pair.a, "chosen": pair.b}
        if low > 0 or high < 0:
            pairs, gap = math.comb(len(found.names), 2), self._gap(abs(pair.estimate), precision)
            behind, ahead = (pair.a, pair.b) if low > 0 else (pair.b, pair.a)
            sentences = [say("verdict.only_alone", model=behind, ahead=ahead, gap=gap, pairs=pairs)]
        else:
            better, worse = self._gap(-low, precision), self._gap(high, precision)
            sentences = [say("verdict.not_equal", **names, better=better, worse=worse)]
        if found.method != "fixed_test":
            sentences.append(say(f"verdict.more_splits.{advice.more_splits}"))
        return [*sentences, *self._rows_needed(advice.growth), *half_sample_sentences(advice, say)]

    def holdout(self) -> list[str]:
        say, sign = self.say, self.found.metric.sign
        rows = [row for row in self.standings[: len(self.found.names)] if math.isfinite(row.holdout)]
        if not rows or len(self.found.scores) < 2:
            return []
        by_luck = sorted(rows, key=lambda row: (row.holdout_percentile, sign * (row.holdout - row.mean)))
        flattered = by_luck[0] if by_luck[0].holdout_percentile <= _UNUSUAL_PERCENTILE else None
        wronged = by_luck[-1] if by_luck[-1].holdout_percentile >= 100 - _UNUSUAL_PERCENTILE else None
        clauses = [
            say(f"verdict.holdout.{key}", model=row.name, given=self._score(row.holdout), usual=self._score(row.mean))
            for key, row in (("flattered", flattered), ("wronged", wronged))
            if row
        ]
        sentences = [say("verdict.holdout.unusual", what=clauses) if clauses else say("verdict.holdout.typical")]
        if len(rows) > 1:
            given = sorted(rows, key=lambda row: sign * row.holdout)
            outcome = (
                "held"
                if given == rows
                else "winner_held"
                if given[0] is rows[0]
                else "close"
                if given[0].best
                else "fell"
            )
            sentences.append(say(f"verdict.holdout.{outcome}", model=given[0].name, leader=rows[0].name))
        return sentences

    def one_split(self) -> list[str]:
        found = self.found.on_common_splits
        if found.names[0] != self.found.names[0] or not has_split_scores(found) or not (share := other_winner(found)):
            return []
        gaps = found.metric.sign * (found.scores - found.scores[:, :1])
        rival = int((gaps < 0).sum(axis=0).argmax())
        ahead, behind = float(-gaps[:, rival].min()), float(gaps[:, rival].max())
        ends = {"better": self._gap(ahead, ahead + behind), "worse": self._gap(behind, ahead + behind)}
        names = {"leader": found.names[0], "model": found.names[rival]}
        sentences = [self.say("verdict.one_split", share=self.say.percent(share, int(share < 0.01)), **names, **ends)]
        if tied := shared_lead(found):
            sentences.append(self.say("verdict.tied", share=self.say.percent(tied, int(tied < 0.01)), **names))
        return sentences

    def winners_curse(self) -> list[str]:
        found, leader = self.found, self.standings[0]
        if self.recommended is None or not self._best(identical=False):
            return []
        corrected = corrected_winner(found)
        if not abs(corrected - leader.mean) > (leader.high - leader.low) / 40:
            return []
        scores = {"score": self._score(corrected), "mean": self._score(leader.mean)}
        if scores["score"] == scores["mean"]:
            return []
        metric = self.say.metric(found.metric)
        return [self.say("verdict.curse", model=leader.name, count=len(found.names), metric=metric, **scores)]

    def scope(self) -> list[str]:
        found, say, run = self.found, self.say, self.found.run
        sizes = run.plan.train_sizes
        size = round(sizes.mean())
        trained = say("common.range", low=sizes.min(), high=sizes.max()) if sizes.min() < 0.9 * size else size
        kind = "rows" if found.reason else found.method
        groups = 0 if run.target.groups is None else run.target.groups.max() + 1
        data = say(f"verdict.data.{kind}", rows=run.target.n_rows, groups=groups)
        values = {"metric": say.metric(found.metric), "trained": trained, "data": data, "splits": len(run.plan)}
        pooled = [say("verdict.pooled")] if run.pools(found.metric) is not None else []
        return [say("verdict.scope", count=len(found.names), **values), *pooled]

    def _best(self, *, identical: bool) -> list[int]:
        found = self.found
        return [m for m in range(1, len(found.names)) if found.best[m] and found.identical(m, 0) == identical]

    def _names(self, models: list[int], most: int = _MOST_NAMED) -> str:
        return self.say.listing([self.found.names[model] for model in models], most)

    def _score(self, value: float) -> str:
        leader = self.standings[0]
        return score_text(value, self.found.run, self.found.metric, (leader.high - leader.low) / 2, self.say)

    def _gap(self, value: float, precision: float, *, unit: bool = True) -> str:
        return gap_text(value, self.found.metric, precision, self.say, unit=unit)

    def _beats(self, model: int) -> str:
        pair, metric, say = between(self.found, model, 0), self.found.metric, self.say
        low, high = sorted(metric.sign * end for end in (pair.low, pair.high))
        precision = (high - low) / 2
        ends = {"low": self._gap(low, precision, unit=False), "high": self._gap(high, precision, unit=False)}
        text = say("verdict.beats", leader=pair.b, model=pair.a, gap=self._gap(abs(pair.estimate), precision), **ends)
        if pair.ratio and pair.ratio_low and pair.ratio >= _RATIO_WORTH_SAYING and not metric.higher_is_better:
            ratios = {"ratio": pair.ratio, "low": pair.ratio_low, "high": pair.ratio_high}
            key = "verdict.open_ratio" if pair.ratio_high in (None, math.inf) else "verdict.ratio"
            text += say(
                key, model=pair.a, metric=say.metric(metric), **{k: say.number(v, 2) for k, v in ratios.items()}
            )
        return f"{text}."

    def _rows_needed(self, growth: float) -> list[str]:
        run, method = self.found.run, self.found.method
        if growth > _MOST_GROWTH:
            return []
        unit, count = "rows", run.target.n_rows
        if method == "fixed_test":
            unit, count = "test_rows", int(run.plan.test_sizes[0])
        elif method == "groups" and run.target.groups is not None:
            unit, count = "groups", int(run.target.groups.max()) + 1
        return [self.say(f"verdict.needed.{unit}", needed=int(float(f"{growth * count:.2g}")))]


def scope_of(run: Run, metric: Metric, say: Translator) -> list[Paragraph]:
    """Empty for predictions on many splits."""
    if not run.has_predictions:
        sizes = {"n_train": round(run.plan.train_sizes.mean()), "n_test": round(run.plan.test_sizes.mean())}
        return [Paragraph(say("outside.scope.scores", count=len(run.plan), **sizes), "aside")]
    if not is_fixed(run):
        return []
    fixed, rows = FixedTest(run, metric), len(run.plan.splits[0].test)
    seeds = sorted({fixed.seeds(name) for name in fixed.scored})
    if seeds[-1] == 1:
        sentences = [say("outside.scope.fitted", rows=rows)]
    else:
        counted = str(seeds[0]) if len(seeds) == 1 else say("common.range", low=seeds[0], high=seeds[-1])
        sentences = [say("outside.scope.seeds", rows=rows, seeds=counted)]
        if once := [name for name in fixed.scored if fixed.seeds(name) == 1]:
            sentences.append(say("outside.scope.one_seed", models=once, count=len(once)))
    if fixed.n_units < 2:
        method = "none"
    elif fixed.n_units < rows:
        method = "groups" if run.target.groups is not None else "time"
    else:
        method = "exact" if all(map(fixed.is_exact, fixed.scored)) else "bootstrap"
    return [Paragraph(" ".join([*sentences, say(f"outside.method.{method}", units=fixed.n_units)]), "aside")]
