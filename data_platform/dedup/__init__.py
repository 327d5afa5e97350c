"""Exact and near-duplicate removal, in which every removal names a kept record and their exact similarity."""
