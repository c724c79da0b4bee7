"""Keys that change when a model's or a metric's results could: with its parameters, its code and its libraries.

They are the same in every process, which neither `repr` nor a pickle is.
"""

import copyreg
import dis
import hashlib
import re
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.utils import check_random_state

from careo import __version__
from careo.core.metrics import BuiltInMetric, Metric
from careo.execution.experiment import Experiment
from careo.execution.own_code import KNOWN_LIBRARIES, is_own, is_own_file, package_of
from careo.store.fingerprint import digest_of_values

_NOT_BEHAVIOUR = {
    *("__annotations__", "__dict__", "__doc__", "__firstlineno__", "__module__", "__slotnames__", "__weakref__"),
    *("__static_attributes__", "__annotate_func__", "__annotations_cache__", "__dataclass_fields__", "_abc_impl"),
}
_SETTINGS_THAT_MATTER = ("transform_output", "enable_metadata_routing", "assume_finite")
_ADDING_METHODS = {"add", "append", "extend"}


def model_keys(experiment: Experiment, data_digest: str, taken: Collection[str] = ()) -> dict[str, str]:
    """Names play no part, so a renamed model is not fitted again. Equal models are told apart by a count."""
    config = [get_config()[name] for name in _SETTINGS_THAT_MATTER]
    shared = (data_digest, experiment.seed, experiment.workers.engine, config, _form(experiment.data.X), __version__)
    keys: dict[str, str] = {}
    for candidate in experiment.candidates:
        estimator = candidate.estimator
        with suppress(Exception):  # One that cannot be cloned fails later, as a fit.
            estimator = clone(estimator)
        key = digest = _digest((estimator, shared))
        twins = 1
        while key in taken or key in keys.values():
            twins += 1
            key = f"{digest}-{twins}"
        keys[candidate.name] = key
    return keys


def metric_key(metric: Metric) -> str:
    return (
        metric.name
        if isinstance(metric, BuiltInMetric)
        else f"own-{_digest((metric.name, metric.function, metric.needs))}"
    )


def _form(X: Any) -> Any:
    """What an estimator can see of the features beside their values."""
    index = digest_of_values(X.index) if hasattr(X, "iloc") else None
    return type(X).__name__, [str(kind) for kind in X.dtypes] if hasattr(X, "columns") else None, index


def _digest(thing: Any) -> str:
    walk = _Walk(frozenset())
    description = walk.describe(thing)
    if walk.written:
        # What the code itself keeps changing, such as a counter or a cache, is state and not a setting.
        description = _Walk(frozenset(walk.written)).describe(thing)
    return hashlib.sha256(repr(description).encode()).hexdigest()[:24]


