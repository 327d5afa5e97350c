"""Gives an asset's records back: text, signals and verdicts joined."""
