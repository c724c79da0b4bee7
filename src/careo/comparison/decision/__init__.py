"""From a verdict to a decision: the model to use, its threshold, and that model fitted."""
