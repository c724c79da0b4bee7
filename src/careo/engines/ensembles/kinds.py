"""The ensembles whose first members are a smaller ensemble, and under which settings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from careo.core.candidate import library_of
from careo.engines.ensembles import staging
from careo.engines.matching import is_positive

# LightGBM takes any keyword, and has a dozen other names for the number of rounds and for the kind of booster.
_LIGHTGBM_KEYWORDS = frozenset({
    "bagging_fraction", "bagging_freq", "cat_l2", "cat_smooth", "deterministic", "extra_trees", "feature_fraction",
    "feature_fraction_bynode", "force_col_wise", "force_row_wise", "is_unbalance", "lambda_l1", "lambda_l2", "max_bin",
    "metric", "min_data_in_bin", "min_data_in_leaf", "scale_pos_weight", "seed", "verbose", "verbosity",
})  # fmt: skip


@dataclass(frozen=True)
class Kind:
    size: str
    """The parameter that counts members."""
    stager: Callable[[Any, Any, list[int]], staging.Staged]
    allows: Callable[[Any], bool]


def kind_of(estimator: Any) -> Kind | None:
    """By name, so that no library is imported just to find that a model is not from it."""
    library, name = library_of(estimator), type(estimator).__name__
    kind = _KINDS.get((library, name.removesuffix("Classifier").removesuffix("Regressor")))
    if kind is None or not is_positive(getattr(estimator, kind.size, None), whole=True):
        return None
    return kind if kind.allows(estimator) else None


def _plain_scikit_learn(estimator: Any) -> bool:
    # Too few trees for an out-of-bag score is a warning that only the small ensemble would give.
    return not getattr(estimator, "warm_start", False) and not getattr(estimator, "oob_score", False)


def _plain_lightgbm(estimator: Any) -> bool:
    """DART rescales earlier trees, and a forest averages them."""
    keywords = set(estimator.get_params()) - set(type(estimator)().get_params())
    return estimator.boosting_type == "gbdt" and keywords <= _LIGHTGBM_KEYWORDS and not callable(estimator.objective)


def _plain_xgboost(estimator: Any) -> bool:
    """DART rescales earlier trees, and the linear booster keeps no rounds."""
    extras = getattr(estimator, "kwargs", None) or estimator.callbacks or estimator.early_stopping_rounds
    return estimator.booster in (None, "gbtree") and not extras and not callable(estimator.objective)


_KINDS = {
    ("sklearn", "RandomForest"): Kind("n_estimators", staging.of_forest, _plain_scikit_learn),
    ("sklearn", "ExtraTrees"): Kind("n_estimators", staging.of_forest, _plain_scikit_learn),
    ("sklearn", "Bagging"): Kind("n_estimators", staging.of_bagging, _plain_scikit_learn),
    ("sklearn", "AdaBoost"): Kind("n_estimators", staging.of_adaboost, _plain_scikit_learn),
    ("sklearn", "GradientBoosting"): Kind("n_estimators", staging.of_booster, _plain_scikit_learn),
    ("sklearn", "HistGradientBoosting"): Kind("max_iter", staging.of_booster, _plain_scikit_learn),
    ("lightgbm", "LGBM"): Kind("n_estimators", staging.of_lightgbm, _plain_lightgbm),
    ("xgboost", "XGB"): Kind("n_estimators", staging.of_xgboost, _plain_xgboost),
}
