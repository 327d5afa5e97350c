"""Draws records into a training mixture, by weights in tokens."""
