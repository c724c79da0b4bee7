"""The built-in models. Each builder takes a spec's parameters by name, and returns a pipeline's steps.

Each imports what it needs: a run waits for no library that its models do not use.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import comb
from typing import Any

from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.model_selection import KFold

from careo.core.errors import InputError
from careo.models.estimators.least_squares import LeastSquaresClassifier, LeastSquaresRegressor
from careo.models.estimators.polynomial import PolynomialTerms
from careo.models.features import Features, on_standard_target
from careo.models.values import NOT_NEGATIVE, PART, POSITIVE, SHARE, Allowed, count, one_of

_MOST_LEAVES_IN_A_FOREST_TREE = 50_000

_MOST_TERMS, _MOST_TERM_CELLS = 10_000, 500_000_000
_MOST_ROWS_FOR_NEIGHBOURS = 20_000


def _tree(features: Features, **limits: int | None) -> list[Any]:
    if features.is_sparse:
        from sklearn.tree import DecisionTreeClassifier as classifier
        from sklearn.tree import DecisionTreeRegressor as regressor
    else:
        from careo.models.estimators.forest import TreeClassifier as classifier
        from careo.models.estimators.forest import TreeRegressor as regressor

    # A tree grown to single rows is a straw man, so it takes asking for.
    leaf = limits.get("leaf", 1) if limits else min(5, max(1, features.n_rows // 20))
    model = (classifier if features.for_classes else regressor)(max_depth=limits.get("depth"), min_samples_leaf=leaf)
    return _tree_steps(features, model) if features.is_sparse else [*features.steps(), model]


def _forest(
    features: Features,
    trees: int = 100,
    depth: int | None = None,
    leaf: int | None = None,
    columns: float | None = None,
) -> list[Any]:
    if features.is_sparse:  # Ours would rank every zero.
        from sklearn.ensemble import RandomForestClassifier as classifier
        from sklearn.ensemble import RandomForestRegressor as regressor
    else:
        from careo.models.estimators.forest import ForestClassifier as classifier
        from careo.models.estimators.forest import ForestRegressor as regressor

    leaf = leaf or 1 + features.n_rows // _MOST_LEAVES_IN_A_FOREST_TREE
    model = (classifier if features.for_classes else regressor)(trees, max_depth=depth, min_samples_leaf=leaf)
    if columns is not None:
        model.set_params(max_features=float(columns))
    return _tree_steps(features, model) if features.is_sparse else [*features.steps(), model]


def _boosting(
    features: Features, rounds: int = 100, rate: float = 0.1, depth: int | None = None, leaf: int | None = None
) -> list[Any]:
    leaf = leaf or min(20, max(1, features.n_rows // 10))
    if load_lightgbm():
        from careo.models.estimators.boosting import BoostingClassifier, BoostingRegressor

        kind = BoostingClassifier if features.for_classes else BoostingRegressor
        return _tree_steps(features, kind(rounds, rate, depth, leaf))
    from sklearn import ensemble

    shared = {"learning_rate": rate, "max_depth": depth, "min_samples_leaf": leaf, "max_leaf_nodes": 31}
    if features.is_sparse:
        kind = ensemble.GradientBoostingClassifier if features.for_classes else ensemble.GradientBoostingRegressor
        return _tree_steps(features, kind(n_estimators=rounds, **shared))
    kind = ensemble.HistGradientBoostingClassifier if features.for_classes else ensemble.HistGradientBoostingRegressor
    return _tree_steps(features, kind(max_iter=rounds, early_stopping=False, **shared))


def load_lightgbm() -> Any:
    """None where it cannot be loaded: its wheels count on an OpenMP library that not every system has."""
    try:
        import lightgbm
    except (ImportError, OSError):
        return None
    return lightgbm


def _tree_steps(features: Features, model: Any) -> list[Any]:
    """Other libraries' trees lose a target that is tiny, huge or far from zero: in single precision, or in sums."""
    y = features.data.target.y
    awkward = not features.for_classes and not max(1e-4, 1e-4 * abs(y.mean())) < y.std() < 1e15
    return [*features.steps(), on_standard_target(model) if awkward else model]


@dataclass(frozen=True)
class BuiltIn:
    steps: Callable[..., list[Any]]
    parameters: Mapping[str, Allowed] = field(default_factory=dict)
    classes_only: bool = False
    dense_only: bool = False


