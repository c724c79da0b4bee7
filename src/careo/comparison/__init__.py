"""Comparing models: the run, its result, its verdict and the gate."""
