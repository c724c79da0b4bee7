"""How often the intervals cover the truth, and how often the verdict is wrong, on simulated data."""
