"""Built-in models, their preparation, the specs that name them, and our own estimators."""
