"""The result of comparing models."""

import warnings
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from careo.comparison.decision.calibration import calibration_frame
from careo.comparison.decision.commands import repaired_command
from careo.comparison.decision.recommendation import Recommendation
from careo.comparison.decision.repaired import Again, run_repaired, stored_repair
from careo.comparison.decision.tables import confusion_counts, costs_frame, hardest_rows, paper_frame
from careo.comparison.decision.threshold import Threshold
from careo.comparison.explained import model_to_explain
from careo.comparison.importance.result import Importance
from careo.comparison.published import PublishedMethods
from careo.comparison.report.board import Board
from careo.comparison.report.document import comparison_document, verdict_text
from careo.comparison.segments.result import BySegment
from careo.comparison.segments.values import OtherColumns
from careo.comparison.timings import timings
from careo.core.dataset import Dataset
from careo.core.errors import InputError
from careo.core.metrics import Metric
from careo.core.metrics.metric import nothing_to_rank
from careo.core.model_kinds import ladders
from careo.core.names import as_list
from careo.core.reprs import short_repr
from careo.core.target import Task
from careo.findings.document import finding_fields
from careo.findings.finding import Finding
from careo.findings.repair import Repair, mendable
from careo.findings.rules import guaranteed_training_score
from careo.findings.search import apply_rules, findings_of
from careo.inference.consistency import consistency
from careo.inference.difference import Difference, check_margin, difference, textbook
from careo.inference.evidence import evidence, keep_evidence
from careo.inference.published.corrected_t import Posterior, posterior
from careo.inference.recommending import keep_recommendation
from careo.inference.selection import corrected_winner, one_standard_error
from careo.inference.standings import Standing, against_leader, pairs, standings
from careo.render.document import Document, Table
from careo.render.progress import Progress
from careo.render.result import Result
from careo.render.translator import Translator
from careo.store.disk import DiskStore
from careo.store.folder import Folder, read_run
from careo.store.pieces import Side
from careo.store.run import Incident, Run

if TYPE_CHECKING:
    from careo.comparison.decision.fitted import FittedModel
    from careo.execution.experiment import Experiment


class Interval(NamedTuple):
    """One model's score with its 95% confidence interval.

    Attributes
    ----------
    estimate : float
        The mean score over the splits.
    low, high : float
        The ends of the interval; NaN where none is valid.
    """

    estimate: float
    low: float
    high: float

    def __repr__(self) -> str:
        return short_repr(self)


@dataclass(frozen=True)
class Winner:
    """The model with the best mean score.

    Attributes
    ----------
    model : str
        Its name.
    mean : float
        Its mean score. This is optimistic, since luck helped it to lead.
    corrected : float
        The score to expect of it, allowing for its having been chosen. NaN where there are no intervals.
    """

    model: str
    mean: float
    corrected: float

    def __repr__(self) -> str:
        return short_repr(self)


