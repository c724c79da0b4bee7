"""Models compared over several data sets."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from careo.analyses.across.compute import rank_models
from careo.analyses.across.document import across_document
from careo.comparison.result import Comparison, run_of
from careo.core.errors import InputError
from careo.core.metrics import Metric
from careo.core.names import as_texts, examples, quoted
from careo.outside.scores import Scores, read_scores
from careo.outside.sheet import SheetOptions
from careo.render.document import Document
from careo.render.result import Result
from careo.render.translator import Translator
from careo.tables.dates import Order
from careo.tables.dialect import Dialect
from careo.tables.numbers import Mark

_MOST_MODELS = 300


class AcrossDatasets(Result):
    """Models ranked over several data sets.

    Made by `across_datasets`.

    Attributes
    ----------
    friedman, iman_davenport : RankTest
        Two tests of whether the models' ranks differ at all.
    critical_difference : float
        Nemenyi's critical difference between mean ranks, at 5%. It is for reference; `pairs` decides.
    """

    def __init__(self, scores: Scores) -> None:
        self._datasets, self._metric = scores.labels, scores.metric
        # Differences in dollars and in degrees cannot be ranked against each other, but ratios can.
        self._by_ratio = scores.metric.traits.power_of_units > 0
        values = np.log(np.maximum(scores.values, np.finfo(float).tiny)) if self._by_ratio else scores.values
        self._ranking = rank_models(scores.names, scores.metric.sign * values)
        self.friedman, self.iman_davenport = self._ranking.friedman, self._ranking.iman_davenport
        self.critical_difference = self._ranking.critical_difference

    def summary(self) -> pd.DataFrame:
        """Rank the models.

        Returns
        -------
        pandas.DataFrame
            A row for each model, best first: its `mean_rank` (1 is best); its `wins`, `ties` and `losses`, summed
            over its rivals and the data sets; and whether it is in the `best` set.
        """
        ranks, names = self._ranking.ranks, pd.Index(self._ranking.names, name="model")
        ahead = np.array([np.sign(ranks - own[:, None]) for own in ranks.T])
        wins, ties, losses = ((ahead == sign).sum(axis=(1, 2)) for sign in (1, 0, -1))
        counts = {"wins": wins, "ties": ties - len(ranks), "losses": losses}
        return pd.DataFrame({"mean_rank": ranks.mean(axis=0), **counts, "best": names.isin(self.best_set())}, names)

    def ranks(self) -> pd.DataFrame:
        """Give each model's rank on each data set.

        Returns
        -------
        pandas.DataFrame
            Data sets by models. 1 is best, and tied models share their mean rank.
        """
        labels = pd.Index(self._datasets, name="dataset"), pd.Index(self._ranking.names, name="model")
        return pd.DataFrame(self._ranking.ranks.copy(), *labels)

    def pairs(self) -> pd.DataFrame:
        """Test each pair of models with Wilcoxon's signed-rank test.

        Returns
        -------
        pandas.DataFrame
            A row for each pair `a`, `b`: the `wins`, `ties` and `losses` of `a`, the test's `statistic` and
            `p_value`, that value after Holm's correction as `p_holm`, and the `outcome` for `a`.
        """
        return pd.DataFrame(map(vars, self._ranking.pair_tests))

    def best_set(self) -> list[str]:
        """Name the models that are not shown to be beaten.

        Returns
        -------
        list of str
            Best first.
        """
        return self._ranking.best_set

    def _document(self, say: Translator) -> Document:
        return across_document(self._ranking, self._datasets, self._metric, self._by_ratio, say)

    def _fields(self, say: Translator) -> dict[str, Any]:
        return {
            "datasets": len(self._datasets),
            "metric": self._metric.name,
            "higher_is_better": self._metric.higher_is_better,
            "verdict": " ".join(getattr(part, "text", "") for part in self._document(say).sections[0].parts),
            "models": self.summary().rename_axis("name").reset_index().to_dict("records"),
            "pairs": self._ranking.pair_tests,
            "friedman": self.friedman,
            "iman_davenport": self.iman_davenport,
            "critical_difference": self.critical_difference,
        }


def across_datasets(
    scores: Any,
    *,
    metric: str | Metric | None = None,
    higher_is_better: bool | None = None,
    model: str | None = None,
    dataset: str | None = None,
    score: str | None = None,
    drop: Sequence[str] | str | None = None,
    sep: str | None = None,
    decimal: Mark | None = None,
    header: bool | None = None,
    skip: int | None = None,
    sheet: str | int | None = None,
    dates: Order | None = None,
    encoding: str | None = None,
    na: Any = None,
    text: Any = None,
) -> AcrossDatasets:
    """Rank models over several data sets, and say which pairs differ.

    Parameters
    ----------
    scores : data frame, path or dict
        A table with a row for each data set and a column for each model; or a long table with the columns
        `dataset`, `model` and `score`; or a dict of each data set's name to its comparison or that one's folder.
    metric : str or Metric, optional
        What the scores are. For comparisons, the metric to rank by.
    higher_is_better : bool, optional
        By default true, unless `metric` is a built-in loss or has a name such as "val_loss".
    model, dataset, score : str, optional
        The columns of a long table, if they have other names.
    drop : str or list of str, optional
        Columns to leave out.
    sep, decimal, header, skip, sheet, dates, encoding, na, text : optional
        How files are read, as in `read_table`.

    Returns
    -------
    AcrossDatasets
        Print it for the verdict, or plot it for the critical-difference diagram.

    Examples
    --------
    >>> import careo
    >>> import pandas as pd
    >>> tree = pd.Series([0.71, 0.80, 0.65, 0.90, 0.77, 0.83, 0.69, 0.74])
    >>> forest = pd.Series([0.75, 0.82, 0.72, 0.91, 0.80, 0.88, 0.75, 0.82])
    >>> careo.across_datasets(pd.DataFrame({"tree": tree, "forest": forest}), metric="auc").best_set()
    ['forest']
    """
    if isinstance(scores, Mapping) and any(isinstance(v, Comparison | str | PathLike) for v in scores.values()):
        table = _mean_scores(scores, metric)
        if higher_is_better not in (None, table.metric.higher_is_better):
            raise InputError("comparisons know which way their metric is better. Leave the direction out.")
    elif isinstance(scores, Mapping) and any(isinstance(v, Mapping | pd.Series) for v in scores.values()):
        raise InputError(
            "a dict of dicts does not show which keys are the models. Pass pandas.DataFrame(scores) if the outer "
            "ones are, or pandas.DataFrame(scores).T if the inner ones are."
        )
    else:
        dialect = Dialect(sep, decimal, header, skip, sheet, dates, encoding, as_texts(na), as_texts(text))
        options = SheetOptions(dialect, as_texts(drop))
        columns = {"model": model, "dataset": dataset, "score": score}
        table = read_scores(scores, metric, higher_is_better, options, columns)
    n, k = table.values.shape
    if n < 2 or not 2 <= k <= _MOST_MODELS:
        raise InputError(f"ranks need 2 or more data sets (lines) and 2 to {_MOST_MODELS} models; got {n} and {k}.")
    if (twice := pd.Index(table.labels).duplicated()).any():
        raise InputError(f"{quoted(table.labels[twice.argmax()])} has several lines. Give each data set's mean once.")
    if len(blanks := np.argwhere(np.isnan(table.values))):
        absent = [f"{table.names[model]} on {table.labels[dataset]}" for dataset, model in blanks]
        raise InputError(f"there is no score for {examples(absent)}. Fill it in, or remove the model or the data set.")
    return AcrossDatasets(table)


def _as_comparison(result: Any) -> Comparison:
    return result if isinstance(result, Comparison) else Comparison(run_of(result))


def _mean_scores(results: Mapping[Any, Any], metric: str | Metric | None) -> Scores:
    comparisons = {str(name): _as_comparison(result) for name, result in results.items()}
    for name, result in comparisons.items():
        if not result._run.is_finished:
            raise InputError(f"the run of {quoted(name)} is unfinished. Run the same comparison again to resume it.")
    metrics = [result._run.metric(metric) for result in comparisons.values()]
    if len(kinds := {(each.name, each.higher_is_better) for each in metrics}) > 1:
        names = examples(sorted(name for name, _ in kinds))
        raise InputError(f"the comparisons were decided by different metrics: {names}. Choose one with metric.")
    means = pd.DataFrame({name: result.summary(metric)["mean"] for name, result in comparisons.items()})
    return Scores(list(means.index), list(means.columns), means.to_numpy(float).T, metrics[0])
