"""A run: the predictions that every model made on the same splits, in memory or on disk."""
