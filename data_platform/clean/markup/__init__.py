"""Kernels and a parser that turn HTML into an outline: its elements and its blocks of text."""
