"""Our own threads, and those inside BLAS and OpenMP."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def threads_for(n_rows: int) -> int:
    """For passes over so many rows. They are bound by memory, so more than two gain little."""
    return 2 if n_rows > 200_000 else 1


def in_threads(function: Callable[[Item], Outcome], items: Sequence[Item], threads: int) -> Iterator[Outcome]:
    """Like `map`, in order, for a function that releases the GIL."""
    if threads == 1 or len(items) < 3:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)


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
