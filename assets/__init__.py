"""Dagster wiring for data-platform."""