def line_up(features: Features) -> list[str]:
    """The models of "auto"."""
    left_out = {"linear" if features.for_classes else "logistic"}
    if features.n_rows > _MOST_ROWS_FOR_NEIGHBOURS:
        left_out.add("knn")
    if features.is_sparse and not load_lightgbm():
        left_out.add("boosting")
    usual = ("baseline", "linear", "logistic", "ridge", "lasso", "knn", "tree", "forest", "boosting")
    return [kind for kind in usual if kind not in left_out]


def _baseline(features: Features) -> list[Any]:
    return [DummyClassifier() if features.for_classes else DummyRegressor()]


def _linear(features: Features) -> list[Any]:
    return [*features.steps(), _least_squares(features)]


def _logistic(features: Features, C: float = 1.0) -> list[Any]:
    from careo.models.estimators.penalised import LogisticRegressionByNewton, penalty_of

    if features.is_tall and features.data.target.n_classes == 2:
        return [*features.steps(), LogisticRegressionByNewton(C)]
    from sklearn.linear_model import LogisticRegression

    return [*features.steps(), LogisticRegression(**penalty_of(C), max_iter=1000)]


def _ridge(features: Features, alpha: float | None = None) -> list[Any]:
    if alpha is None:
        return [*features.steps(), _tuned_ridge(features)]
    if alpha == 0:
        return _linear(features)
    from sklearn.linear_model import Ridge, RidgeClassifier

    return [*features.steps(), (RidgeClassifier if features.for_classes else Ridge)(alpha)]


def _tuned_ridge(features: Features) -> Any:
    from careo.models.estimators.penalised import RIDGE_PENALTIES, RidgeTunedClassifier, RidgeTunedRegressor

    if features.is_tall and features.has_independent_rows:
        return RidgeTunedClassifier() if features.for_classes else RidgeTunedRegressor()
    from sklearn.linear_model import RidgeClassifierCV, RidgeCV

    kind = RidgeClassifierCV if features.for_classes else RidgeCV
    if features.is_sparse:
        # Leave-one-out takes a dense square matrix, which sparse tables are too large for.
        return kind((0.1, 1.0, 10.0, 100.0, 1000.0), cv=_folds(features, 3))
    return kind(tuple(RIDGE_PENALTIES.tolist()))


def _lasso(features: Features, alpha: float | None = None) -> list[Any]:
    from careo.models.estimators.penalised import LassoLogistic, LassoLogisticOnWideTables, LassoTuned

    if features.for_classes:
        return [*features.steps(), (LassoLogistic if features.is_tall else LassoLogisticOnWideTables)(alpha or 1.0)]
    # This penalty is in the target's units, so no one value suits every table.
    if alpha is None and features.is_tall and features.has_independent_rows:
        return [*features.steps(), LassoTuned(_folds(features, 5).n_splits)]
    from sklearn.linear_model import Lasso, LassoCV

    if alpha is None:
        return [*features.steps(), LassoCV(alphas=20, cv=_folds(features, 5), max_iter=10_000, tol=1e-3)]
    return [*features.steps(), Lasso(alpha, max_iter=10_000)]


