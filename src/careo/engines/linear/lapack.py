"""SciPy's BLAS and LAPACK, called through ctypes: its Python wrappers hold the GIL, so threads would take turns.

Of a symmetric matrix only the upper triangle is read or written, which Fortran sees as the lower.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import cython_blas, cython_lapack

from careo.core.arrays import Floats, Ints

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def add_products(matrix: Floats, rows: Floats, factor: float) -> None:
    """matrix += factor * rows.T @ rows, in place. Both are contiguous float64."""
    n = len(matrix)
    _call("dsyrk", b"L", b"N", n, len(rows), factor, rows, n, 1.0, matrix, n)


def solve_positive(matrix: Floats, ridge: Floats | None, sides: Floats) -> Floats:
    """Solves (matrix + diag(ridge)) x = sides by Cholesky. NaN if that fails."""
    factor, solution, n = np.array(matrix, np.float64, order="C"), np.array(sides, np.float64, order="F"), len(matrix)
    if ridge is not None:
        factor.flat[:: n + 1] += ridge
    failed = ctypes.c_int()
    _call("dposv", b"L", n, sides.shape[1], factor, n, solution, n, failed)
    return np.full(sides.shape, np.nan) if failed else solution


def pivoted_cholesky(matrix: Floats, tolerance: float) -> tuple[Floats, Ints]:
    """Of a whole matrix: the factor of the independent columns, and an order of all with those first."""
    factor, n = np.array(matrix, np.float64, order="C").T, len(matrix)
    order, rank = np.zeros(n, np.intc), np.zeros(1, np.intc)
    _call("dpstrf", b"U", n, factor, n, order, rank, tolerance, np.empty(2 * n), ctypes.c_int())
    return np.asfortranarray(factor[: rank[0], : rank[0]]), order - 1


def _call(name: str, *arguments: Any) -> None:
    _routine(name)(*map(_pointer, arguments))


def _pointer(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        return ctypes.c_void_p(argument.ctypes.data)
    if isinstance(argument, int | float):
        argument = ctypes.c_int(argument) if isinstance(argument, int) else ctypes.c_double(argument)
    return argument if isinstance(argument, bytes) else ctypes.byref(argument)


@cache
def _routine(name: str) -> Any:
    capsule = (cython_blas.__pyx_capi__ | cython_lapack.__pyx_capi__)[name]
    return ctypes.CFUNCTYPE(None)(_capsule_address(capsule, _capsule_name(capsule)))
