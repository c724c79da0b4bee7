"""The verdict, tables and charts of a comparison."""
