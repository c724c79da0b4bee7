import importlib
import os
import subprocess
import sys

import pytest

from careo.execution.code_digest import code_digest
from tests.execution.probes import compare

SOURCE = """
import functools, threading
import numpy as np, pandas as pd
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

SCALE, TABLE, LOCK = 2, {"depth": 3}, threading.Lock()
CALLS, SEEN, TOTAL = [], {"fits": 0}, 0

@functools.cache
def helper(x, power=5):
    return x ** power + 7

class Base(BaseEstimator):
    limit = 11
    count = 0
    @property
    def offset(self):
        return 13

class Model(Base):
    "Some words."
    def __init__(self, weights=None, extra=None):
        self.weights, self.extra = weights, extra
    def fit(self, X, y):
        global TOTAL
        with LOCK:
            TOTAL += 1
            CALLS.append(1)
            SEEN["fits"] += 1
            TABLE["rows"] = len(y)
            Base.count += 1
        self.value_ = [helper(each) * SCALE for each in y if each not in {"a", "b", "c"}], TABLE["depth"], np.mean(y)

def shifter(by):
    return lambda X: X + by

weights = np.zeros(5000)
weights[2500] = 17
extra = [functools.partial(np.round, decimals=19), stats.norm(23), np.random.RandomState(29), pd.Series([31]), np.sin]
model = make_pipeline(FunctionTransformer(shifter(37)), Model(weights, extra))
"""


def built(source):
    namespace = {"__name__": "a_notebook"}
    exec(source, namespace)
    return namespace["model"]


@pytest.mark.parametrize(
    "edit",
    [
        *((str(number), "41") for number in ("= 2", '": 3', "=5", "+ 7", 11, 13, 17, 19, 23, 29, 31, 37)),
        ("np.mean", "np.median"),
        ("np.sin", "np.cos"),
        ("* SCALE", "/ SCALE"),
        ("extra))", "extra)).set_output(transform='pandas')"),
    ],
)
def test_any_edit_that_could_change_a_result_changes_the_key(edit):
    old, new = edit
    edited = SOURCE.replace(old, old.rstrip("0123456789") + new if new == "41" else new)
    assert edited != SOURCE
    assert code_digest(built(edited)) != code_digest(built(SOURCE))


def test_comments_do_not():
    assert code_digest(built("# A comment.\n\n" + SOURCE.replace("Some words", "Others"))) == code_digest(built(SOURCE))


SETTINGS = {
    "a module passed on": "import settings\ndef get(module): return module.LEVEL\ndef level(): return get(settings)",
    "a computed attribute": "import settings\ndef level(): return getattr(settings, 'level'.upper())",
    "a module as a default": "import settings\ndef level(module=settings): return module.LEVEL",
    "an import two files deep": "def level():\n    from relay import passed\n    return passed()",
    "an import by name": "import importlib\ndef level(): return importlib.import_module('settings').LEVEL",
    "a list that grows": "levels = [{value}]\ndef level():\n    levels.append(0)\n    return levels[0]",
    "a dict that is written": "P = dict(a={value})\ndef level(key='b'):\n    P[key] = 0\n    return P['a']",
    "a global that is assigned": "L = {value}\ndef level():\n    global L\n    L = max(L, 0)\n    return L",
    "a computed global": "L = {value}\ndef level(): return globals()['l'.upper()]",
    "its own module": "import sys\nL = {value}\ndef level(): return sys.modules[__name__].L",
    "a function's attribute": "def level(): return level.value\nlevel.value = {value}",
    "a dispatched function": (
        "import functools\n@functools.singledispatch\ndef of(x): return 0\nof.register(int, lambda x: {value})\n"
        "def level(): return of(1)"
    ),
    "a decorator's setting": (
        "import functools\nclass Plus:\n    def __init__(self, f): functools.update_wrapper(self, f)\n"
        "    def __call__(self): return self.__wrapped__() + self.by\nlevel = Plus(lambda: 0)\nlevel.by = {value}"
    ),
    "an expression": "L = {value}\ndef level(): return eval('L + 0')",
    "a frame's expression": (
        "import pandas\nL, TEXT = {value}, 'a * @L'\ndef level(): return pandas.DataFrame(dict(a=[1])).eval(TEXT)[0]"
    ),
}
CONSTANT = """
from sklearn.dummy import DummyRegressor
class Constant(DummyRegressor):
    def predict(self, X): return [level()] * len(X)
"""


@pytest.mark.parametrize("way", SETTINGS)
def test_an_edited_value_is_never_served_its_old_scores(way, tmp_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("LC_ALL", "C")
    sources = {
        "settings": "LEVEL = {value}",
        "relay": "from settings import LEVEL\ndef passed(): return LEVEL",
        "edited": CONSTANT + SETTINGS[way],
    }

    def predicted():
        result = compare({"model": sys.modules["edited"].Constant()}, store=tmp_path / "run", n_jobs=1)
        return set(result.predictions("model")["prediction"]), capsys.readouterr().err

    for value in (1, 2):
        for name, source in sources.items():
            (tmp_path / f"{name}.py").write_text(source.format(value=value))
        importlib.invalidate_caches()
        importlib.import_module("edited")
        try:
            assert predicted() == ({value}, "")
            # What the fits themselves changed is no edit.
            assert predicted() == ({value}, "Reused 4 stored fits, of 4.\n")
        finally:
            for name in sources:
                sys.modules.pop(name, None)


def test_a_file_imported_during_the_fit_counts(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    keys = set()
    for value in (1, 2):
        (tmp_path / "late_settings.py").write_text(f"VALUE = {value}")
        keys.add(code_digest(built("def model():\n    import late_settings")))
    assert len(keys) == 2


def test_the_key_is_the_same_in_another_process():
    code = f"from careo.execution.code_digest import code_digest\n{SOURCE}\nprint(code_digest(model))"
    env = os.environ | {"PYTHONHASHSEED": "12345"}
    ran = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True, check=True)
    assert ran.stdout.strip() == code_digest(built(SOURCE))
