"""The learned extractor: a classifier of blocks."""
