"""What engines that fold a StandardScaler into their own arithmetic must know of it."""

import numpy as np

from careo.core.arrays import Array, Bools, Floats


def scaler_is_unsure(variance: Floats, mean: Floats, n_rows: int | Array) -> Bools:
    """Columns that vary, but so little beside their mean that the scaler may take them for constant."""
    return (variance > 0) & (variance <= (10 * n_rows * mean * np.finfo(np.float64).eps) ** 2)


def centred(rows: Array) -> tuple[Floats, Floats]:
    """The rows less their mean, and that mean. A constant column becomes exactly zero."""
    origin = rows[0].astype(np.float64)
    points = np.subtract(rows, origin, order="C")
    shift = points.mean(axis=0)
    points -= shift
    return points, origin + shift


def standardised(rows: Array) -> tuple[Floats, Floats, Floats]:
    """The scaled rows, the means and the scales; NaN in a column that the scaler might treat otherwise."""
    points, mean = centred(rows)
    variance = np.einsum("ij,ij->j", points, points) / len(points)
    scale = np.where(
        scaler_is_unsure(variance, mean, len(points)), np.nan, np.sqrt(np.where(variance > 0, variance, 1))
    )
    points /= scale
    return points, mean, scale
