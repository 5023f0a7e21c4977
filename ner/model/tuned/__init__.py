"""What exists for speed alone. The model means the same without it, so a reader may skip it."""