def _knn(features: Features, k: int | None = None, weights: str = "uniform") -> list[Any]:
    if k is not None and k >= features.n_rows:
        raise InputError(f"knn with k={k} needs more than the {features.n_rows} rows there are. Choose a smaller k.")
    if features.is_sparse or not features.steps():  # On the table as it is, one search serves all splits.
        from sklearn.neighbors import KNeighborsClassifier as classifier
        from sklearn.neighbors import KNeighborsRegressor as regressor
    else:
        from careo.models.estimators.neighbours import KNeighborsMean as regressor
        from careo.models.estimators.neighbours import KNeighborsVote as classifier

    kind = classifier if features.for_classes else regressor
    return [*features.steps(), kind(k or min(5, max(1, features.n_rows // 4)), weights=weights)]


def _poly(features: Features, degree: int = 2) -> list[Any]:
    terms = comb(features.width + degree, degree) - 1
    most = min(_MOST_TERMS, _MOST_TERM_CELLS // features.n_rows)
    if terms > most:
        raise InputError(
            f"poly of degree {degree} on {features.width:,} columns has more than {most:,} terms, "
            "the limit for this table. Choose a lower degree or fewer features."
        )
    return [*([] if features.is_ready else features.steps()), PolynomialTerms(degree), _least_squares(features)]


def _pcr(features: Features, components: int | None = None) -> list[Any]:
    from sklearn.decomposition import PCA

    most = min(features.width - features.is_sparse, features.n_rows - 1)
    if (components or 1) > most:
        raise InputError(f"pcr can keep at most {most} components of this table; got {components or 1}.")
    if features.is_sparse:
        reduction = PCA(components or min(most, 50, features.n_rows // 4 + 1), svd_solver="arpack")
    else:
        reduction = PCA(components or 0.95, svd_solver="full")
    return [*features.steps(), reduction, _least_squares(features)]


def _lda(features: Features, shrinkage: float = 0) -> list[Any]:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    shrunk = {"solver": "lsqr", "shrinkage": shrinkage} if shrinkage else {}
    return [*features.steps(), LinearDiscriminantAnalysis(**shrunk)]


def _qda(features: Features, shrinkage: float | None = None) -> list[Any]:
    from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

    if shrinkage is None:
        # Without any, a class with collinear columns cannot be fitted. Unscaled, more would swamp small columns.
        shrinkage = _indicator_smoothing(features) or 1e-12
    return [*features.steps(), QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=shrinkage, tol=0)]


def _naive_bayes(features: Features) -> list[Any]:
    from sklearn.naive_bayes import GaussianNB

    return [*features.steps(), GaussianNB(var_smoothing=_indicator_smoothing(features) or 1e-9)]


def _svm(features: Features, C: float = 1.0, kernel: str = "rbf", gamma: float | None = None) -> list[Any]:
    from sklearn.svm import SVC, SVR

    settings = {"C": C, "kernel": kernel, "gamma": gamma or "scale"}
    if features.for_classes:
        return [*features.steps(), SVC(**settings)]
    # C and the width of the tube are in the target's units.
    return [*features.steps(), on_standard_target(SVR(**settings))]


def _least_squares(features: Features) -> Any:
    return LeastSquaresClassifier() if features.for_classes else LeastSquaresRegressor()


def _folds(features: Features, most: int) -> Any:
    folds = min(most, max(2, features.n_rows // 4))
    if not features.has_independent_rows:
        return folds  # A plain number follows the groups and the time.
    return KFold(folds, shuffle=True, random_state=0)


def _indicator_smoothing(features: Features) -> float:
    """An indicator that is constant within a class has no variance there, and would overrule every other column."""
    return 0.05 if features.scale and not features.is_ready and features.positions("category") else 0.0


_TREE_LIMITS = {"depth": count(1000, "none"), "leaf": count(10**9)}

BUILT_IN = {
    "baseline": BuiltIn(_baseline),
    "linear": BuiltIn(_linear),
    "logistic": BuiltIn(_logistic, {"C": POSITIVE}, classes_only=True),
    "ridge": BuiltIn(_ridge, {"alpha": NOT_NEGATIVE}),
    "lasso": BuiltIn(_lasso, {"alpha": POSITIVE}),
    "knn": BuiltIn(_knn, {"k": count(10**9), "weights": one_of("uniform", "distance")}),
    "poly": BuiltIn(_poly, {"degree": count(100)}, dense_only=True),
    "pcr": BuiltIn(_pcr, {"components": count(10**9)}),
    "tree": BuiltIn(_tree, _TREE_LIMITS),
    "forest": BuiltIn(_forest, {"trees": count(100_000), **_TREE_LIMITS, "columns": PART}),
    "boosting": BuiltIn(_boosting, {"rounds": count(100_000), "rate": POSITIVE, **_TREE_LIMITS}),
    "lda": BuiltIn(_lda, {"shrinkage": SHARE}, classes_only=True, dense_only=True),
    "qda": BuiltIn(_qda, {"shrinkage": SHARE}, classes_only=True, dense_only=True),
    "naive-bayes": BuiltIn(_naive_bayes, classes_only=True, dense_only=True),
    "svm": BuiltIn(_svm, {"C": POSITIVE, "kernel": one_of("rbf", "linear", "poly"), "gamma": POSITIVE}),
}
