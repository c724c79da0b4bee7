"""Fits that Ctrl-C can leave, although they stay in one call of compiled code for as long as they like."""

import threading
from typing import Any

from sklearn import config_context, get_config

from careo.core.candidate import KNOWN_LIBRARIES, library_of, parts_of
from careo.core.threads import one_thread_for_this_thread

# Their solvers can take hours on a small table.
_UNBOUNDED = ("SVC", "SVR", "NuSVC", "NuSVR", "LinearSVC", "LinearSVR")
_SECONDS_BETWEEN_LOOKS = 0.2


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
