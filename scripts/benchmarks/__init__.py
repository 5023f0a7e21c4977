"""What scripts/benchmark.py times: the jobs, and a module for each side that does them."""
