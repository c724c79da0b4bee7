"""Ensembles: one fit serves every smaller number of trees or rounds."""
