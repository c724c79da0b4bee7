"""`Comparison.by`: every model's score in each segment of the rows."""
