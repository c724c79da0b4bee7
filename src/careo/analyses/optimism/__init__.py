"""How far training error understates test error."""
