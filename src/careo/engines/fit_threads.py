"""The threads of one fit: another one, so that Ctrl-C can leave it, and spare ones, where they change nothing."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from sklearn import config_context, get_config
from threadpoolctl import threadpool_limits

from careo.core.candidate import KNOWN_LIBRARIES, library_of, parts_of, steps_of
from careo.core.threads import one_thread_for_this_thread

# Their solvers can take hours on a small table.
_UNBOUNDED = ("SVC", "SVR", "NuSVC", "NuSVR", "LinearSVC", "LinearSVR")
_SECONDS_BETWEEN_LOOKS = 0.2

THREADS_OF_THIS_FIT: ContextVar[int] = ContextVar("threads_of_this_fit", default=1)


def fit_interruptibly(estimator: Any, X: Any, y: Any, arguments: dict[str, Any]) -> None:
    """Only the main thread hears Ctrl-C, and only between calls. So it waits while another thread makes the call."""
    if not _could_block_the_main_thread(estimator):
        estimator.fit(X, y, **arguments)
        return
    config, errors = get_config(), []

    def work() -> None:
        try:
            with config_context(**config), one_thread_for_this_thread():
                estimator.fit(X, y, **arguments)
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    while thread.is_alive():
        thread.join(_SECONDS_BETWEEN_LOOKS)
    if errors:
        raise errors[0]


def _could_block_the_main_thread(estimator: Any) -> bool:
    """A user's own code stays on the thread that they called from."""
    if threading.current_thread() is not threading.main_thread():
        return False
    parts = parts_of(estimator)
    is_unbounded = any(type(part).__name__ in _UNBOUNDED for part in parts)
    return is_unbounded and all(library_of(part) in KNOWN_LIBRARIES for part in parts)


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
