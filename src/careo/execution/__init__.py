"""Scheduling of fits over threads, processes or a cluster."""
