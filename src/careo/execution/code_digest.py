"""A digest of an estimator or a function that changes whenever its behaviour could.

It is the same in every process, which neither `repr` nor a pickle is. In doubt it takes in too much: that costs a
refit, while too little would serve stale scores.
"""

import ast
import copyreg
import dis
import hashlib
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any
from uuid import uuid4

import numpy as np
from sklearn.utils import check_random_state

from careo.core.candidate import KNOWN_LIBRARIES
from careo.execution.own_code import is_own, is_own_file, package_of
from careo.store.fingerprint import digest_of_values

_NOT_BEHAVIOUR = {
    *("__annotations__", "__dict__", "__doc__", "__firstlineno__", "__module__", "__slotnames__", "__weakref__"),
    *("__static_attributes__", "__annotate_func__", "__annotations_cache__", "__dataclass_fields__", "_abc_impl"),
}
_WHOLE_NAMESPACE = {"globals", "__globals__", "f_globals"}
_EVALUATING_TEXT = {"eval", "exec", "query", "evaluate"}
_IMPORTING_BY_NAME = {"import_module", "__import__"}
# As pandas and model formulas refer to the caller's names: `@limit`, `clip(x)`.
_REFERENCE_IN_TEXT = re.compile(r"(?<=@)\w+|\b\w+(?=\()")
_LONGEST_EXPRESSION = 2000


def code_digest(thing: Any) -> str:
    walk = _Walk()
    try:
        description = walk.describe(thing)
        if reached_by_text := walk.reached_by_text():
            description = description, reached_by_text
    except RecursionError:
        return uuid4().hex[:24]  # Too deep to be sure of, so it matches nothing.
    return hashlib.sha256(repr(description).encode()).hexdigest()[:24]


