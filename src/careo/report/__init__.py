"""One neutral document for each result, and the renderers that show it."""
