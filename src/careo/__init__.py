"""Which model is really better, by how much, and why?"""

from importlib import import_module

__version__ = "0.2.0"

# Loaded on first use, so that `careo --help` and reading a stored run never wait for scikit-learn.
_HOMES = {
    "Comparison": "api.comparison",
    "InputError": "core.errors",
    "LeastSquaresClassifier": "estimators.least_squares",
    "Metric": "core.metrics",
    "MonteCarlo": "planning.plans",
    "across_datasets": "api.across",
    "bias_variance": "api.bias_variance",
    "check": "api.check",
    "compare": "api.compare",
    "export": "api.export",
    "export_splits": "api.export",
    "from_item_scores": "api.outside",
    "from_predictions": "api.outside",
    "from_scores": "api.outside",
    "from_search": "api.outside",
    "gate": "api.gate",
    "learning_curve": "api.learning_curve",
    "load": "api.load",
    "optimism": "api.optimism",
    "optimism_curve": "api.optimism_curve",
    "read_table": "reading.table",
    "simulate": "api.simulate",
    "vary": "lineup.vary",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'careo' has no attribute {name!r}")
    return getattr(import_module(f"careo.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
