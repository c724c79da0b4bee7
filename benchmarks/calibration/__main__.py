"""Run the study and print its tables as Markdown."""

import argparse
import json
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.calibration import study
from benchmarks.calibration.cells import EQUALS, POWER, REPORTED, SETTLING


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("only", nargs="*", help="run only the cells whose names contain one of these")
    parser.add_argument("--datasets", type=int, default=1000, help="data sets a cell")
    parser.add_argument("--settling", action="store_true", help="the cells on which the constants were chosen")
    parser.add_argument("--keep", type=Path, help="a JSON file of finished cells, from which to resume")
    options = parser.parse_args()
    kept = json.loads(options.keep.read_text()) if options.keep and options.keep.exists() else {}

    def measured(cells, measure):
        for cell in cells:
            key = f"{cell.key}, {options.datasets} data sets"
            if options.only and not any(part in cell.key for part in options.only):
                continue
            if key not in kept:
                kept[key] = measure(cell, options.datasets)
                if options.keep:
                    options.keep.write_text(json.dumps(kept))
            yield cell, kept[key]

    cells = SETTLING if options.settling else REPORTED
    for heavy in (False, True):
        _header(
            "Heavy tails" if heavy else "Data", "Rows", "Splits", "Metric", "Score", "Gap", "Ratio", "Textbook", "Width"
        )
        for cell, rows in measured([c for c in cells if c.heavy_tailed == heavy], partial(study.coverage, fits=400)):
            for row in rows:
                rates = (
                    "–" if row[key] is None else f"{row[key]:.1f}" for key in ("score", "gap", "ratio", "textbook")
                )
                _line(cell.name, f"{cell.n:,}", cell.plan, row["metric"], *rates, f"{row['width']:.2f}")
    if options.settling:
        return
    _header("Equal models", "Rows", "Splits", "Metric", "Any beaten", "Winner's bias", "After correction")
    for cell, row in measured(EQUALS, study.false_verdicts):
        figures = f"{row['wrong']:.1f}", f"{row['bias']:+.3f}", f"{row['corrected']:+z.3f}"
        _line(cell.name, cell.n, cell.plan, cell.metrics[0], *figures)
    methods = ("auto", "corrected_t", "5x2cv_t", "5x2cv_f")
    _header("Power", "Rows", "Splits", "Metric", *methods)
    for cell, row in measured([POWER], partial(study.power, methods=methods)):
        _line(cell.name, cell.n, cell.plan, cell.metrics[0], *(f"{row[method]:.1f}" for method in methods))


def _header(*titles):
    print()
    _line(*titles)
    print("|---|--:|---|---|" + "--:|" * (len(titles) - 4))


def _line(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
