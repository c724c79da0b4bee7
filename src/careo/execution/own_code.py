"""Telling a user's own code, which can change at any time, from installed libraries."""

import io
import pickle
import sys
import sysconfig
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from careo.core.candidate import KNOWN_LIBRARIES


def package_of(module: str) -> str:
    return module.partition(".")[0]


def is_own(name: str) -> bool:
    """Whether the module is a script, a notebook or a file that was not installed."""
    if package_of(name) in KNOWN_LIBRARIES or name == "builtins":
        return False
    module = sys.modules.get(name)
    if module is None or name == "__main__":
        return True
    # Through vars, since lazy modules answer any attribute by importing.
    attributes = vars(module) if isinstance(module, ModuleType) else {}
    if file := attributes.get("__file__"):
        return is_own_file(file)
    return attributes.get("__spec__") is None


@cache
def is_own_file(file: str) -> bool:
    path = Path(file)
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    return not installed and not path.is_relative_to(sysconfig.get_path("stdlib"))


def own_modules() -> list[ModuleType]:
    """The loaded modules that are the user's own Python files."""
    return [
        module
        for name, module in sys.modules.copy().items()
        if type(module) is ModuleType
        and name == module.__name__ != "__main__"
        and str(vars(module).get("__file__")).endswith(".py")
        and is_own(name)
    ]


def modules_behind(thing: Any) -> set[str] | None:
    """The modules of all classes and functions inside an estimator. None if it cannot be taken apart."""
    modules: set[str] = set()

    class Collector(pickle.Pickler):
        def persistent_id(self, obj: Any) -> str | None:
            if not isinstance(obj, type | FunctionType):
                return None
            modules.add(obj.__module__ or "__main__")
            return ""

    try:
        Collector(io.BytesIO(), protocol=5, buffer_callback=lambda _: None).dump(thing)
    except Exception:
        return None
    return modules
