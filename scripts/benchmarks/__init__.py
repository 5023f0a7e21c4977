"""The jobs that scripts/benchmark.py times."""
