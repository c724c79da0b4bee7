"""Control of the thread pools inside BLAS and OpenMP."""

import sys
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController


def one_native_thread() -> AbstractContextManager[Any]:
    """Sums and distance ties depend on how many threads share them; on one, results are the same anywhere."""
    return _controller(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _controller(_modules_loaded: int) -> Any:
    # Finding the libraries takes milliseconds, and only an import can bring a new one.
    return ThreadpoolController()
