"""Control of the thread pools inside BLAS and OpenMP."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController


@contextmanager
def one_native_thread() -> Iterator[None]:
    """Sums and distance ties depend on how many threads share them; on one, results are the same anywhere.

    Also a decorator. On a busy machine, waking a second thread for a short sum costs a hundred times the sum.
    """
    with _controller(len(sys.modules)).limit(limits=1):
        yield


@lru_cache(maxsize=1)
def _controller(_modules_loaded: int) -> Any:
    # Finding the libraries takes milliseconds, and only an import can bring a new one.
    return ThreadpoolController()
