"""Every side of a comparison works in a process of its own, with its own threads and memory."""

import importlib
import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

SCRIPTS = Path(__file__).resolve().parents[1]
ROUNDS = 5

Sentences = list[list[str]]
Answer = dict[str, Any]


def peer_python() -> str:
    """spaCy and Transformers pin other versions than we do, so they have their own environment."""
    return os.environ.get("PEER_PYTHON", "peer/bin/python")


def ask(function: Callable[..., Answer], python: str = sys.executable, /, **request: Any) -> Answer:
    """The function's answer, with peak `megabytes` and, unless it has its own, whole `seconds`."""
    command = [python, "-m", __name__, function.__module__, function.__name__]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (SCRIPTS, SCRIPTS.parent)))}
    question, started = json.dumps(request, default=str), time.perf_counter()
    done = subprocess.run(command, input=question, env=environment, text=True, capture_output=True)
    seconds = time.perf_counter() - started
    if done.returncode:
        reason = done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}"
        sys.exit(f"error: {function.__module__} failed: {reason}")
    return {"seconds": seconds} | json.loads(done.stdout.splitlines()[-1])


def timed(work: Callable[[Any], Any], inputs: list) -> tuple[float, Any]:
    """The median seconds that `work` takes on each of the inputs, and its last result."""
    seconds = []
    for each in inputs:
        started = time.perf_counter()
        result = work(each)
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), result


if __name__ == "__main__":
    answer = getattr(importlib.import_module(sys.argv[1]), sys.argv[2])(**json.load(sys.stdin))
    status = Path("/proc/self/status")  # Linux only; `getrusage` would count the parent's peak too
    for kilobytes in re.findall(r"VmHWM:\s*(\d+)", status.read_text() if status.exists() else ""):
        answer["megabytes"] = int(kilobytes) / 1024
    print(json.dumps(answer))
