"""k-nearest neighbours: one search serves every split and every k."""
