"""From frames and arrays to a checked `Dataset`, and the plans that split it."""
