"""The cut between two classes that suits a metric, and what to expect of it on rows that did not choose it."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from careo.core.arrays import Floats, Ints
from careo.core.errors import InputError
from careo.core.metrics import BUILT_IN, BuiltInMetric, Metric, Sample
from careo.core.predictions import Predictions
from careo.core.target import Target
from careo.inference.constant import with_predictions
from careo.inference.fixed.intervals import is_fixed
from careo.inference.standings import standings
from careo.inference.units import independent_units
from careo.render import style
from careo.render.document import Chart, Document, Paragraph, Section
from careo.render.result import Result
from careo.render.translator import Translator
from careo.store.run import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CUTS = 200
_PARTS_OF_ONE_TEST_SET = 10
_SPLITS_AT_ONCE = 500


class Threshold(Result):
    """Where to cut a model's probabilities between two classes. Print it for a sentence, or plot it.

    Attributes
    ----------
    model : str
    value : float
        Answer the positive class from this probability up. For a model that has none, it is a decision value.
        `Comparison.fit` takes it as `threshold`.
    score, low, high : float
        The score to expect, with its 95% confidence interval. Each row was scored with a threshold that was chosen
        on other rows.
    """

    def __init__(self, run: Run, model: str, metric: Metric, *, or_another: bool = False) -> None:
        """With `or_another`, balanced accuracy stands in for a metric that cannot choose a threshold."""
        if run.target.n_classes != 2:
            raise InputError("a threshold lies between two classes. Choose two with classes= or --classes.")
        self._metric = metric = _suited_metric(run, metric, or_another)
        self._run = run = run.on_splits(np.flatnonzero(run.completed[:, run.index(model)]))
        predictions = run.predictions(model)
        self._is_probability = predictions.probability is not None
        by_class = predictions.get("probability" if self._is_probability else "score")
        if by_class is None or not len(run.plan):
            raise InputError(
                f'this run has no probabilities of "{model}" to cut. Choose another model, or add auc to the metrics.'
            )
        values = by_class[:, run.target.positive]
        self._cuts = cuts = _candidate_cuts(values)
        by_row = _counts_by_row(run, np.searchsorted(cuts, values, side="right"), len(cuts) + 1)
        total = np.asarray(by_row.sum(axis=0)).reshape(1, -1)
        self._curve = _scores_at_cuts(total, run.target, metric)[0]

        self.model = model
        self.value = float(cuts[_best_cuts(self._curve[None], metric)[0]])
        own_cuts = _cuts_chosen_elsewhere(run, by_row, cuts, metric)
        self.score, self.low, self.high = _score_of(run, values, own_cuts, metric)
        self._without = float(np.nanmean(run.scores(metric)[:, run.index(model)]))

    def _sentences(self, say: Translator) -> str:
        target, precision = self._run.target, (self.high - self.low) / 2
        score, low, high, without = (
            say.score(each, self._metric, precision) for each in (self.score, self.low, self.high, self._without)
        )
        if precision >= 0:
            score = say("verdict.with_interval", score=score, low=low, high=high)
        cut = say(
            "threshold.probability" if self._is_probability else "threshold.decision",
            model=self.model,
            positive=str(target.decode(np.asarray(target.positive))),
            value=say.number(self.value),
            metric=say.metric(self._metric),
        )
        return f"{cut} {say('threshold.expect', score=score, without=without)}"

    def _chart(self, say: Translator) -> Chart:
        metric = self._metric

        def draw(figure: "Figure") -> None:
            axes = figure.add_subplot()
            axes.plot(self._cuts, self._curve, color=style.BLUE, label=say("threshold.chart.curve"))
            axes.axvline(self.value, color=style.RED, linestyle="--", linewidth=1, label=say("threshold.chart.chosen"))
            axes.vlines(self.value, self.low, self.high, color=style.INK, linewidth=2)
            axes.plot(self.value, self.score, "o", color=style.INK, label=say("threshold.chart.expected"))
            axes.set_xlabel(say(f"threshold.chart.{'probability' if self._is_probability else 'decision'}"))
            direction = "charts.higher" if metric.higher_is_better else "charts.lower"
            axes.set_ylabel(style.label(say(direction, metric=say.metric(metric)), 30))
            style.score_axis(axes, metric, "y")
            style.legend(figure)

        return Chart("threshold", say("threshold.chart.title", model=self.model), say("threshold.chart.reading"), draw)

    def _document(self, say: Translator) -> Document:
        title = say("threshold.title")
        return Document(title, say.lang, [Section(title, [Paragraph(self._sentences(say), "lead"), self._chart(say)])])

    def _fields(self, say: Translator) -> dict[str, Any]:
        figures = {name: getattr(self, name) for name in ("model", "value", "score", "low", "high")}
        return figures | {"metric": self._metric.name, "message": self._sentences(say)}


def _suited_metric(run: Run, metric: Metric, or_another: bool) -> Metric:
    if isinstance(metric, BuiltInMetric) and metric.needs == "prediction":
        # One false alarm alone, and one miss alone. A metric that minds only one would send the cut to an extreme.
        flawed = _score_counts(np.array([[1, 1, 0, 1], [1, 0, 1, 1]], dtype=float), run.target, metric)
        if metric.traits.bounds[metric.higher_is_better] not in flawed:
            return metric
    if or_another:
        return BUILT_IN["balanced_accuracy"]
    raise InputError(
        f'"{metric.name}" cannot choose a threshold. That takes a built-in metric of labels which counts both misses '
        "and false alarms, such as error, balanced_accuracy, f1 or cost."
    )


def _candidate_cuts(values: Floats) -> Floats:
    """Midway between neighbouring values, and one cut on each side of them all."""
    levels = np.unique(values)
    if len(levels) > _MOST_CUTS:
        # By rank, where most rows lie, and evenly, where the few rows of a rare class do.
        shares = np.linspace(0, 1, _MOST_CUTS // 2)
        levels = np.unique([np.quantile(values, shares), levels[0] + shares * (levels[-1] - levels[0])])
    return np.concatenate([levels[:1], (levels[:-1] + levels[1:]) / 2, np.nextafter(levels[-1:], np.inf)])


def _counts_by_row(run: Run, bins: Ints, n_bins: int) -> Any:
    """Rows by (class, bin), sparse: the weight of each row's predictions. A bin counts the cuts that a value passes."""
    target, rows = run.target, run.plan.test_rows
    weights = np.ones(len(rows)) if target.weights is None else target.weights[rows]
    cells = (target.y[rows] == target.positive) * n_bins + bins
    return sparse.csr_array((weights, (rows, cells)), shape=(target.n_rows, 2 * n_bins))


