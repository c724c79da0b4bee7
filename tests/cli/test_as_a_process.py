"""What the command and the library do to, and suffer from, the process around them."""

import os
import signal
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info

from tests.execution.probes import Probe, assert_same, compare

posix = pytest.mark.skipif(os.name != "posix", reason="uses signals and descriptors")

ENDLESS = """
import sys
from sklearn.svm import SVC
fit = SVC.fit
SVC.fit = lambda *given: print("fitting", file=sys.stderr, flush=True) or fit(*given)
"""
CALLS = {
    "library": "import careo\ncareo.compare('svm:kernel=linear:C=1e9', careo.read_table('noise.csv'), 'y', cv=2)",
    "command": "from careo.cli.main import run\nrun()",
}


@pytest.fixture
def folder(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(2000, 8))).add_prefix("x").assign(y=rng.integers(2, size=2000))
    frame.to_csv(tmp_path / "noise.csv", index=False)
    # As a user's own class it stays on the main thread, where nothing can interrupt it.
    (tmp_path / "own.py").write_text(
        "from sklearn.svm import SVC\nclass Own(SVC): ...\nmodels = [Own(kernel='linear', C=1e9)]"
    )
    return tmp_path


@posix
@pytest.mark.parametrize("call", CALLS)
def test_ctrl_c_stops_a_fit_in_compiled_code(call, folder):
    arguments = ["compare", "noise.csv", "--target", "y", "--models-from", "own.py", "--jobs", "1"]
    code = f"import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler){ENDLESS}{CALLS[call]}"
    with subprocess.Popen([sys.executable, "-c", code, *arguments], cwd=folder, stderr=subprocess.PIPE) as process:
        try:
            assert b"fitting\n" in process.stderr
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) in (130, -signal.SIGINT)
        finally:
            process.kill()


@posix
@pytest.mark.parametrize("how", ["a broken pipe", "closed"])
def test_nobody_reading_costs_no_file_and_no_exit_code(how, folder):
    arguments = ["compare", "noise.csv", "--target", "y", "--model", "ridge", "--folds", "3", "-o", "run"]
    reading, writing = os.pipe()
    os.close(reading)
    streams = {"preexec_fn": lambda: os.close(1)} if how == "closed" else {"stdout": writing, "stderr": writing}
    done = subprocess.run([sys.executable, "-m", "careo", *arguments, "--report", "r.md"], cwd=folder, **streams)
    os.close(writing)
    assert done.returncode == 0 and (folder / "r.md").exists() and (folder / "run" / "report.html").exists()


def test_calls_from_several_threads_leave_the_process_as_it_was():
    def run(seed):
        return compare(["tree", "linear", Probe(seconds=0.002)], random_state=seed, n_jobs=1)

    alone = [run(seed) for seed in range(8)]
    with warnings.catch_warnings(record=True, action="once") as shown:
        before = threadpool_info(), list(warnings.filters)
        with ThreadPoolExecutor(4) as pool:
            together = list(pool.map(run, range(8)))
        warnings.warn("still heard", stacklevel=1)
        assert (threadpool_info(), warnings.filters) == before
    assert [str(each.message) for each in shown] == ["still heard"]
    for one, other in zip(alone, together, strict=True):
        assert_same(one, other)


@pytest.mark.parametrize("option", ["--group", "--time", "--target"])
def test_a_second_column_is_not_silently_taken_for_the_first(option, folder, cli):
    done = cli("check", folder / "noise.csv", "--target", "y", option, "x1", f"{option}=x2")
    assert done.code == 2 and f"{option} is given" in done.err
