"""Writing the digits report in a fresh process, so that loading matplotlib counts."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.measure import Row, shared_data, timed

_LIMIT = 3.0


def _careo(*arguments):
    subprocess.run([sys.executable, "-m", "careo", *map(str, arguments)], capture_output=True, check=True)


def digits():
    folder = shared_data() / "digits"
    data = (folder / "zip.train.gz", "--holdout", folder / "zip.test.gz", "--target", "0", "--classes", "5,6")
    with tempfile.TemporaryDirectory() as temporary:
        run, page = Path(temporary, "run"), Path(temporary, "report.html")
        _careo("compare", *data, "--model", "linear", "--model", "knn:k=1,3,5,7,9,11,13,15", "--no-scale", "-o", run)
        seconds, _ = timed(lambda: _careo("report", run, "-o", page), repeats=3)
        note = f"reference: the limit; the whole `careo report` command; {page.stat().st_size / 1000:.0f} kB"
    yield Row("HTML report: digits, 9 models", _LIMIT, seconds, "under 3 s and 1 MB", note)


CASES = {"digits": digits}
