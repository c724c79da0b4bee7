"""Intervals for a training procedure, from the predictions of many splits."""
