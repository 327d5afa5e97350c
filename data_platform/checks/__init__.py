"""The checks that staged output must pass before it is published."""
