"""From a `cv` argument to the splits that every model will see."""
