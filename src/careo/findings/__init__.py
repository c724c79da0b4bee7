"""Rules that notice misleading numbers. Each returns a code and figures, never prose."""
