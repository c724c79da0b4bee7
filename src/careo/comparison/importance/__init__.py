"""`Comparison.importance`: what a model loses when it is trained without some columns."""
