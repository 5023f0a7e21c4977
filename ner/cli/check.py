"""`check`: how corpora are understood, and what in them would spoil a run."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ner.cli.flags import add_reading_flags, reading_options
from ner.corpus.checking import describe, find_problems
from ner.corpus.reading import read_with_any_tags, without_unlabelled
from ner.corpus.sentence import Problem

_EXAMPLES = 5  # of each kind of problem; --json lists them all


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="the splits of a data set; the one with `train` in its name, else the first, is train",
    )
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each file")
    add_reading_flags(parser)


def run(args: argparse.Namespace) -> None:
    files = args.files
    order = sorted(range(len(files)), key=lambda i: "train" not in Path(files[i]).name.lower())
    corpora = [
        without_unlabelled(read_with_any_tags(path, **reading_options(args))) for path in files
    ]
    problems = dict(zip(order, find_problems([corpora[i] for i in order]), strict=True))
    for i, corpus in enumerate(corpora):
        facts = describe(corpus)
        if args.json:
            print(json.dumps(facts | {"problems": [problem._asdict() for problem in problems[i]]}))
        else:
            print("\n" * (i > 0) + _format(facts, problems[i]))


def _format(facts: dict[str, Any], problems: Sequence[Problem]) -> str:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{name} {count:,}" for name, count in counts.items())

    totals = ("documents", "sentences", "tokens", "entities", *["unknown"] * bool(facts["unknown"]))
    lines = [
        facts["file"],
        f"  format    {facts['format']}: {facts['layout']}",
        f"  scheme    {facts['scheme'] or 'none'}",
        f"  totals    {listed({name: facts[name] for name in totals})}",
        f"  types     {listed(facts['types']) or 'none'}",
        f"  lengths   {listed(facts['lengths'])}",
        f"  problems  {len(problems) or 'none'}",
    ]
    for kind in dict.fromkeys(problem.kind for problem in problems):
        alike = [problem for problem in problems if problem.kind == kind]
        lines.append(f"    {kind}: {len(alike):,}")
        lines += [f"      {facts['file']}, line {p.line}: {p.detail}" for p in alike[:_EXAMPLES]]
    return "\n".join(lines)