class Comparison(Result):
    """Models scored on the same splits.

    Made by `compare`, `load` and the `from_` functions. Print it for the model to use, the ranking and any warnings.

    Wherever a method takes `metric`, the default is the one that decides the verdict. A metric that was not asked
    for is computed from the kept predictions, where they allow it.

    Examples
    --------
    >>> import careo
    >>> from sklearn.datasets import load_diabetes
    >>> result = careo.compare("baseline,linear", *load_diabetes(return_X_y=True), cv=10)
    >>> list(result.summary().index)
    ['linear', 'baseline']
    >>> result.scores("mae").shape
    (10, 2)
    >>> estimate, low, high = result.interval("linear", "r2")
    >>> 0 < low < estimate < high < 1
    True
    """

    def __init__(
        self, run: Run, experiment: "Experiment | None" = None, *, findings: bool = True, again: Again | None = None
    ) -> None:
        self._run, self._experiment, self._wants_findings, self._again = run, experiment, findings, again
        # What was mended, if this is another comparison's `repaired`.
        self._repair: Repair | None = None
        self._other_columns = OtherColumns()
        self._command = run.origin.command
        self._ranked: dict[Metric, list[Standing]] = {}
        # The metric and the margin that one report or figure was asked to show.
        self._shown: str | None = None
        self._margin: float | None = None

    def scores(self, metric: str | Metric | None = None, *, on: Side = "test") -> pd.DataFrame:
        """Give every model's score on every split.

        Parameters
        ----------
        metric : str or Metric, optional
            By default the deciding one.
        on : {"test", "train"}, default="test"
            The side of each split that is scored.

        Returns
        -------
        pandas.DataFrame
            A row for each split and a column for each model. A failed fit has NaN.
        """
        if on not in ("test", "train"):
            raise InputError(f'on is "test" or "train"; got {on!r}.')
        chosen = self._metric(metric)
        frame = pd.DataFrame(
            self._run.scores(chosen, on).copy(),
            pd.Index(self._run.split_numbers, name="split"),
            pd.Index(self._run.names, name="model"),
        )
        frame.attrs = {"metric": chosen.name, "higher_is_better": chosen.higher_is_better}
        return frame

    def summary(self, metric: str | Metric | None = None) -> pd.DataFrame:
        """Rank the models, with a 95% confidence interval for each.

        Parameters
        ----------
        metric : str or Metric, optional
            By default the deciding one.

        Returns
        -------
        pandas.DataFrame
            A row for each model, best first, with these columns:

            - `mean`, `low`, `high`: the mean test score and its interval.
            - `sd`: the standard deviation of the score over the splits.
            - `train`: the mean score on the training rows.
            - `best`: whether the model is in the best set.
            - `engine`: what computed its predictions.
            - `holdout`, `holdout_train`, `holdout_percentile`, if you gave a holdout: the test and training scores
              on it, and where it falls among the splits, from 0 to 100 (high is worse).
            - `splits`, `complete`, if some model lacks splits: how many this one has, and whether that is all.
        """
        return _by_model(self._summary_rows(metric))

    def interval(self, model: str, metric: str | Metric | None = None, *, method: str = "auto") -> Interval:
        """Give one model's mean score with its 95% confidence interval.

        Parameters
        ----------
        model : str
            The model's name.
        metric : str or Metric, optional
            By default the deciding one.
        method : str, default="auto"
            "auto" gives the interval of `summary`. The published methods are "corrected_t", "5x2cv_t",
            "conservative_z" and "nested_cv"; the last three may make new fits.

        Returns
        -------
        Interval
            A named tuple of `estimate`, `low` and `high`.
        """
        if method != "auto":
            return Interval(
                *PublishedMethods(self._run, self._experiment, self._metric(metric), [model]).interval(method)[:3]
            )
        self._run.index(model)
        return next(Interval(row.mean, row.low, row.high) for row in self._standings(metric) if row.name == model)

    def difference(
        self,
        a: str,
        b: str,
        metric: str | Metric | None = None,
        *,
        margin: float | None = None,
        method: str = "auto",
    ) -> Difference:
        """Say how much better or worse one model is than another.

        This judges one pair that you chose beforehand. To look through all pairs, use `pairs`, which allows for
        their number.

        Parameters
        ----------
        a, b : str
            The names of the two models.
        metric : str or Metric, optional
            By default the deciding one.
        margin : float, optional
            The largest difference that does not matter, in the metric's units. An interval within it makes the
            outcome "equivalent".
        method : str, default="auto"
            "auto" suits the splits. "half_samples" is often sharper, at the cost of 1,100 new fits of each model.
            The published methods are "corrected_t", "5x2cv_t", "5x2cv_f", "conservative_z", "nested_cv", "mcnemar"
            and "mcnemar_chi2". Some make new fits too, which a loaded run cannot.

        Returns
        -------
        Difference
            The score of `a` minus that of `b`, its interval, and the outcome for `a`.

        Examples
        --------
        >>> import careo
        >>> from sklearn.datasets import load_diabetes
        >>> result = careo.compare("baseline,linear", *load_diabetes(return_X_y=True), cv=10)
        >>> gap = result.difference("linear", "baseline")
        >>> gap.outcome, gap.high < 0
        ('better', True)
        """
        if method == "auto":
            return difference(self._run, a, b, self._metric(metric), margin=margin)
        check_margin(margin)
        return PublishedMethods(self._run, self._experiment, self._metric(metric), [a, b]).difference(method, margin)

    def pairs(self, metric: str | Metric | None = None, *, margin: float | None = None) -> pd.DataFrame:
        """Compare every pair of models, allowing for the number of pairs.

        Parameters
        ----------
        metric : str or Metric, optional
            By default the deciding one.
        margin : float, optional
            The largest difference that does not matter, in the metric's units.

        Returns
        -------
        pandas.DataFrame
            A row for each pair, the better model as `a`, with the figures of a `Difference`. P-values and outcomes
            are corrected for the number of pairs. Each interval is for its own pair alone.
        """
        columns = ["a", "b", "estimate", "low", "high", "p_value", "ratio", "ratio_low", "ratio_high", "outcome"]
        return pd.DataFrame(map(vars, pairs(self._run, self._metric(metric), margin)), columns=columns)

    def posterior(self, a: str, b: str, metric: str | Metric | None = None, *, margin: float = 0.0) -> Posterior:
        """Give the probabilities that one model is worse than, as good as, or better than another.

        This is the Bayesian form of the corrected t-test.

        Parameters
        ----------
        a, b : str
            The names of the two models.
        metric : str or Metric, optional
            By default the deciding one.
        margin : float, default=0.0
            The largest difference that counts as equivalent, in the metric's units.

        Returns
        -------
        Posterior
            The three probabilities, for `a`.
        """
        check_margin(margin)
        found = textbook(self._run, self._metric(metric), [a, b])
        first, second = (found.scores[:, found.names.index(name)] for name in (a, b))
        return posterior(found.metric.sign * (second - first), found.run.plan, margin)

    def best_set(self, metric: str | Metric | None = None) -> list[str]:
        """Name the models that are not shown to be beaten.

        Parameters
        ----------
        metric : str or Metric, optional
            By default the deciding one.

        Returns
        -------
        list of str
            Best first. A model is left out if a rival beats it at the 5% level, corrected over all pairs.
        """
        return [row.name for row in self._standings(metric) if row.best]

    def winner(self, metric: str | Metric | None = None) -> Winner:
        """Name the leading model, and the score to expect of it.

        Parameters
        ----------
        metric : str or Metric, optional
            By default the deciding one.

        Returns
        -------
        Winner
            The model, its mean score, and that score corrected for the model having been chosen by it.
        """
        leader = self._standings(metric)[0]
        return Winner(leader.name, leader.mean, corrected_winner(evidence(self._run, self._metric(metric))))

    def recommendation(self, metric: str | Metric | None = None, *, margin: float | None = None) -> Recommendation:
        """Say which model to use, and the most that this choice could cost.

        Of the models that the data cannot tell from the leader, it is the simplest. Simplicity is known for
        built-in models and along a family; otherwise the leader is taken. A model must be shown to beat a constant.

        Parameters
        ----------
        metric : str or Metric, optional
            By default the deciding one.
        margin : float, optional
            The largest difference that does not matter, in the metric's units. With it, the choice is the simplest
            model that no rival could beat by more.

        Returns
        -------
        Recommendation
            Its `model`, `reason` and `regret`.

        Examples
        --------
        >>> import careo
        >>> from sklearn.datasets import load_diabetes
        >>> result = careo.compare("ridge,linear,tree", *load_diabetes(return_X_y=True), cv=10)
        >>> choice = result.recommendation()
        >>> choice.model, choice.reason
        ('linear', 'simplest')
        """
        check_margin(margin)
        return Recommendation(self._run, self._metric(metric), margin)

    def fit(self, model: str | None = None, *, threshold: float | None = None) -> "FittedModel":
        """Fit a model on all rows, the holdout's too, ready to predict new ones.

        It is fitted as on a split: with the weights and fit parameters, and tuned by group or time. With `costs`,
        a model that has probabilities takes the cheapest decision.

        Parameters
        ----------
        model : str, optional
            The model's name; by default the recommended one.
        threshold : float, optional
            Answer the positive class from this probability up, such as ``result.threshold().value``.

        Returns
        -------
        FittedModel
            An estimator that can be pickled. It takes new rows in the form of `X`, and answers in the original labels.

        Examples
        --------
        >>> import careo
        >>> from sklearn.datasets import load_iris
        >>> table = load_iris(as_frame=True).frame
        >>> table["target"] = table["target"].map({0: "setosa", 1: "versicolor", 2: "virginica"})
        >>> result = careo.compare("logistic,tree", table, "target", cv=10, findings=False)
        >>> result.fit().predict(table.head(1)).tolist()
        ['setosa']
        """
        from careo.comparison.decision.fitted import fit_named

        if model is None and mendable(self.findings):
            warnings.warn(
                "this fits the comparison as asked, which has a critical flaw. See result.repaired.fit().", stacklevel=2
            )
        return fit_named(self._model(model, or_closest=False), self._experiment, threshold)

    def threshold(self, model: str | None = None, metric: str | Metric | None = None) -> Threshold:
        """Find where to cut a model's probabilities between two classes.

        Parameters
        ----------
        model : str, optional
            The model's name; by default the recommended one, or the leader if there is none.
        metric : str, optional
            A built-in metric of labels, such as "f1" or "cost". By default the deciding one if it is such a metric,
            else balanced accuracy.

        Returns
        -------
        Threshold
            Its `value`, and the `score`, `low` and `high` to expect with it on rows that did not choose it.

        Examples
        --------
        >>> import careo
        >>> from sklearn.datasets import make_classification
        >>> X, y = make_classification(1000, weights=[0.85], flip_y=0.1, random_state=0)
        >>> cut = careo.compare("logistic", X, y, cv=10, metrics="auc").threshold()
        >>> cut.value < 0.5, cut.low < cut.score < cut.high
        (True, True)
        """
        return Threshold(self._run, self._model(model), self._run.metric(metric), or_another=metric is None)

    def calibration(self) -> pd.DataFrame:
        """Take each model's Brier score apart, to see whether its probabilities can be trusted.

        Returns
        -------
        pandas.DataFrame
            A row for each model, lowest score first; NaN for one without probabilities. `brier` is
            `miscalibration` - `discrimination` + `uncertainty`:

            - `miscalibration`: what the best order-keeping correction of the probabilities would gain.
            - `discrimination`: how much better the corrected probabilities are than the class shares.
            - `uncertainty`: the score of the class shares.
        """
        return calibration_frame(self._run, self._run.names)

    def table(self, metrics: str | Sequence[str | Metric] | None = None, *, lang: str = "en") -> pd.DataFrame:
        """Give the scores as text, to paste into a paper.

        For a bare LaTeX or Markdown table, use ``report("table.tex", table="scores")``.

        Parameters
        ----------
        metrics : str or list, optional
            By default those that the comparison was asked for. The first one sets the order.
        lang : {"en", "es"}, default="en"

        Returns
        -------
        pandas.DataFrame
            Models by metrics. Each cell has the mean score and its 95% confidence interval.

        Examples
        --------
        >>> import careo
        >>> from sklearn.datasets import load_diabetes
        >>> result = careo.compare("baseline,linear", *load_diabetes(return_X_y=True), cv=10)
        >>> result.table(["rmse", "r2"]).shape
        (2, 2)
        """
        asked = as_list(metrics) or self._run.metrics
        named = {each if isinstance(each, str) else self._metric(each).name: self._metric(each) for each in asked}
        board = self._board(Translator(lang), None, None, None)
        frame = paper_frame(self._run, named, board.say)
        return frame.rename_axis(columns=board.titled("").strip(" ()") or None)

    def confusion(self, model: str | None = None) -> pd.DataFrame:
        """Count the rows of each true class by the class that a model predicted.

        Parameters
        ----------
        model : str, optional
            The model's name; by default the recommended one, or the leader if there is none.

        Returns
        -------
        pandas.DataFrame
            True by predicted class. Each tested row counts once, whatever its weight. One that was tested several
            times is shared among its predictions, so counts need not be whole.
        """
        return confusion_counts(self._run, self._model(model))

    def hardest_rows(self, model: str | None = None) -> pd.DataFrame:
        """List the tested rows, those that a model gets most wrong first.

        Parameters
        ----------
        model : str, optional
            The model's name; by default the recommended one, or the leader if there is none.

        Returns
        -------
        pandas.DataFrame
            Indexed as `X` was, and led by its identifier columns. A loaded run keeps neither, and has the `row` of
            `predictions`.

            - `true`, `prediction`: the target, and the commonest or the mean prediction.
            - `error`: the share of the row's tests that went wrong; for numbers, the mean absolute error.
            - `proba_true`: the mean probability given to the true class, where there are probabilities.
        """
        return hardest_rows(self._run, self._model(model), self._data)

    def importance(
        self, model: str | None = None, columns: Any = None, metric: str | Metric | None = None
    ) -> Importance:
        """Measure what a model loses when it is trained without a column, on the same splits.

        Columns that can stand in for each other are found, and left out together as well. A stored run keeps
        these fits too.

        Parameters
        ----------
        model : str, optional
            By default the recommended one, else the leader.
        columns : list or dict, optional
            The columns to leave out, each in turn; by default all. A dict of name to columns leaves out each such
            group as a whole.
        metric : str or Metric, optional
            By default the deciding one.

        Returns
        -------
        Importance
            Print it, or take its `summary`.

        Examples
        --------
        >>> import careo
        >>> from sklearn.datasets import load_diabetes
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> result = careo.compare("linear", X, y, cv=10)
        >>> losses = result.importance(columns={"blood": ["s1", "s2", "s3", "s4", "s5", "s6"], "age": ["age"]})
        >>> losses.summary()["matters"].to_dict()
        {'blood': True, 'age': False}
        """
        from careo.comparison.importance.compute import losses_without

        chosen = self._metric(metric)
        if model is None:
            model = model_to_explain(self._run, chosen)
        self._run.index(model)
        losses = losses_without(self._run, self._experiment, model, columns, chosen)
        return Importance(self._run, model, chosen, losses, self._read_findings)

    def by(self, segments: Any, metric: str | Metric | None = None) -> BySegment:
        """Score every model in each segment of the rows, from the predictions that were already made.

        Numbers and dates are cut into four bands of about equal size, and rare levels are pooled. The values of an
        identifying column are replaced by numbers.

        Parameters
        ----------
        segments : str or array-like
            The name of a column of `X`, or a value for each row that was compared. A stored or imported run has no
            columns, so it takes values. For rows that were imported with ids, index a pandas Series by those.
        metric : str or Metric, optional
            By default the deciding one.

        Returns
        -------
        BySegment
            Print it, or take its `summary`.

        Examples
        --------
        >>> import careo
        >>> from sklearn.datasets import load_diabetes
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
        >>> result = careo.compare("baseline,linear", X, y, cv=10)
        >>> result.by("sex").summary()["rows"].xs("linear", level="model").to_dict()
        {'1': 235, '2': 207}
        """
        data = None if self._experiment is None else self._experiment.data
        return BySegment(
            self._run, data, self._other_columns.looked_up(segments, data), self._metric(metric), self._read_findings
        )

    def one_standard_error(
        self, simplest_first: Sequence[str] | None = None, metric: str | Metric | None = None
    ) -> str:
        """Name the simplest model within one standard error of the best.

        Parameters
        ----------
        simplest_first : list of str, optional
            The models' names, in order. Not needed if the models differ in just one parameter.
        metric : str or Metric, optional
            By default the deciding one.

        Returns
        -------
        str
            The model's name.
        """
        if simplest_first is None:
            whole = [
                each.names for each in ladders(self._run.models, fewest=2) if len(each.names) == len(self._run.names)
            ]
            if not whole:
                raise InputError("these models do not differ in just one parameter. List their names, simplest first.")
            simplest_first = whole[0]
        return one_standard_error(self._run, self._metric(metric), simplest_first)

    def consistency(self, metric: str | Metric | None = None) -> pd.DataFrame:
        """Show how much each model's score and predictions vary between splits.

        Parameters
        ----------
        metric : str or Metric, optional
            By default the deciding one.

        Returns
        -------
        pandas.DataFrame
            A row for each model, with these columns:

            - `variance`: of its score over the splits.
            - `variance_from_test_size`: what test sets of this size would give a model that never changed.
            - `prediction_change`: how often two fits disagree on a row that both test; for numbers, the standard
              deviation of its predictions.
            - `wins`: the share of splits on which it is best.
            - `gap_low`, `gap_high`: the extremes, over the splits, of its score minus the leader's.
        """
        return _by_model([dict(vars(row)) for row in consistency(self._run, self._metric(metric))])

    def timings(self) -> pd.DataFrame:
        """Show what each model cost. Times vary between runs, and decide nothing.

        Returns
        -------
        pandas.DataFrame
            By model: the `seconds` of one split on one core, and its `share` of all models' time. Shared work is
            divided among the models that share it. NaN for a model that was fitted elsewhere.

        Examples
        --------
        >>> import careo
        >>> from sklearn.datasets import load_iris
        >>> careo.compare("lda,tree", *load_iris(return_X_y=True), cv=3).timings().columns.tolist()
        ['seconds', 'share']
        """
        return timings(self._run)

    def add(
        self,
        models: Any,
        X: Any = None,
        y: Any = None,
        *,
        groups: Any = None,
        time: Any = None,
        sample_weight: Any = None,
        params: Mapping[str, Any] | None = None,
        task: Task | None = None,
        positive: Any = None,
        classes: Sequence[Any] | None = None,
        features: Sequence[Any] | Mapping[str, Any] | None = None,
        drop: Sequence[Any] | None = None,
        categorical: Sequence[Any] | None = None,
        na: Any = None,
        holdout: tuple[Any, Any] | None = None,
        scale: bool | None = None,
        n_jobs: int | None = None,
        progress: bool | Progress | None = None,
        engine: str | None = None,
        executor: Any = None,
        timeout: float | None = None,
    ) -> "Comparison":
        """Fit more models on the same splits.

        Parameters
        ----------
        models : dict, list or str
            The new models, as in `compare`.
        X, y : optional
            The same data again. Only a loaded run needs it.
        groups, time, sample_weight, task, positive, classes, features, drop, categorical, scale : optional
            As in `compare`. The run remembers these, so they are seldom needed.
        na, holdout, params : optional
            As in `compare`. If the run used them, pass them again with `X` and `y`.
        n_jobs, progress, engine, executor, timeout : optional
            How the fits run, as in `compare`.

        Returns
        -------
        Comparison
            A new comparison of the old models and the new. A stored run keeps the new ones too.

        Examples
        --------
        >>> import careo
        >>> from sklearn.datasets import load_diabetes
        >>> result = careo.compare("baseline", *load_diabetes(return_X_y=True), cv=5)
        >>> list(result.add("linear").scores())
        ['baseline', 'linear']
        """
        from careo.comparison.storing import with_more_models

        about_data = _given(
            task=task,
            positive=positive,
            groups=groups,
            time=time,
            sample_weight=sample_weight,
            params=params,
            features=features,
            drop=drop,
            categorical=categorical,
            classes=classes,
            holdout=holdout,
            na=na,
        )
        about_workers = _given(n_jobs=n_jobs, engine=engine, executor=executor, timeout=timeout)
        if progress is not None:
            about_workers["progress"] = Progress.of(progress)
        with with_more_models(self._run, self._experiment, models, X, y, scale, about_data, about_workers) as wider:
            run, experiment = wider
            result = Comparison(run, experiment, findings=self._wants_findings, again=self._again)
            result._other_columns = self._other_columns
            if isinstance(run.store, DiskStore):
                result._keep_readings()
        return result

    def predictions(self, model: str) -> pd.DataFrame:
        """Give a model's prediction for each test row of each split that it completed.

        Parameters
        ----------
        model : str
            The model's name.

        Returns
        -------
        pandas.DataFrame
            The columns `split`, `row` and `prediction`, and `proba_<label>` and `score_<label>` where the run kept
            them. `row` is the row's id, or its position from 0 with the holdout's rows last.
        """
        run = self._run
        kept = np.repeat(run.completed[:, run.index(model)], run.plan.test_sizes)
        predicted = run.predictions(model).at(kept)
        columns = {
            "split": np.repeat(run.split_numbers, run.plan.test_sizes)[kept],
            "row": run.target.row_ids[run.plan.test_rows[kept]],
            "prediction": run.target.decode(predicted.value),
        }
        for prefix, values in (("proba", predicted.probability), ("score", predicted.decision)):
            if values is not None and run.target.classes is not None:
                columns |= {f"{prefix}_{label}": values[:, i] for i, label in enumerate(run.target.classes)}
        return pd.DataFrame(columns)

    @property
    def failures(self) -> list[Incident]:
        """The fits that failed: an `Incident` for each distinct failure of a model."""
        return self._run.incidents("failure")

    @cached_property
    def findings(self) -> list[Finding]:
        """What may make the scores mislead, such as a leak: a list of `Finding`, most important first.

        They are computed on first use, which may take a few more fits.
        """
        return findings_of(self._run, self._experiment) if self._wants_findings else []

    @cached_property
    def repaired(self) -> "Comparison | None":
        """The whole comparison with every critical flaw in the data mended, or None if there is none to mend.

        Leaking columns are left out, and hidden groups and time order are respected, all together. It is computed
        on first use. Printing and reports lead with it; `summary` and the other methods stay as asked.
        """
        findings, experiment = self.findings, self._experiment
        if self._again and experiment and len(experiment.candidates) == len(self._run.models):
            found = run_repaired(self._run, experiment, findings, self._again)
        else:
            stored = stored_repair(self._run)
            found = stored and (load(stored[0]), stored[1])
        if not found:
            return None
        result, repair = found
        # One flaw can hide another, which shows only once the first is mended.
        last = result.repaired or result
        last._repair = repair.then(last._repair or Repair())
        return last

    def _read_findings(self) -> list[Finding]:
        """For other results, which need them only when they are shown."""
        return self.findings

    def _keep_readings(self) -> None:
        """Has whatever needs the data or the estimators computed now, and attached to the run."""
        keep_evidence(self._run)
        keep_recommendation(self._run)
        _ = self.repaired

    def _viewed(self, metric: str | None, margin: float | None) -> "Comparison":
        if metric is None and margin is None:
            return self
        check_margin(margin)
        view = copy(self)
        view.findings, view.repaired, view._shown, view._margin = (
            self.findings,
            self.repaired,
            metric or self._shown,
            margin,
        )
        return view

    def _spreadsheet(self, say: Translator) -> pd.DataFrame:
        return self.summary(self._shown).reset_index()

    def _metric(self, metric: str | Metric | None) -> Metric:
        chosen = self._run.metric(metric)
        # A run that was stored with such a metric as its first still opens, and says why it has no verdict.
        if chosen != self._run.metric() and np.isnan(self._run.scores(chosen)).all():
            if not self._run.is_defined(chosen).any():
                raise nothing_to_rank(chosen)
            raise InputError(f'"{chosen.name}" needs a {chosen.needs} that this run did not keep. Add it to metrics.')
        return chosen

    def _standings(self, metric: str | Metric | None = None) -> list[Standing]:
        chosen = self._metric(metric)
        if chosen not in self._ranked:
            self._ranked[chosen] = standings(self._run, chosen)
        return self._ranked[chosen]

    def _summary_rows(self, metric: str | Metric | None = None) -> list[dict[str, Any]]:
        rows, hidden = self._standings(metric), set()
        if self._run.plan.holdout is None:
            hidden |= {"holdout", "holdout_train", "holdout_percentile"}
        if all(row.complete for row in rows):
            hidden |= {"splits", "complete"}
        return [{key: value for key, value in vars(row).items() if key not in hidden} for row in rows]

    def _document(self, say: Translator) -> Document:
        return comparison_document(*self._boards(say))

    def _boards(self, say: Translator) -> tuple[Board, Board | None]:
        """As asked, and repaired."""
        asked = self._board(say, self._shown, self._margin, self._command)
        if self.repaired is None or self.repaired._repair is None:
            return asked, None
        command = repaired_command(self._command, self.repaired._repair)
        return asked, self.repaired._board(say, self._shown, self._margin, command)

    def _board(self, say: Translator, shown: str | None, margin: float | None, command: str | None) -> Board:
        metric = self._metric(shown)
        return Board(
            self._run,
            metric,
            self._standings(metric),
            self.findings,
            self._guaranteed(),
            say,
            margin,
            command,
            repair=self._repair,
            has_repaired=self.repaired is not None,
        )

    def _table(self, kind: str, say: Translator) -> tuple[pd.DataFrame, Table]:
        from careo.comparison.report.single_tables import single_table

        board = self._board(say, self._shown, self._margin, None)
        return single_table(kind, board, self._data, self.pairs)

    def _tables(self, kind: str, say: Translator) -> list[Table]:
        both = [self] if self.repaired is None else [self.repaired._viewed(self._shown, self._margin), self]
        return [each._table(kind, say)[1] for each in both]

    @property
    def _data(self) -> Dataset | None:
        return self._experiment.data if self._experiment else None

    def _model(self, model: str | None, *, or_closest: bool = True) -> str:
        """The one named, else the recommended one. The leader is worth a look even where it is not worth using."""
        if model is not None:
            return self._run.names[self._run.index(model)]
        choice = self.recommendation()
        model = choice._closest if or_closest else choice.model
        if model is None:
            raise InputError(f"no model is recommended, so name one. {choice._sentences(Translator())}")
        return model

    def _guaranteed(self) -> list[str]:
        """The models that fit their training rows by construction. They are marked even where findings are off."""
        rule = guaranteed_training_score.RULE
        findings = self.findings or apply_rules([rule], self._run)
        return [name for finding in findings if finding.code == rule.code for name in finding.models]

    def _fields(self, say: Translator) -> dict[str, Any]:
        run, metric = self._run, self._metric(self._shown)
        return {
            "task": run.task,
            "rows": run.target.n_rows,
            "splits": len(run.plan),
            "metric": metric.name,
            "verdict": verdict_text(*self._boards(say)),
            "models": self._summary_rows(metric),
            "recommendation": self.recommendation(metric, margin=self._margin)._fields(say),
            "winner": self.winner(metric),
            "differences": against_leader(run, metric, self._margin),
            "findings": finding_fields(run, self.findings, say),
            "failures": self.failures,
            "costs": costs_frame(run.target).to_dict("index") if run.target.costs is not None else None,
            "repaired": self._repaired_fields(say),
        }

    def _repaired_fields(self, say: Translator) -> dict[str, Any] | None:
        if self.repaired is None or self.repaired._repair is None:
            return None
        return self.repaired._viewed(self._shown, self._margin)._fields(say) | {
            "options": self.repaired._repair.options
        }


def _by_model(rows: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(rows, pd.Index([row.pop("name") for row in rows], name="model"))


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def load(folder: Folder) -> Comparison:
    """Open a stored comparison. This needs neither the data nor scikit-learn.

    Parameters
    ----------
    folder : str or path
        The folder that was given as `store=`, or to the command as `-o`.

    Returns
    -------
    Comparison
        The models and splits of the last call that wrote there.

    Examples
    --------
    >>> import careo
    >>> from sklearn.datasets import load_diabetes
    >>> _ = careo.compare("baseline,linear", *load_diabetes(return_X_y=True), cv=10, store="run")
    >>> careo.load("run").best_set()
    ['linear']
    """
    run = read_run(folder)
    return Comparison(run, findings=run.origin.findings)


def run_of(result: Any) -> Run:
    """Of a comparison, or of the folder that stores one."""
    if isinstance(result, str | PathLike):
        return read_run(result)
    if not isinstance(result, Comparison):
        raise InputError(f"expected a comparison or a run's folder; got a {type(result).__name__}.")
    return result._run
