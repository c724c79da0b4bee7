"""The one way that kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compiled by Numba to run without the GIL, and kept on disk for the next process."""
    try:
        return numba.njit(nogil=True, error_model="numpy", cache=True)(function)
    except RuntimeError:  # A read-only installation has nowhere to keep it.
        return numba.njit(nogil=True, error_model="numpy")(function)


def inlined(function: Function) -> Function:
    """A step of a kernel in the same file. It becomes part of its caller, so a call costs nothing."""
    return numba.njit(error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)
