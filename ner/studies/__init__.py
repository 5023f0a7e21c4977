"""Work that takes many runs: published experiments and their data."""
