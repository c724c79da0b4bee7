"""A model's loss taken apart on real data."""
