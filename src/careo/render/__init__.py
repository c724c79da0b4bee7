"""A neutral document, and the renderers that show it. It knows no feature."""
