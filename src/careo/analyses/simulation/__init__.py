"""Bias, variance and noise under a known truth."""
