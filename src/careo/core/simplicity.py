"""Which of two models is the simpler. That is known for built-in models and along a family, and else not."""

import re
from collections.abc import Sequence

from careo.core.candidate import ModelInfo
from careo.core.model_kinds import ladders

# By how much there is to explain, to tune and to keep: a formula, then rules, then the rows themselves, then ensembles.
_SIMPLEST_FIRST = (
    ("baseline",),
    ("linear", "logistic"),
    ("ridge", "lasso", "lda"),
    ("naive-bayes", "pcr"),
    ("poly", "qda"),
    ("tree",),
    ("knn",),
    ("svm",),
    ("forest",),
    ("boosting",),
)
_PLACES = {kind: place for place, kinds in enumerate(_SIMPLEST_FIRST) for kind in kinds}


def spec_named(name: str) -> str:
    """The spec that makes just the built-in model of this name: `knn:k=5` for `knn(k=5)`."""
    return re.sub(r"\((.*)\)", lambda found: ":" + found[1].replace(" ", ""), name.partition(" #")[0])


def spec_of(model: ModelInfo) -> str:
    """Empty for a model that is not built in. Runs of the first release kept only the name."""
    return model.spec or (spec_named(model.name) if model.built_in else "")


class Simplicity:
    def __init__(self, models: Sequence[ModelInfo]) -> None:
        self._places: dict[str, tuple[int, bool]] = {}
        for model in models:
            kind, _, settings = spec_of(model).partition(":")
            if kind in _PLACES:
                self._places[model.name] = _PLACES[kind], "tuned" in settings
        self._rungs: dict[str, dict[int, int]] = {model.name: {} for model in models}
        for family, ladder in enumerate(ladders(models, fewest=2)):
            for rung, name in enumerate(ladder.names):
                self._rungs[name][family] = rung

    def is_simpler(self, a: str, b: str) -> bool:
        for family in self._rungs[a].keys() & self._rungs[b].keys():
            return self._rungs[a][family] < self._rungs[b][family]
        return a in self._places and b in self._places and self._places[a] < self._places[b]

    def is_known(self, name: str) -> bool:
        """Whether the model can be set against any other."""
        return name in self._places or bool(self._rungs[name])
