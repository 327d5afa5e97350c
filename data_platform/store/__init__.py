"""Objects by hash, the manifests that name them, and their publication as git and DVC versions."""
