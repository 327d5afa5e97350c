"""What changes text: extraction and repair."""
