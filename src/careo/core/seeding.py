"""Reproducible randomness for code that was given no seed."""

import random
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from careo.core.errors import InputError
from careo.core.splits import HOLDOUT

_generators_in_use = threading.RLock()


def resolve_seed(random_state: object) -> int:
    if random_state is None:
        return int(np.random.default_rng().integers(2**31))
    if not isinstance(random_state, int | np.integer) or not 0 <= int(random_state) < 2**32:
        raise InputError(f"the seed must be a whole number from 0 to 2**32 - 1; got {random_state!r}.")
    return int(random_state)


def split_seed(run_seed: int, split_number: int) -> int:
    """The same for every model, so that a model against itself is identical."""
    return int(np.random.SeedSequence([run_seed, split_number - HOLDOUT]).generate_state(1)[0] >> 1)


@contextmanager
def global_seed(seed: int) -> Iterator[None]:
    """Unseeded splitters and estimators draw from the global generators. The user's states are put back.

    There is one set of them, so threads take turns.
    """
    with _generators_in_use, _torch_seed(seed):
        state, python_state = np.random.get_state(), random.getstate()  # noqa: NPY002
        np.random.seed(seed)  # noqa: NPY002
        random.seed(seed)
        try:
            yield
        finally:
            np.random.set_state(state)  # noqa: NPY002
            random.setstate(python_state)


@contextmanager
def _torch_seed(seed: int) -> Iterator[None]:
    """Of its generator for the CPU, if the user's code has loaded it."""
    generator = getattr(sys.modules.get("torch"), "default_generator", None)
    if generator is None:
        yield
        return
    state = generator.get_state()
    generator.manual_seed(seed)
    try:
        yield
    finally:
        generator.set_state(state)
