"""Checked, versioned training sets for language models."""
