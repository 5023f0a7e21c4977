"""Work that takes many runs: sweeps, their tables, and published experiments."""
