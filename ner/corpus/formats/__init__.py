"""A small reader for each format, chosen by its signature, and the writers."""
