"""A pretrained transformer as a feature: its files, and text as it reads it."""
