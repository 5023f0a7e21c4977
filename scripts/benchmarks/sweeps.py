"""A sweep against what a user would write without it: a shell loop over `train`."""

import itertools
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

import ner
from benchmarks import ours
from benchmarks.bench import Bench, Row
from benchmarks.processes import Side, ask

PRESETS, SEEDS = ("rnn", "gru"), 6


def sweep(bench: Bench) -> Iterator[Row]:
    """Whole commands, each free to use all cores. A sweep's memory is not in its own process."""
    tiny = bench.data / "assignment" / "tiny.conll"
    flags = ["-dt", str(tiny), "-dd", str(tiny), "--epochs", "10"]

    def one_command(runs: Path) -> list[list]:
        grid = ["--vary", f"preset={','.join(PRESETS)}", "--seeds", str(SEEDS)]
        return [["sweep", *flags, *grid, "-m", runs]]

    def a_loop(runs: Path) -> list[list]:
        return [
            ["train", *flags, "--preset", preset, "--seed", seed, "-m", runs / f"{preset}-{seed}"]
            for preset, seed in itertools.product(PRESETS, map(str, range(SEEDS)))
        ]

    def running(commands: Callable[[Path], list[list]]) -> Side:
        while True:
            runs = bench.new_path()
            seconds = sum(ask(ours.command, arguments=each)["seconds"] for each in commands(runs))
            f1 = statistics.mean(row["dev_f1"] for row in ner.compare(runs))
            yield {"seconds": seconds, "f1": f1}

    job = f"`sweep`, {len(PRESETS) * SEEDS} runs of `rnn` and `gru` on `tiny.conll`"
    yield bench.compare(job, running(one_command), "a loop over `train`", running(a_loop))
