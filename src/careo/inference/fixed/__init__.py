"""Intervals for fitted models, from one fixed test set."""
