"""Least squares and ridge: one Gram matrix serves every split and penalty."""
