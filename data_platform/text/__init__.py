"""The tokenizer and the compiled kernels that build on it."""
