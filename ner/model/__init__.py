"""The graph: features → encoder → decoder."""