class _Walk:
    """Describes anything as nested plain values: an object by what would rebuild it, a user's code by its bytecode."""

    def __init__(self) -> None:
        self._code_seen: dict[int, Any] = {}
        self._inside: list[int] = []
        self._texts: set[str] = set()
        self._functions: list[FunctionType] = []

    def describe(self, thing: Any) -> Any:
        if type(thing) is str and len(thing) < _LONGEST_EXPRESSION:
            self._texts.add(thing)
        if thing is None or type(thing) in (bool, int, float, complex, str, bytes):
            return thing
        if id(thing) in self._inside:
            return "cycle", len(self._inside) - self._inside.index(id(thing))
        self._inside.append(id(thing))
        try:
            return self._describe(thing)
        finally:
            self._inside.pop()

    def reached_by_text(self) -> list[Any]:
        """The globals that some text names. Describing them may bring more functions, which the loop then reaches."""
        reached = []
        for function in self._functions:
            evaluates = not _EVALUATING_TEXT.isdisjoint(_names_in(function))
            text = " ".join(self._texts) if evaluates else " ".join(_texts_in(function))
            words = set(_REFERENCE_IN_TEXT.findall(text))
            if evaluates:
                words.update(re.findall(r"\w+", " ".join(_texts_in(function))))
            if named := words & function.__globals__.keys():
                reached.append(self._named({name: function.__globals__[name] for name in named}))
        return reached

    def _describe(self, thing: Any) -> Any:
        kind = type(thing)
        if kind in (list, tuple):
            return kind.__name__, [self.describe(each) for each in thing]
        if kind in (set, frozenset):
            return "set", sorted(repr(self.describe(each)) for each in thing)
        if kind in (dict, MappingProxyType):
            return "dict", [(self.describe(key), self.describe(value)) for key, value in list(thing.items())]
        if isinstance(thing, np.ndarray) and thing.dtype.hasobject:
            return "objects", self.describe(thing.tolist())
        if isinstance(thing, np.ndarray | np.generic) or _is_table(thing):
            index = digest_of_values(thing.index) if hasattr(thing, "iloc") else None
            return kind.__name__, digest_of_values(thing), index
        if thing is check_random_state(None):  # SciPy's distributions hold it. It is seeded anew for each fit.
            return "the global generator"
        if isinstance(thing, ModuleType):
            return self._module(thing)
        if isinstance(thing, type | FunctionType):
            return self._code(thing)
        if isinstance(thing, MethodType):
            return self.describe((thing.__self__, thing.__func__))
        if isinstance(thing, property):
            return self.describe((thing.fget, thing.fset))
        if isinstance(thing, cached_property):
            return self.describe(thing.func)
        # Static and class methods, and functions behind a cache or a compiler.
        is_library_wrapper = not is_own(kind.__module__) and not hasattr(thing, "get_params")
        if is_library_wrapper and callable(wrapped := getattr(thing, "__wrapped__", None)):
            return kind.__name__, self.describe(wrapped)
        return self._object(thing)

    def _object(self, thing: Any) -> Any:
        try:
            reduce = copyreg.dispatch_table.get(type(thing))
            recipe: Any = reduce(thing) if reduce else thing.__reduce_ex__(4)
        except Exception:  # A lock, a connection or the like.
            attributes = self._named(getattr(thing, "__dict__", {})) if is_own(type(thing).__module__) else None
            return self.describe(type(thing)), re.sub(r"0x[0-9a-fA-F]+", "", repr(thing)), attributes
        if isinstance(recipe, str):
            return recipe
        parts = [list(part) if isinstance(part, Iterator) else part for part in recipe]
        if len(parts) > 2 and isinstance(parts[2], dict):
            parts[2] = dict(sorted(parts[2].items(), key=lambda item: str(item[0])))
        return self.describe(parts)

    def _module(self, module: ModuleType) -> Any:
        """Code that holds one of the user's modules can read anything in it."""
        if not is_own(module.__name__) and not _holds_own_files(module):
            return _installed(module.__name__)
        if self._is_seen(module):
            return "again", module.__name__
        return module.__name__, self._namespace(vars(module))

    def _code(self, code: type | FunctionType) -> Any:
        # A decorated function claims the module of the one that it wraps.
        module = (code.__module__ if isinstance(code, type) else code.__globals__.get("__name__")) or "__main__"
        if not is_own(module):
            # A library's function may be a closure around the user's values or functions.
            holds_users = "<locals>" in code.__qualname__ or is_own(code.__module__ or "__main__")
            closure = self._named(_closure(code)) if holds_users else None
            wrapped = getattr(code, "__wrapped__", None) if isinstance(code, FunctionType) else None
            return _installed(module), code.__qualname__, closure, self.describe(wrapped)
        if self._is_seen(code):
            return "again", code.__qualname__
        members = self._named({name: value for name, value in vars(code).items() if name not in _NOT_BEHAVIOUR})
        if isinstance(code, type):
            return code.__name__, self.describe((type(code), code.__bases__)), members
        return self._function(code), members

    def _function(self, function: FunctionType) -> Any:
        self._functions.append(function)
        codes, names = list(_nested(function.__code__)), _names_in(function)
        steps = [step for code in codes for step in dis.get_instructions(code)]
        steps = [step for step in steps if step.opname not in ("EXTENDED_ARG", "NOP")]
        loaded = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        used = {name: function.__globals__[name] for name in loaded & function.__globals__.keys()} | _closure(function)
        sees_everything = bool(names & _WHOLE_NAMESPACE) or {"sys", "modules"} <= names
        return (
            [
                (step.opname, None if isinstance(step.argval, CodeType) else self.describe(step.argval))
                for step in steps
            ],
            [(code.co_varnames, code.co_exceptiontable) for code in codes],
            self.describe((function.__defaults__, function.__kwdefaults__)),
            self._named(used),
            self._namespace(function.__globals__) if sees_everything else None,
            [self._imported(name) for name in sorted(_imports_of(function, steps))],
        )

    def _imported(self, name: str) -> Any:
        """For an import inside a function. This process would take the module from memory, and a worker from disk."""
        if not (on_disk := _sources_from(name)):
            return None
        try:
            return on_disk, self.describe(import_module(name))
        except Exception:  # It is no module, or the fit will report why it cannot be imported.
            return on_disk

    def _namespace(self, namespace: Mapping[str, Any]) -> Any:
        return self._named({name: value for name, value in namespace.items() if not name.startswith("__")})

    def _named(self, values: Mapping[str, Any]) -> Any:
        return [(name, self.describe(values[name])) for name in sorted(values)]

    def _is_seen(self, code: Any) -> bool:
        """From now on it is."""
        was_seen = id(code) in self._code_seen
        self._code_seen[id(code)] = code
        return was_seen


