"""Published tests, as published."""
