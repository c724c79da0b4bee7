"""Estimators that scikit-learn lacks."""
