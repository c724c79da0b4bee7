"""Ways to get scikit-learn's predictions for a block of splits."""
