"""Importing and exporting predictions, scores and splits."""
