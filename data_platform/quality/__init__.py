"""The quality classifier and the n-gram model: how they are trained, bounded and applied."""
