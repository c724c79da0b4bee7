"""From files and frames to a dataset."""
