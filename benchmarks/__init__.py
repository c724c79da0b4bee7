"""Speed and calibration studies. Run them from the project's root: `python -m benchmarks.speed`."""
