"""Reading a file against pandas."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import careo
from benchmarks.speed.measure import Row, shared_data, warm

# Linux keeps the peak of this process alone here; getrusage would report the parent's too.
_PEAK = """
import pathlib, sys, careo.tables.read as table
peak = lambda: int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
before = peak()
table.read_table(sys.argv[1])
print((peak() - before) / 1024)
"""


def _write(path, n_rows):
    """Five measurements, three counts, two labels and an identifier."""
    rng = np.random.default_rng(0)
    columns = {"id": np.arange(n_rows)}
    columns |= {f"x{j}": rng.normal(size=n_rows).round(5) for j in range(5)}
    columns |= {f"n{j}": rng.integers(0, 1000, n_rows) for j in range(3)}
    columns |= {"city": rng.choice(["Lima", "Quito", "La Paz"], n_rows), "churn": rng.choice(["yes", "no"], n_rows)}
    csv.write_csv(pa.table(columns), path, csv.WriteOptions(quoting_style="none"))
    return path


def _megabytes(path):
    return float(subprocess.run([sys.executable, "-c", _PEAK, path], capture_output=True, check=True).stdout)


def clean_csv():
    with tempfile.TemporaryDirectory() as folder:
        for n_rows in (250_000, 1_000_000):
            path = _write(Path(folder) / "clean.csv", n_rows)
            theirs, expected = warm(lambda path=path: pd.read_csv(path))
            ours, frame = warm(lambda path=path: careo.read_table(path))
            pd.testing.assert_frame_equal(frame, expected)
            note = f"against pandas.read_csv; a file of {path.stat().st_size / 2**20:.0f} MiB"
            note += f", read in {_megabytes(path):.0f} MiB" if sys.platform == "linux" else ""
            target = "at most 2x pandas' time" if n_rows == 1_000_000 else ""
            yield Row(f"read a clean CSV, {n_rows:,} x 11", theirs, ours, target, note)


def digit_files():
    paths = [shared_data() / "digits" / f"zip.{part}.gz" for part in ("train", "test")]
    theirs, _ = warm(lambda: [pd.read_csv(path, sep=" ", header=None) for path in paths])
    ours, _ = warm(lambda: [careo.read_table(path) for path in paths])
    yield Row("read the two digits files, gzip, 9,298 x 257", theirs, ours, note="against pandas, told the dialect")


CASES = {"clean-csv": clean_csv, "digit-files": digit_files}
