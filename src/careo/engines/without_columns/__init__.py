"""Least squares and ridge without each of many sets of columns, from one Gram matrix a split."""
