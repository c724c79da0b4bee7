"""From a table to predictions for new rows. Models are compared only if there is a choice to make."""

from typing import Any

import pandas as pd

from careo.comparison.compare import compare
from careo.comparison.decision.fitted import FittedModel, check_threshold, fit_on_all_rows
from careo.comparison.report.answer import mended_sentence
from careo.core.errors import InputError, unknown
from careo.core.metrics import Metrics, is_for_numbers, metrics_on
from careo.core.names import examples, folded
from careo.core.seeding import resolve_seed
from careo.data.column_names import is_identifying
from careo.data.columns import series_of
from careo.data.costs import with_costs
from careo.data.intake import make_dataset
from careo.data.new_rows import Form
from careo.models.candidates import make_candidates, task_of
from careo.render.literal import tell
from careo.render.translator import Translator


class ModelToFit:
    """`table` and `workers` hold arguments of `compare`."""

    def __init__(
        self,
        models: Any,
        *,
        table: dict[str, Any],
        workers: dict[str, Any],
        metrics: Metrics,
        costs: Any,
        cv: Any,
        scale: bool,
        use: str | None,
    ) -> None:
        self._arguments = {
            "models": models,
            **table,
            **workers,
            "metrics": metrics,
            "costs": costs,
            "cv": cv,
            "scale": scale,
        }
        about_data = {name: value for name, value in table.items() if name != "gap"}
        about_data["task"] = table.get("task") or task_of(models)
        data = with_costs(make_dataset(**about_data, for_numbers=is_for_numbers(metrics)), costs)
        self._data, chosen = metrics_on(data, metrics)
        self._seed = resolve_seed(workers["random_state"])
        self._candidates = make_candidates(models, self._data, scale=scale, metric=chosen[0])
        if use is not None:
            names = [candidate.name for candidate in self._candidates]
            if use not in names:
                raise unknown("model", use, names)
            self._candidates = (self._candidates[names.index(use)],)

    @property
    def columns(self) -> list[str]:
        return [str(column.name) for column in self._data.columns]

    def require_columns(self, rows: pd.DataFrame, where: str) -> None:
        """Before the fit. A comparison may yet find that a column leaks, and then the new rows rightly lack it."""
        if len(self._candidates) == 1:
            Form.of(self._data, built_in=self._candidates[0].built_in).fitted_to(rows, where)

    def fit(self, threshold: float | None, say: Translator) -> FittedModel:
        if len(self._candidates) == 1:
            (candidate,) = self._candidates
            model = fit_on_all_rows(candidate, self._data, self._seed, threshold)
            tell(say("predicting.fitted", model=candidate.name, rows=self._data.n_rows))
            return model
        if threshold is not None:
            check_threshold(threshold, self._data.target)
        asked = compare(**self._arguments)
        result = asked.repaired or asked
        choice = result.recommendation()
        tell(choice._sentences(say))
        if result._repair is not None:
            tell(mended_sentence(result._repair, say))
        if choice.model is None:
            raise InputError("no model is recommended. To fit one all the same, name it with --use.")
        return result.fit(choice.model, threshold=threshold)

    def tell_unseen_labels(self, model: FittedModel, rows: pd.DataFrame, where: str, say: Translator) -> None:
        """They work, but many of them mean that the file is spelled or encoded otherwise."""
        new = model.form.fitted_to(rows, where)
        for position, column in enumerate(self._data.columns):
            if column.role == "category" and column.name in new.columns:
                labels = new[column.name].dropna()
                unseen = labels[~labels.isin(series_of(self._data.X, position).unique())]
                if len(unseen):
                    example = "" if is_identifying(column) else f" ({examples(unseen.unique())})"
                    tell(say("predicting.unseen", column=str(column.name), count=len(unseen), example=example))

    def predictions(self, model: FittedModel, rows: pd.DataFrame, where: str) -> pd.DataFrame:
        """The rows' identifiers come first, if they have any."""
        identifiers = {folded(column.name) for column in self._data.columns if column.role == "identifier"}
        frame = rows[[name for name in rows.columns if folded(name) in identifiers]]
        try:
            predicted = model._predictions(rows, "probability" if hasattr(model, "predict_proba") else "score", where)
        except (InputError, MemoryError):
            raise
        except Exception as error:
            raise InputError(f"the model could not predict {where}: {type(error).__name__}: {error}") from error
        columns = {"prediction": model._decided(predicted)}
        if predicted.probability is not None:
            columns |= {f"proba_{label}": predicted.probability[:, i] for i, label in enumerate(model.classes_)}
        return frame.assign(**columns)
