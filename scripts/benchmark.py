"""Time this project and its peers side by side. Run it on an idle machine.

    python scripts/benchmark.py [--jobs tagging text] [--plot FILE]

docs/performance.md says what to install, and how each job is timed.
"""

import argparse
import os
import platform
import shutil
import statistics
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tabulate import tabulate

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # so that it runs in a bare checkout

from benchmarks.bench import Bench, Row, summary
from benchmarks.jobs import JOBS, LONG, SHORT
from benchmarks.processes import on_one_core, peer_python
from benchmarks.tagging import TAGGERS
from ner.errors import NerError
from ner.runs.folder import RunFolder
from ner.studies.experiments import EXPERIMENTS

HEADERS = ("job", "against", "our speed", "on one core", "seconds", "F1", "peak MB", "sizes")
FIGURES = (("seconds", 1, ".3g"), ("f1", 100, ".1f"), ("megabytes", 1, ",.0f"))


def speed(row: Row | None) -> str:
    """The median of the rounds' ratios, and their range."""
    if not row or not (ratios := row.ratios()):
        return ""
    spread = f" ({min(ratios):.2f}–{max(ratios):.2f})" if len(ratios) > 1 else ""
    return f"{statistics.median(ratios):.2f}×{spread}"


def cells(row: Row, one_core: Row | None = None) -> list[str]:
    """A pair of figures is ours / the peer's."""
    sides = [summary(answers) for answers in (row.ours, row.theirs) if answers]
    figures = (
        " / ".join(format(side[name] * factor, style) for side in sides if name in side)
        for name, factor, style in FIGURES
    )
    return [row.job, row.peer, speed(row), speed(one_core), *figures, row.sizes]


def measure(bench: Bench, jobs: list[str], rounds: int, long_rounds: int) -> dict[str, Row]:
    """The rows of these jobs, each shown as it comes."""
    rows = {}
    for job in (JOBS[name] for name in jobs):
        bench.rounds = long_rounds if job in LONG else rounds
        for row in job(bench):
            print(*filter(None, cells(row)), sep="  ", file=sys.stderr, flush=True)
            rows[row.job] = row
    return rows


def plot(by_job: dict[str, Row], tokens: int, path: Path) -> None:
    """Test F1 against tagging speed. spaCy's model knows other types, so it has a speed only."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator

    points = {preset: summary(by_job[f"`{preset}` tagging"].ours) for preset in TAGGERS}
    points["CRFsuite"] = summary(by_job["`crf` tagging"].theirs or [])
    figure = Figure((7, 4), layout="constrained")
    axes = figure.subplots()
    for name, side in points.items():
        place = tokens / side["seconds"], 100 * side["f1"]
        axes.scatter(*place, color="tab:blue" if name in TAGGERS else "tab:gray")
        left = name == "bilstm-crf"  # the three networks lie close together
        label: dict = {"xytext": (-7 if left else 7, -2), "ha": "right" if left else "left"}
        axes.annotate(name, place, textcoords="offset points", **label)
    if (row := by_job.get("`bilstm-crf` on raw text")) and row.theirs:
        rate = tokens / summary(row.theirs)["seconds"]
        axes.axvline(rate, color="tab:gray", linestyle=":", label="spaCy, on raw text")
        axes.legend(loc="lower center", frameon=False)
    axes.set(xscale="log", xlabel="tokens a second", ylabel="F1 on the CoNLL-2003 test set")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(0.12)
    axes.grid(alpha=0.2, which="both")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "--data-dir",
        type=Path,
        default="data",
        help="has assignment/, conll2003/, crossner/, wnut17/",
    )
    add("--runs", type=Path, default="results/all", help="filled by `reproduce conll2003 -m`")
    add("--vectors", action="append", help="for training bilstm-crf; may be repeated")
    add("--spacy-model", default="en_core_web_lg", help="a name or a folder")
    add("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    add("--rounds", type=int, default=3, help="how often the two sides take turns")
    add("--long-rounds", type=int, default=1, help="the same, for jobs that take minutes")
    add("--skip-one-core", action="store_true", help="do not repeat the short jobs on one core")
    add("--plot", type=Path, metavar="FILE", help="draw the job `tagging`")
    args = parser.parse_args()
    for name in ("assignment", "conll2003", "crossner", "wnut17"):
        if not (args.data_dir / name).is_dir():
            sys.exit(f"error: {args.data_dir / name} is missing; run `download {name}` first")
    if min(args.rounds, args.long_rounds) < 1:
        sys.exit("error: there must be at least one round")
    if {"tagging", "other_inputs", "text", "first_line"}.intersection(args.jobs):
        RunFolder.existing(args.runs / "bilstm-crf-0")
    if {"text", "bert", "bert_int8", "small_corpora"}.intersection(args.jobs) and not shutil.which(
        peer_python()
    ):
        sys.exit(f"error: {peer_python()} is missing; docs/performance.md says how to make it")
    if args.plot and "tagging" not in args.jobs:
        sys.exit("error: --plot needs the job `tagging`")

    vectors, one_core = args.vectors or list(EXPERIMENTS["conll2003"].vectors), {}
    with TemporaryDirectory() as scratch:
        bench = Bench(args.data_dir, args.runs, vectors, args.spacy_model, Path(scratch))
        rows = measure(bench, args.jobs, args.rounds, args.long_rounds)
        if not args.skip_one_core and hasattr(os, "sched_setaffinity"):
            print("On one core:", file=sys.stderr)
            with on_one_core():
                short = [name for name in args.jobs if JOBS[name] in SHORT]
                one_core = measure(bench, short, args.rounds, args.long_rounds)
    table = [cells(row, one_core.get(job)) for job, row in rows.items()]
    print(tabulate(table, HEADERS, tablefmt="github", disable_numparse=True))
    print(f"\n{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    if args.plot:
        plot(rows, sum(len(sentence.tokens) for sentence in bench.test), args.plot)


if __name__ == "__main__":
    try:
        main()
    except NerError as error:
        sys.exit(f"error: {error}")
