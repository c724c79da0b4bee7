"""Run the study and print its tables as Markdown."""

import argparse
import json
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.calibration import study
from benchmarks.calibration.cells import EQUALS, HALF_SAMPLES, POWER, REPORTED, TUNING

FITS_FOR_THE_TRUTH = 200


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("only", nargs="*", help="run only the cells whose names contain one of these")
    parser.add_argument("--datasets", type=int, default=400, help="data sets a cell; dear cells get fewer")
    parser.add_argument("--tuning", action="store_true", help="the cells on which the constants were chosen")
    parser.add_argument("--keep", type=Path, help="a JSON file of finished cells, from which to resume")
    options = parser.parse_args()
    kept = json.loads(options.keep.read_text()) if options.keep and options.keep.exists() else {}

    def once(key, measure, *arguments):
        if key not in kept:
            kept[key] = measure(*arguments)
            if options.keep:
                options.keep.write_text(json.dumps(kept))
        return kept[key]

    def wanted(cells):
        named = [cell for cell in cells if not options.only or any(part in cell.key for part in options.only)]
        return [(cell, round(options.datasets / cell.cost)) for cell in named if getattr(cell.world, "is_there", True)]

    def coverage(title, cells, method="auto"):
        columns = ["score", "gap", "ratio", "textbook", "width", "gap_width", "power"]
        columns = columns if method == "auto" else ["gap", "gap_width", "power"]
        _header(title, "Rows", "Splits", "Metric", "Sets", *(each.replace("_", " ").capitalize() for each in columns))
        for cell, sets in wanted(cells):
            expected = once(f"{cell.key}, truth", study.truths, cell, FITS_FOR_THE_TRUTH)
            for row in once(f"{cell.key}, {method}, {sets}", study.coverage, cell, sets, expected, method):
                figures = ("–" if row[key] is None else f"{row[key]:.{1 + ('width' in key)}f}" for key in columns)
                _line(cell.name, f"{cell.n:,}", cell.plan, row["metric"], sets, *figures)

    for title, cells in ({"Tuning": TUNING} if options.tuning else REPORTED).items():
        coverage(title, cells)
    if options.tuning:
        return
    coverage("Half samples", HALF_SAMPLES, "half_samples")
    _header("Equal models", "Rows", "Splits", "Metric", "Sets", "Any beaten", "Winner's bias", "After correction")
    for cell, sets in wanted(EQUALS):
        row = once(f"{cell.key}, verdicts, {sets}", study.false_verdicts, cell, sets)
        figures = f"{row['wrong']:.1f}", f"{row['bias']:+.3f}", f"{row['corrected']:+z.3f}"
        _line(cell.name, cell.n, cell.plan, cell.metrics[0], sets, *figures)
    methods = ("auto", "half_samples", "corrected_t", "5x2cv_t", "5x2cv_f")
    _header("Power", "Rows", "Splits", "Metric", "Sets", *methods)
    for cell, sets in wanted([POWER]):
        row = once(f"{cell.key}, power, {sets}", study.power, cell, sets, methods)
        _line(cell.name, cell.n, cell.plan, cell.metrics[0], sets, *(f"{row[method]:.1f}" for method in methods))


def _header(*titles):
    print()
    _line(*titles)
    print("|---|--:|---|---|" + "--:|" * (len(titles) - 4))


def _line(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
