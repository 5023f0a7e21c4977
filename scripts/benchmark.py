"""Time this project and its peers side by side. Run it on an idle machine.

    python scripts/benchmark.py [--jobs tagging text] [--plot FILE]

docs/performance.md says what to install, and how each job is timed.
"""

import argparse
import os
import platform
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tabulate import tabulate

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # so that it runs in a bare checkout

from benchmarks.jobs import JOBS, TAGGERS, Bench, Row
from benchmarks.processes import peer_python
from ner.errors import NerError
from ner.runs.folder import RunFolder
from ner.studies.experiments import EXPERIMENTS

HEADERS = ("job", "against", "our speed", "seconds", "its seconds", "F1", "its F1", "MB", "its MB")


def cells(row: Row) -> list[str]:
    sides = row.ours, row.theirs or {}
    ratio = f"{sides[1]['seconds'] / sides[0]['seconds']:.2f}×" if row.theirs else ""
    figures = (
        format(side[name] * factor, style) if name in side else ""
        for name, factor, style in (
            ("seconds", 1, ".3g"),
            ("f1", 100, ".1f"),
            ("megabytes", 1, ".0f"),
        )
        for side in sides
    )
    return [row.job, row.peer, ratio, *figures]


def plot(rows: list[Row], tokens: int, path: Path) -> None:
    """Test F1 against tagging speed. spaCy's model knows other types, so it has a speed only."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator

    by_job = {row.job: row for row in rows}
    points = {preset: by_job[f"`{preset}` tagging"].ours for preset in TAGGERS}
    points["CRFsuite"] = by_job["`crf` tagging"].theirs or {}
    figure = Figure((7, 4), layout="constrained")
    axes = figure.subplots()
    for name, side in points.items():
        place = tokens / side["seconds"], 100 * side["f1"]
        axes.scatter(*place, color="tab:blue" if name in TAGGERS else "tab:gray")
        left = name in ("idcnn", "transformer")  # the three networks lie close together
        label: dict = {"xytext": (-7 if left else 7, -2), "ha": "right" if left else "left"}
        axes.annotate(name, place, textcoords="offset points", **label)
    if (row := by_job.get("`bilstm-crf` on raw text")) and row.theirs:
        speed = tokens / row.theirs["seconds"]
        axes.axvline(speed, color="tab:gray", linestyle=":", label="spaCy, on raw text")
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
    add("--plot", type=Path, metavar="FILE", help="draw the job `tagging`")
    args = parser.parse_args()
    for name in ("assignment", "conll2003", "crossner", "wnut17"):
        if not (args.data_dir / name).is_dir():
            sys.exit(f"error: {args.data_dir / name} is missing; run `download {name}` first")
    if {"tagging", "other_inputs", "text", "commands"}.intersection(args.jobs):
        for preset in TAGGERS:
            RunFolder.existing(args.runs / f"{preset}-0")
    if {"text", "bert", "small_corpora"}.intersection(args.jobs) and not shutil.which(
        peer_python()
    ):
        sys.exit(f"error: {peer_python()} is missing; docs/performance.md says how to make it")
    if args.plot and "tagging" not in args.jobs:
        sys.exit("error: --plot needs the job `tagging`")

    vectors, rows = args.vectors or list(EXPERIMENTS["conll2003"].vectors), []
    with TemporaryDirectory() as scratch:
        bench = Bench(args.data_dir, args.runs, vectors, args.spacy_model, Path(scratch))
        for row in (row for name in args.jobs for row in JOBS[name](bench)):
            print(*filter(None, cells(row)), sep="  ", file=sys.stderr)
            rows.append(row)
    print(tabulate(map(cells, rows), HEADERS, tablefmt="github", disable_numparse=True))
    print(f"\n{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    if args.plot:
        plot(rows, sum(len(sentence.tokens) for sentence in bench.test), args.plot)


if __name__ == "__main__":
    try:
        main()
    except NerError as error:
        sys.exit(f"error: {error}")