class _Walk:
    """Describes anything as nested plain values: an object by what would rebuild it, a user's code by its bytecode."""

    def __init__(self, ignored: frozenset[str]) -> None:
        self.written: set[str] = set()
        self._ignored = ignored
        self._code_seen: dict[int, Any] = {}
        self._inside: list[int] = []

    def describe(self, thing: Any) -> Any:
        if thing is None or type(thing) in (bool, int, float, complex, str, bytes):
            return thing
        if id(thing) in self._inside:
            return "cycle", len(self._inside) - self._inside.index(id(thing))
        self._inside.append(id(thing))
        try:
            return self._describe(thing)
        finally:
            self._inside.pop()

    def _describe(self, thing: Any) -> Any:
        kind = type(thing)
        if kind in (list, tuple):
            return kind.__name__, [self.describe(each) for each in thing]
        if kind in (set, frozenset):
            return "set", sorted(repr(self.describe(each)) for each in thing)
        if kind is dict:
            return "dict", [(self.describe(key), self.describe(value)) for key, value in thing.items()]
        if isinstance(thing, np.ndarray) and thing.dtype.hasobject:
            return "objects", self.describe(thing.tolist())
        if isinstance(thing, np.ndarray | np.generic) or _is_table(thing):
            index = digest_of_values(thing.index) if hasattr(thing, "iloc") else None
            return kind.__name__, digest_of_values(thing), index
        if thing is check_random_state(None):  # SciPy's distributions hold it. It is seeded anew for each fit.
            return "the global generator"
        if isinstance(thing, ModuleType):
            return _installed(thing.__name__)
        if isinstance(thing, type | FunctionType):
            return self._code(thing)
        if isinstance(thing, MethodType):
            return self.describe((thing.__self__, thing.__func__))
        if isinstance(thing, property):
            return self.describe((thing.fget, thing.fset))
        if isinstance(thing, cached_property):
            return self.describe(thing.func)
        # Static and class methods, and functions behind a cache or a compiler.
        if callable(wrapped := getattr(thing, "__wrapped__", None)) and not hasattr(thing, "get_params"):
            return kind.__name__, self.describe(wrapped)
        return self._object(thing)

    def _object(self, thing: Any) -> Any:
        try:
            reduce = copyreg.dispatch_table.get(type(thing))
            recipe: Any = reduce(thing) if reduce else thing.__reduce_ex__(4)
        except Exception:  # A lock, a connection or the like.
            return self.describe(type(thing)), re.sub(r"0x[0-9a-fA-F]+", "", repr(thing))
        if isinstance(recipe, str):
            return recipe
        parts = [list(part) if isinstance(part, Iterator) else part for part in recipe]
        if len(parts) > 2 and isinstance(parts[2], dict):
            parts[2] = dict(sorted(parts[2].items(), key=lambda item: str(item[0])))
        return self.describe(parts)

    def _code(self, code: type | FunctionType) -> Any:
        # A decorated function claims the module of the one that it wraps.
        module = (code.__module__ if isinstance(code, type) else code.__globals__.get("__name__")) or "__main__"
        if not is_own(module):
            # A library's function may be a closure around the user's values.
            closure = self._named(_closure(code)) if "<locals>" in code.__qualname__ else None
            wrapped = getattr(code, "__wrapped__", None) if isinstance(code, FunctionType) else None
            return _installed(module), code.__qualname__, closure, self.describe(wrapped)
        if id(code) in self._code_seen:
            return "again", code.__qualname__
        self._code_seen[id(code)] = code
        if isinstance(code, type):
            members = {name: value for name, value in vars(code).items() if name not in _NOT_BEHAVIOUR}
            return code.__name__, self.describe(code.__bases__), self._named(members)
        return self._function(code)

    def _function(self, function: FunctionType) -> Any:
        codes = list(_nested(function.__code__))
        steps = [step for code in codes for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        self.written.update(_written_names(steps))
        loaded = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        used = {name: function.__globals__[name] for name in loaded & function.__globals__.keys()} | _closure(function)
        attributes = {name for code in codes for name in code.co_names}
        modules = [value for value in used.values() if isinstance(value, ModuleType)]
        for module in modules:
            if is_own(module.__name__) or not hasattr(module, "__file__"):
                members = {name: value for name, value in vars(module).items() if name in attributes}
                used |= {f"{module.__name__}.{name}": value for name, value in members.items()}
                modules += [m for m in members.values() if isinstance(m, ModuleType) and m not in modules]
        imported = sorted({step.argval for step in steps if step.opname == "IMPORT_NAME"})
        return (
            [(step.opname, self._operand(step)) for step in steps if step.opname != "NOP"],
            [(code.co_varnames, code.co_exceptiontable) for code in codes],
            self.describe((function.__defaults__, function.__kwdefaults__)),
            self._named(used),
            [_source_digest(name or function.__module__) for name in imported],
        )

    def _operand(self, step: dis.Instruction) -> Any:
        return None if isinstance(step.argval, CodeType) else self.describe(step.argval)

    def _named(self, values: Mapping[str, Any]) -> Any:
        kept = sorted(n for n, value in values.items() if callable(value) or n.rpartition(".")[2] not in self._ignored)
        return [(name, self.describe(self._settings(name.rpartition(".")[2], values[name]))) for name in kept]

    def _settings(self, name: str, value: Any) -> Any:
        """Code that writes one entry of a dict leaves the others as settings."""
        if not isinstance(value, dict) or not any(ignored.startswith(f"{name}[") for ignored in self._ignored):
            return value
        return {key: each for key, each in value.items() if f"{name}[{key!r}]" not in self._ignored}


def _is_table(thing: Any) -> bool:
    library = package_of(type(thing).__module__)
    return (
        library in ("pandas", "polars", "scipy") and not isinstance(thing, type) and bool(getattr(thing, "shape", ()))
    )


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _closure(function: Any) -> dict[str, Any]:
    cells = {}
    if isinstance(function, FunctionType):
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # It is still empty.
                cells[name] = cell.cell_contents
    return cells


def _written_names(steps: list[dis.Instruction]) -> Iterator[str]:
    """Names outside the function that it changes: `count += 1`, `Model.count += 1`, `log.append(x)`, `cache[k] = v`."""
    for i, step in enumerate(steps):
        if step.opname == "STORE_GLOBAL":
            yield step.argval
        if step.opname not in ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_ATTR"):
            continue
        after = steps[i + 1 : i + 6]
        if step.opname == "LOAD_ATTR" and steps[i - 1].opname == "COPY" and "FAST" not in steps[i - 2].opname:
            yield step.argval
        if after[0].opname in ("LOAD_METHOD", "LOAD_ATTR") and after[0].argval in _ADDING_METHODS:
            yield step.argval
        if after[0].opname.startswith(("LOAD_FAST", "LOAD_CONST", "LOAD_SMALL_INT")) and isinstance(after[0].arg, int):
            rest = [(each.opname, each.arg) for each in after[1:] if each.opname != "LOAD_ATTR"]
            is_one_key = after[0].opname.count("LOAD") == 1
            if is_one_key and rest and (rest[0][0] == "STORE_SUBSCR" or rest[0] == ("COPY", 2)):
                yield step.argval if "FAST" in after[0].opname else f"{step.argval}[{after[0].argval!r}]"


def _installed(module: str) -> Any:
    """A module's name and version. Less known packages are often reinstalled under one version, so also its text."""
    package = package_of(module)
    if is_own(module) or package in sys.stdlib_module_names:
        return module
    version = str(getattr(sys.modules.get(package), "__version__", ""))
    file = None if package in KNOWN_LIBRARIES else getattr(sys.modules[module], "__file__", None)
    return module, version, _digest_of_files([Path(file)] if file else [])


def _source_digest(module: str) -> str | None:
    """For an import inside a function, which may not have run yet: the text of the user's file or package."""
    try:
        spec = find_spec(package_of(module))
    except (ImportError, ValueError):
        return None
    if spec is None or package_of(module) in KNOWN_LIBRARIES:
        return None
    folders = [Path(folder) for folder in spec.submodule_search_locations or () if is_own_file(folder)]
    files = [file for folder in folders for file in sorted(folder.rglob("*.py"))]
    if spec.has_location and spec.origin and is_own_file(spec.origin):
        files.append(Path(spec.origin))
    return _digest_of_files(files)


def _digest_of_files(files: list[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files if file.is_file())).hexdigest()
