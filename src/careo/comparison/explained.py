"""The model that `importance` and `by` speak of, unless they are told."""

from careo.core.errors import InputError
from careo.core.metrics import Metric
from careo.core.model_kinds import is_baseline
from careo.inference.evidence import evidence
from careo.inference.recommending import recommend
from careo.store.run import Run


def model_to_explain(run: Run, metric: Metric) -> str:
    """The recommended one. Where none is worth using, the best that reads the features."""
    if len(run.names) == 1:
        return run.names[0]
    ranked = evidence(run, metric).names
    if not ranked:
        raise InputError(f'no model has a score for "{metric.name}". Choose another metric.')
    learners = (name for name in ranked if not is_baseline(run.models[run.index(name)]))
    return recommend(run, metric).model or next(learners, ranked[0])
