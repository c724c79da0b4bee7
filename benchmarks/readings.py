"""The share of the default command's CPU time that its first screen takes, beyond the ranking and the findings.

python -m benchmarks.readings TABLE TARGET
"""

import sys
import time


def main(file, target):
    import careo

    result = careo.compare("auto", careo.read_table(file), target, n_jobs=1)
    result.summary(), result.findings
    before = time.process_time()
    repaired = result.repaired
    if repaired is not None:
        repaired.summary()
    started = time.process_time()
    repr(result)
    readings = time.process_time() - started
    print(f"{readings:.3f} s of {before + readings:.2f} s: {readings / (before + readings):.1%}")
    print(f"the repaired comparison took {started - before:.2f} s more")


if __name__ == "__main__":
    main(*sys.argv[1:])
