"""The built-in models that are made of trees."""

from typing import Any

from scipy import sparse
from sklearn.preprocessing import FunctionTransformer

from careo.lineup.features import Features, on_standard_target

_MOST_LEAVES_IN_A_FOREST_TREE = 50_000


def tree(features: Features, **limits: int | None) -> list[Any]:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    kind = DecisionTreeClassifier if features.for_classes else DecisionTreeRegressor
    # A tree grown to single rows is a straw man, so it takes asking for.
    leaf = limits.get("leaf", 1) if limits else min(5, max(1, features.n_rows // 20))
    return _steps(features, kind(max_depth=limits.get("depth"), min_samples_leaf=leaf))


def forest(features: Features, trees: int = 100, depth: int | None = None, leaf: int | None = None) -> list[Any]:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    kind = RandomForestClassifier if features.for_classes else RandomForestRegressor
    leaf = leaf or 1 + features.n_rows // _MOST_LEAVES_IN_A_FOREST_TREE
    return _steps(features, kind(trees, max_depth=depth, min_samples_leaf=leaf))


def boosting(
    features: Features, rounds: int = 100, rate: float = 0.1, depth: int | None = None, leaf: int | None = None
) -> list[Any]:
    leaf = leaf or min(20, max(1, features.n_rows // 10))
    if lightgbm := load_lightgbm():
        kind = lightgbm.LGBMClassifier if features.for_classes else lightgbm.LGBMRegressor
        # Left to itself it times two ways of summing and takes the faster, so results could vary.
        summing = "force_row_wise" if features.is_sparse or features.positions("category") else "force_col_wise"
        fixed = {summing: True, "deterministic": True, "verbose": -1}
        model = kind(n_estimators=rounds, learning_rate=rate, max_depth=depth or -1, min_child_samples=leaf, **fixed)
        if isinstance(features.data.X, sparse.sparray):
            # It would convert a sparse array itself, with a warning.
            return [*features.steps(), FunctionTransformer(sparse.csr_matrix), _steps(features, model)[-1]]
        return _steps(features, model)
    from sklearn import ensemble

    shared = {"learning_rate": rate, "max_depth": depth, "min_samples_leaf": leaf, "max_leaf_nodes": 31}
    if features.is_sparse:
        kind = ensemble.GradientBoostingClassifier if features.for_classes else ensemble.GradientBoostingRegressor
        return _steps(features, kind(n_estimators=rounds, **shared))
    kind = ensemble.HistGradientBoostingClassifier if features.for_classes else ensemble.HistGradientBoostingRegressor
    return _steps(features, kind(max_iter=rounds, early_stopping=False, **shared))


def load_lightgbm() -> Any:
    """None where it cannot be loaded: its wheels count on an OpenMP library that not every system has."""
    try:
        import lightgbm
    except (ImportError, OSError):
        return None
    return lightgbm


def _steps(features: Features, model: Any) -> list[Any]:
    """Trees lose a target that is tiny, huge or far from zero: in single precision, or in sums of its squares."""
    y = features.data.target.y
    awkward = not features.for_classes and not max(1e-4, 1e-4 * abs(y.mean())) < y.std() < 1e15
    return [*features.steps(), on_standard_target(model) if awkward else model]
