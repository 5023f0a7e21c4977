"""The training loop and its summaries."""
