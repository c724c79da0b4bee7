"""Run every speed benchmark, or those whose names contain one of the arguments, and print a Markdown table."""

import pkgutil
import sys
from importlib import import_module

from benchmarks import speed


def main(wanted):
    print("| Work | Reference, s | careo, s | Ratio | Target | Note |\n|---|--:|--:|--:|---|---|")
    for module in pkgutil.iter_modules(speed.__path__):
        if module.name.startswith("_"):
            continue
        for name, case in getattr(import_module(f"benchmarks.speed.{module.name}"), "CASES", {}).items():
            if wanted and not any(part in f"{module.name}.{name}" for part in wanted):
                continue
            try:
                for row in case():
                    ratio = row.theirs / row.ours
                    figures = f"{row.theirs:.3g} | {row.ours:.3g} | {ratio:.{0 if ratio > 20 else 2}f}x"
                    print(f"| {row.work} | {figures} | {row.target} | {row.note} |", flush=True)
            except FileNotFoundError as error:
                print(f"skipped {module.name}.{name}: {error}", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1:])