def _scores_at_cuts(counts: Floats, target: Target, metric: Metric) -> Floats:
    """From sets of rows by (class, bin), to sets of rows by cuts."""
    up_to = counts.reshape(len(counts), 2, -1).cumsum(axis=2)
    below, above = up_to[:, :, :-1], up_to[:, :, -1:] - up_to[:, :, :-1]
    return _score_counts(np.stack([below[:, 0], above[:, 0], below[:, 1], above[:, 1]], axis=-1), target, metric)


def _score_counts(counts: Floats, target: Target, metric: Metric) -> Floats:
    """The last axis holds the true negatives, false positives, false negatives and true positives."""
    no, yes = 1 - target.positive, target.positive
    four_rows = replace(target, y=np.array([no, no, yes, yes]), weights=None)
    return metric.score(Sample(four_rows, np.arange(4), counts), Predictions(np.array([no, yes, no, yes])))


def _best_cuts(scores: Floats, metric: Metric) -> Ints:
    """For each set of rows. Of equally good cuts, the middle one."""
    losses = np.nan_to_num(metric.sign * scores, nan=np.inf)
    tied = np.isclose(losses, losses.min(axis=1, keepdims=True), rtol=1e-12, atol=1e-12).cumsum(axis=1)
    return (2 * tied > tied[:, -1:]).argmax(axis=1)


def _cuts_chosen_elsewhere(run: Run, by_row: Any, cuts: Floats, metric: Metric) -> Floats:
    """For each prediction, the cut that rows outside its test set choose; NaN if none of them has a prediction."""
    plan, target = run.plan, run.target
    part_of: Ints
    if is_fixed(run):
        units = np.unique(independent_units(target)[plan.test_rows], return_inverse=True)[1]
        part_of = units % _PARTS_OF_ONE_TEST_SET
        tests = [np.unique(plan.test_rows[part_of == part]) for part in range(part_of.max() + 1)]
    else:
        part_of, tests = plan.split_of_prediction, [split.test for split in plan.splits]
    total, chosen = by_row.sum(axis=0), []
    for first in range(0, len(tests), _SPLITS_AT_ONCE):
        parts = range(first, min(first + _SPLITS_AT_ONCE, len(tests)))
        if target.time is None or is_fixed(run):
            counts = np.array([total - by_row[tests[part]].sum(axis=0) for part in parts])
        else:
            counts = np.array([by_row[plan.splits[part].train].sum(axis=0) for part in parts])
        best = cuts[_best_cuts(_scores_at_cuts(counts, target, metric), metric)]
        chosen.append(np.where(counts.sum(axis=1) > 1e-9 * total.sum(), best, np.nan))
    return np.concatenate(chosen)[part_of]


def _score_of(run: Run, values: Floats, cuts: Floats, metric: Metric) -> tuple[float, float, float]:
    """The mean and its interval, as for any other model."""
    known = np.flatnonzero(~np.isnan(cuts[run.plan.offsets[:-1]]))
    if not len(known):
        raise InputError("a threshold must be tested on other rows than choose it, and this run has too few splits.")
    labels = np.where(values >= cuts, run.target.positive, 1 - run.target.positive).astype(run.target.value_type)
    (row,) = standings(with_predictions(run, {"cut": Predictions(labels)}).on_splits(known), metric)
    return row.mean, row.low, row.high
