"""The public functions and result classes: wiring only."""
