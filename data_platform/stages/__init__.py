"""One module for each asset. Its `build(context, keys)` gives those partitions, staged but not yet checked."""
