"""Every side of a comparison works in a process of its own, with its own threads and memory.

A side is a function that returns an `Answer`, or one that sets itself up and then yields an answer
for each round. The process of the latter waits between rounds, while the other side has its turn.
"""

import importlib
import inspect
import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

SCRIPTS = Path(__file__).resolve().parents[1]
ROUND_SECONDS = 0.5  # a pass that is shorter than this is repeated within its round

Sentences = list[list[str]]
Answer = dict[str, Any]
Side = Iterator[Answer]


def peer_python() -> str:
    """spaCy and Transformers pin other versions than we do, so they have their own environment."""
    return os.environ.get("PEER_PYTHON", "peer/bin/python")


def side(function: Callable, python: str = sys.executable, /, **request: Any) -> Side:
    """The function's answers, with peak `megabytes` and, unless they have their own, `seconds`.

    A function that returns gets a new process for each answer, and is timed from start to exit.
    """
    while True:
        started = time.perf_counter()
        with _process(function, python) as call:
            answer = call(request)
            while inspect.isgeneratorfunction(function):
                yield answer
                answer = call(request=None)
        yield {"seconds": time.perf_counter() - started} | answer


def ask(function: Callable, python: str = sys.executable, /, **request: Any) -> Answer:
    """One answer."""
    return next(side(function, python, **request))


@contextmanager
def _process(function: Callable, python: str) -> Iterator[Callable[..., Answer]]:
    command = [python, "-m", __name__, function.__module__, function.__name__]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (SCRIPTS, SCRIPTS.parent)))}
    pipes: dict = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        TemporaryFile("w+") as errors,
        subprocess.Popen(command, env=environment, stderr=errors, **pipes) as process,
    ):

        def call(request: Answer | None) -> Answer:
            assert process.stdin and process.stdout
            print(json.dumps(request, default=str), file=process.stdin, flush=True)
            if line := process.stdout.readline():
                return dict(json.loads(line))
            status = process.wait()
            errors.seek(0)
            reason = errors.read().strip().rpartition("\n")[2] or f"status {status}"
            sys.exit(f"error: {function.__module__} failed: {reason}")

        yield call


@contextmanager
def on_one_core() -> Iterator[None]:
    """Processes that start meanwhile are confined to one core, the same for all. Linux only."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def timed(work: Callable[[Any], Any], inputs: list) -> tuple[float, Any]:
    """The median seconds that `work` takes on each of the inputs, and its last result."""
    seconds = []
    for each in inputs:
        started = time.perf_counter()
        result = work(each)
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), result


def passes(work: Callable[[Any], Any], inputs: list, result: str | None = None) -> Side:
    """Rounds of `timed`, after a pass to warm up. Answers have work's own by the name `result`."""
    started = time.perf_counter()
    _, last = timed(work, inputs)
    repeats = 1 + int(ROUND_SECONDS / (time.perf_counter() - started))
    while True:
        yield {"seconds": timed(work, inputs * repeats)[0]} | ({result: last} if result else {})


def _serve(function: Callable) -> None:
    """Give an answer for each line of input; the first line holds the function's arguments."""
    with os.fdopen(os.dup(1), "w") as channel:
        os.dup2(2, 1)  # whatever else is printed
        found = function(**json.loads(sys.stdin.readline()))
        for answer in found if inspect.isgenerator(found) else [found]:
            print(json.dumps(answer | _peak_memory()), file=channel, flush=True)
            if not sys.stdin.readline():
                return


def _peak_memory() -> Answer:
    status = Path("/proc/self/status")  # Linux only; `getrusage` would count the parent's peak too
    peaks = re.findall(r"VmHWM:\s*(\d+)", status.read_text() if status.exists() else "")
    return {"megabytes": int(peaks[0]) / 1024} if peaks else {}


if __name__ == "__main__":
    _serve(getattr(importlib.import_module(sys.argv[1]), sys.argv[2]))
