"""The recipe: strict, frozen settings, and the rules that they come to."""
