"""SciPy's LAPACK, called through ctypes: its Python wrappers hold the GIL, so threads would take turns."""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import cython_lapack

from careo.core.arrays import Floats, Ints

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def solve_positive(matrix: Floats, ridge: Floats | None, sides: Floats) -> Floats:
    """Solves (matrix + diag(ridge)) x = sides by Cholesky. NaN if that fails."""
    factor, solution, n = np.array(matrix, np.float64, order="C"), np.array(sides, np.float64, order="F"), len(matrix)
    if ridge is not None:
        factor.flat[:: n + 1] += ridge
    if _call("dposv", b"L", n, sides.shape[1], factor, n, solution, n):
        solution[:] = np.nan
    return solution


def pivoted_cholesky(matrix: Floats, tolerance: float) -> tuple[Floats, Ints]:
    """The upper triangle of the independent columns, and the order of all columns with those first."""
    factor, n = np.array(matrix, np.float64, order="C").T, len(matrix)
    order, rank = np.zeros(n, np.intc), np.zeros(1, np.intc)
    _call("dpstrf", b"U", n, factor, n, order, rank, np.array([tolerance]), np.empty(2 * n))
    return np.asfortranarray(factor[: rank[0], : rank[0]]), order - 1


def _call(name: str, *arguments: Any) -> int:
    status = ctypes.c_int()
    _routine(name)(*map(_pointer, arguments), ctypes.byref(status))
    return status.value


def _pointer(argument: Any) -> Any:
    if isinstance(argument, int):
        return ctypes.byref(ctypes.c_int(argument))
    return argument if isinstance(argument, bytes) else ctypes.c_void_p(argument.ctypes.data)


@cache
def _routine(name: str) -> Any:
    capsule = cython_lapack.__pyx_capi__[name]
    return ctypes.CFUNCTYPE(None)(_capsule_address(capsule, _capsule_name(capsule)))
