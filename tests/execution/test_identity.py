import os
import subprocess
import sys

import pytest

from careo.execution.identity import _digest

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
    assert _digest(built(edited)) != _digest(built(SOURCE))


def test_comments_and_counters_do_not():
    used = built("# A comment.\n\n" + SOURCE.replace("Some words", "Others"))
    type(used[-1])().fit(None, [1, 2])
    assert _digest(used) == _digest(built(SOURCE))


def test_a_file_imported_during_the_fit_counts(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    keys = set()
    for value in (1, 2):
        (tmp_path / "late_settings.py").write_text(f"VALUE = {value}")
        keys.add(_digest(built("def model():\n    import late_settings")))
    assert len(keys) == 2


def test_the_key_is_the_same_in_another_process():
    code = f"from careo.execution.identity import _digest\n{SOURCE}\nprint(_digest(model))"
    env = os.environ | {"PYTHONHASHSEED": "12345"}
    ran = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True, check=True)
    assert ran.stdout.strip() == _digest(built(SOURCE))
