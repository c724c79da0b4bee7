"""Pipelines: equal leading steps are fitted once a split."""
