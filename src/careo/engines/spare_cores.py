"""Lending idle cores to a fit whose result does not depend on its threads."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from threadpoolctl import threadpool_limits

from careo.core.candidate import steps_of

THREADS_OF_THIS_FIT: ContextVar[int] = ContextVar("threads_of_this_fit", default=1)


@contextmanager
def on_spare_cores(estimator: Any) -> Iterator[None]:
    """For fitting only: a forest's threads add up predictions in whatever order they finish.

    A forest's threads each grow whole trees, and a histogram booster's each sum whole columns. BLAS, LightGBM and
    XGBoost divide sums among their threads, which changes the rounding, so they stay on one.
    """
    threads, last = THREADS_OF_THIS_FIT.get(), steps_of(estimator)[-1]
    module = type(last).__module__ if threads > 1 else ""
    if module == "sklearn.ensemble._forest":
        before, last.n_jobs = last.n_jobs, threads
        try:
            yield
        finally:
            last.n_jobs = before
    elif module.startswith("sklearn.ensemble._hist_gradient_boosting") and last is estimator:
        with threadpool_limits(threads, user_api="openmp"):
            yield
    else:
        yield
