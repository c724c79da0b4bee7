"""The one way that kernels are compiled."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
_untold = threading.Lock()


def compiled(function: Function) -> Function:
    """Compiled by Numba to run without the GIL, and kept on disk for the next process."""
    try:
        return numba.njit(nogil=True, error_model="numpy", cache=True)(function)
    except RuntimeError:  # A read-only installation has nowhere to keep it.
        return numba.njit(nogil=True, error_model="numpy")(function)


def inlined(function: Function) -> Function:
    """A step of a kernel in the same file. It becomes part of its caller, so a call costs nothing."""
    return numba.njit(error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)


@contextmanager
def on_first_compilation(tell: Callable[[], None]) -> Iterator[None]:
    """Calls `tell` if one of our kernels is compiled in the block, once in a process."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, started: Any) -> None:
            is_ours = started.data["dispatcher"].py_func.__module__.startswith("careo.")
            if is_ours and _untold.acquire(blocking=False):
                tell()

        def on_end(self, ended: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
