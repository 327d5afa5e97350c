"""Explains and undoes: previews, comparisons, one record's story, history, queries and the report."""
