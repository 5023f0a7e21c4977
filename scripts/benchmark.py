"""Time this project and its peers side by side. Run it on an idle machine.

pip install -e ".[benchmark]"
python scripts/benchmark.py --data-dir data
"""

import argparse
import importlib
import os
import platform
import sys
from pathlib import Path

from tabulate import tabulate

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # so that it runs in a bare checkout

# Each is a module of benchmarks/ whose `measure` gives rows of job, peer, our seconds and theirs.
JOBS = ("epochs", "scoring", "reading", "bert")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path, default="data", help="has assignment/, conll2003/")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    args = parser.parse_args()
    for name in ("assignment", "conll2003"):
        if not (args.data_dir / name).is_dir():
            sys.exit(f"error: {args.data_dir / name} is missing; run `download {name}` first")

    rows = [
        (job, peer, ours, theirs, f"{theirs / ours:.2f}×")
        for name in args.jobs
        for job, peer, ours, theirs in importlib.import_module(f"benchmarks.{name}").measure(
            args.data_dir
        )
    ]
    headers = ["job", "against", "our seconds", "its seconds", "our speed"]
    print(tabulate(rows, headers, tablefmt="github", floatfmt=".3g"))
    print(f"\n{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")


if __name__ == "__main__":
    main()
