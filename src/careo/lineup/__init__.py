"""Built-in models, their preparation, and the specs that name them."""
