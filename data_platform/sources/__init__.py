"""Finds the files of a source and reads records from them."""
