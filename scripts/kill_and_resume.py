"""Kill training at random moments, and check that every resumed run equals an unbroken one.

    python scripts/kill_and_resume.py [--kills 20] [--seed 0]

Each trial starts a small run, sends it SIGKILL, loads its best model so far and resumes it. Set-up
and saving are too short to be hit often by chance, so the kills take turns among three phases.
Every step is a fork of this process, which has imported TensorFlow but never starts a session.
"""

import argparse
import hashlib
import json
import multiprocessing
import random
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

sys.path.insert(0, str(Path(__file__).parents[1]))

import ner
import ner.training.fit  # imported once, for all forks
from ner.runs.folder import RunFolder
from ner.runs.inputs import sample_file

EPOCHS = 4
SETTINGS: dict[str, Any] = {"epochs": EPOCHS, "hidden_size": 8, "batch_size": 4, "min_batches": 0}
SETTINGS |= {"epoch_curves": True}
SETTINGS |= {"learning_rate": 0.03, "half_life": 1.0, "warmup_steps": 5, "word_dropout": 0.1}


def events(directory: Path) -> dict[str, list[tuple[int, Any]]]:
    """The steps and values of each tag, in the order that TensorBoard reads them."""
    found = defaultdict(list)
    for path in sorted(directory.glob("events.*")):
        for event in LegacyEventFileLoader(str(path)).Load():
            if event.graph_def:
                found["graph"].append((event.step, event.graph_def))
            for value in event.summary.value:
                found[value.tag].append((event.step, getattr(value, value.WhichOneof("value"))))
    return dict(found)


def outcome(run: Path) -> dict[str, Any]:
    """All that a run leaves behind, but for its times and what it says of its own settings."""
    files = [*run.glob("model/*"), *run.glob("*.txt"), *run.glob("*.conll")]
    rows = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    return {
        "files": {  # the checkpoints hold the best weights, and the last with the optimiser's state
            path.name: hashlib.sha256(path.read_bytes()).hexdigest()
            for path in files
            if path.name not in ("progress.json", "featurizer.npz")
        },
        "metrics": [row | {"train_seconds": 0} for row in rows],
        "events": {
            (directory.name, tag): [step for step, _ in got]
            if tag in ("graph", "settings")
            else got
            for directory in (run / "tb", *run.glob("tb/epoch *"))
            for tag, got in events(directory).items()
        },
    }


def train(run: Path) -> None:
    """Start the run, or resume it if it had begun."""
    data, resume = sample_file("dev.conll"), (run / "config.json").exists()
    ner.train(data, held_out=0.1, model_path=run, resume=resume, verbose=False, **SETTINGS)


def load(run: Path) -> None:
    ner.load(run).tag("Ada Lovelace lived in London.")


def forked(function: Callable[[Path], Any], run: Path) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, run).result()


def killed(run: Path, cue: str, delay: float) -> bool:
    """Kill a new run `delay` seconds after a file like `cue` appears; false if it ended first."""
    process = multiprocessing.get_context("fork").Process(target=train, args=(run,))
    process.start()
    while process.is_alive() and not any(run.glob(cue)):
        time.sleep(0.0005)
    time.sleep(delay)
    process.kill()
    process.join()
    return process.exitcode == -9


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    draw = random.Random(args.seed)
    with tempfile.TemporaryDirectory() as scratch:
        unbroken = Path(scratch, "unbroken")
        forked(train, unbroken)
        expected = forked(outcome, unbroken)
        began = (unbroken / "config.json").stat().st_mtime
        built = (unbroken / "model" / "entities.json").stat().st_mtime
        first_epoch = min(path.stat().st_mtime for path in unbroken.glob("tb/events.*"))
        epoch_seconds = RunFolder(unbroken).history()[-1]["train_seconds"]
        kills = exact = 0
        while kills < args.kills:
            epoch = draw.randint(1, EPOCHS)
            phase, cue, seconds = [
                ("training", f"tb/*.epoch-{epoch:05}", epoch_seconds),
                ("saving", f"model/*-{epoch}.*", 0.02),
                ("set-up", ".lock", draw.choice([built, first_epoch]) - began),
            ][kills % 3]
            run = Path(tempfile.mkdtemp(dir=scratch))
            if not killed(run, cue, draw.uniform(0, seconds)):
                continue
            if finished := len(RunFolder(run).history()):
                forked(load, run)
            forked(train, run)
            same = forked(outcome, run) == expected
            kills, exact = kills + 1, exact + same
            state = f"{finished} epochs kept" + ", best model loads" * bool(finished)
            print(f"{kills:3} {phase:9} {state:32} {'exact' if same else 'DIFFERS'}", flush=True)
    print(f"{exact} of {kills} resumes were exact")
    return int(exact < kills)


if __name__ == "__main__":
    sys.exit(main())