def _is_table(thing: Any) -> bool:
    is_of_a_table_library = package_of(type(thing).__module__) in ("pandas", "polars", "scipy")
    return is_of_a_table_library and not isinstance(thing, type) and bool(getattr(thing, "shape", ()))


def _holds_own_files(module: ModuleType) -> bool:
    """For a folder without an `__init__.py`."""
    attributes = vars(module)
    return not attributes.get("__file__") and any(map(is_own_file, attributes.get("__path__", ())))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _names_in(function: FunctionType) -> set[str]:
    return {name for code in _nested(function.__code__) for name in code.co_names}


def _texts_in(function: FunctionType) -> list[str]:
    constants = (constant for code in _nested(function.__code__) for constant in code.co_consts)
    return [each for each in constants if isinstance(each, str) and each != function.__doc__]


def _closure(function: Any) -> dict[str, Any]:
    cells = {}
    if isinstance(function, FunctionType):
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # It is still empty.
                cells[name] = cell.cell_contents
    return cells


def _imports_of(function: FunctionType, steps: list[dis.Instruction]) -> set[str]:
    """Every name that the function's imports could stand for, absolute or relative."""
    package, module, written = function.__globals__.get("__package__") or "", "", set()
    for step in steps:
        if step.opname == "IMPORT_NAME":
            module = step.argval
            written.add(module)
        elif step.opname == "IMPORT_FROM":
            written.add(f"{module}.{step.argval}".lstrip("."))
    if _IMPORTING_BY_NAME & _names_in(function):
        written.update(text for text in _texts_in(function) if re.fullmatch(r"\w[\w.]*", text))
    parts = package.split(".") if package else []
    parents = [".".join(parts[:depth]) for depth in range(len(parts) + 1)]
    return {f"{parent}.{name}".strip(".") for parent in parents for name in written} - {""}


def _sources_from(name: str) -> list[tuple[str, str]]:
    """The syntax of one of the user's modules, and of all the others that it imports in turn."""
    sources, waiting, tried = {}, [name], set()
    while waiting:
        name = waiting.pop()
        if name in tried or (file := _own_file_of(name)) is None:
            continue
        tried.add(name)
        try:
            tree = ast.parse(file.read_bytes())
        except (SyntaxError, ValueError):
            sources[name] = _digest_of_file(file)
            continue
        sources[name] = hashlib.sha256(ast.dump(tree).encode()).hexdigest()
        parent = name.rpartition(".")[0]
        waiting += [parent, *_imports_in(tree, name if file.stem == "__init__" else parent)]
    return sorted(sources.items())


def _imports_in(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (module, *(f"{module}.{alias.name}" for alias in node.names))


def _own_file_of(name: str) -> Path | None:
    """Looking for a submodule imports its package, so a library's is never looked for."""
    if not name or package_of(name) in KNOWN_LIBRARIES:
        return None
    try:
        top = find_spec(package_of(name))
        places = [] if top is None else [top.origin] if top.has_location else top.submodule_search_locations or []
        if not any(map(is_own_file, places)):
            return None
        spec = find_spec(name)
    except Exception:  # Such as a name that is a function, and no module.
        return None
    return Path(spec.origin) if spec and spec.has_location and spec.origin else None


def _installed(module: str) -> Any:
    """A module's name and version. Less known packages are often reinstalled under one version, so also its text."""
    package = package_of(module)
    if package in sys.stdlib_module_names:
        return module
    version = str(getattr(sys.modules.get(package), "__version__", ""))
    file = None if package in KNOWN_LIBRARIES else getattr(sys.modules[module], "__file__", None)
    return module, version, _digest_of_file(Path(file) if file else None)


def _digest_of_file(file: Path | None) -> str:
    return hashlib.sha256(file.read_bytes() if file and file.is_file() else b"").hexdigest()
