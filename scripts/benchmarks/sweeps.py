"""A sweep against what a user would write without it: a shell loop over `train`."""

import itertools
import statistics
from pathlib import Path

import ner
from benchmarks import ours
from benchmarks.processes import Answer, ask

PRESETS, SEEDS = ("rnn", "gru"), 6
JOB = f"`sweep`, {len(PRESETS) * SEEDS} runs of `rnn` and `gru` on `tiny.conll`"


def sweep_and_loop(data: Path, scratch: Path) -> tuple[str, Answer, str, Answer]:
    """Whole commands, each free to use all cores. A sweep's memory is not in its own process."""
    tiny = data / "assignment" / "tiny.conll"
    flags = ["-dt", str(tiny), "-dd", str(tiny), "--epochs", "10"]
    grid = ["--vary", f"preset={','.join(PRESETS)}", "--seeds", str(SEEDS)]
    we = ask(ours.command, arguments=["sweep", *flags, *grid, "-m", scratch / "sweep"])["seconds"]
    they = 0.0
    for preset, seed in itertools.product(PRESETS, map(str, range(SEEDS))):
        one = ["--preset", preset, "--seed", seed, "-m", scratch / "loop" / f"{preset}-{seed}"]
        they += ask(ours.command, arguments=["train", *flags, *one])["seconds"]
    return (
        JOB,
        _answer(we, scratch / "sweep"),
        "a loop over `train`",
        _answer(they, scratch / "loop"),
    )


def _answer(seconds: float, runs: Path) -> Answer:
    return {"seconds": seconds, "f1": statistics.mean(row["dev_f1"] for row in ner.compare(runs))}
