"""Speed beside other tools, in one run. Each module here has a `CASES` dict of name to function."""
