"""The command line: one file a command, and no logic that Python callers lack."""
