"""From files to frames, and nothing else."""
