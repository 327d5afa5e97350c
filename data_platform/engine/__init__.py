"""Runs a function over shards, and holds on disk what is too large for memory."""
