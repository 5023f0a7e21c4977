"""Where a study's runs are trained: in this process, in several, or on a Ray cluster."""

import gc
import importlib
import logging
import os
import signal
import socket
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import chdir
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ner import machine
from ner.errors import SettingsError
from ner.features.vectors import shelf

MAX_WORKERS = 256
USUAL_WORKERS = 8  # at most, unless asked for: each takes about a gigabyte


class Workers:
    """This process alone, and what the others have in common."""

    def __init__(self, count: int, threads: int) -> None:
        self.count, self.threads = count, threads  # runs at a time, and the threads of each

    def submit(self, slot: int, function: Callable, item: Any) -> Future:
        future: Future = Future()
        future.set_result(function(item))
        return future

    def close(self) -> None:
        shelf.clear()

    def map(self, function: Callable, items: Iterable) -> Iterator[tuple[Any, Future]]:
        """Each item with its call, as they end."""
        waiting, free = list(items), list(range(self.count))
        running: dict[Future, tuple[int, Any]] = {}
        while waiting or running:
            while waiting and free:
                slot, item = free.pop(), waiting.pop(0)
                running[self.submit(slot, function, item)] = slot, item
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                slot, item = running.pop(future)
                free.append(slot)
                yield item, future


class Processes(Workers):
    """A pool for each process, since a pool fails as a whole if the system kills one of its own."""

    def __init__(self, count: int, threads: int) -> None:
        super().__init__(count, threads)
        warnings.filterwarnings("ignore", "A worker stopped", module="loky")  # it starts another
        self._pools = [self._start() for _ in range(count)]

    def _start(self) -> Any:
        from loky import ProcessPoolExecutor

        limit = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(self.threads))
        pool = ProcessPoolExecutor(1, initializer=_prepare, initargs=[os.getpid()], env=limit)
        pool.submit(int)  # so that all load TensorFlow now
        return pool

    def submit(self, slot: int, function: Callable, item: Any) -> Future:
        from loky import BrokenProcessPool

        try:
            future: Future = self._pools[slot].submit(function, item)
        except BrokenProcessPool:
            self._pools[slot] = self._start()
            future = self._pools[slot].submit(function, item)
        return future

    def close(self) -> None:
        for pool in self._pools:
            pool.shutdown(kill_workers=True)  # a run can be resumed, wherever it stops


def _prepare(parent: int) -> None:
    """A worker leaves Ctrl-C to the sweep, and does not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed process would leak
    gc.set_threshold(100_000)  # as `cli.program` does
    importlib.import_module("ner.training.fit")
    gc.freeze()


class Cluster(Workers):
    """Ray's tasks. The nodes get this package, and must see this machine's files where it does."""

    def __init__(self, address: str, count: int | None, threads: int) -> None:
        if not find_spec("ray"):
            raise SettingsError("--address needs Ray; install it with: pip install '.[ray]'")
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        import ray

        self._is_ours = not ray.is_initialized()
        if self._is_ours:
            _join(address)
        cpus = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
        if not (room := sum(each // threads for each in cpus)):
            self.close()
            raise SettingsError(f"no node has {threads} CPU(s); add one, or lower --threads")
        super().__init__(count or room, threads)
        self._task = ray.remote(num_cpus=threads, max_retries=1)(_call_in)

    def submit(self, slot: int, function: Callable, item: Any) -> Future:
        future: Future = self._task.remote(Path.cwd(), function, item).future()
        return future

    def close(self) -> None:
        import ray

        if self._is_ours:
            ray.shutdown()


def _join(address: str) -> None:
    import ray

    host, _, port = address.rpartition(":")
    try:
        if address != "auto":  # Ray itself would go on trying for many minutes
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        package = {"py_modules": [str(Path(__file__).parents[1])]}
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, runtime_env=package)
    except OSError, ValueError, OverflowError:
        raise SettingsError(
            f"no Ray cluster answers at {address!r}; give the HOST:PORT that `ray start` printed"
        ) from None
    except ray.exceptions.RayError as error:
        raise SettingsError(f"Ray at {address}: {' '.join(str(error).split())}") from None


def _call_in(directory: Path, function: Callable, item: Any) -> Any:
    with chdir(directory):
        return function(item)


def start_workers(
    runs: int, count: int | None, threads: int | None, address: str | None, large: bool
) -> Workers:
    """Small models gain more from a run on each core than from sharing cores; `large` ones not."""
    if count is not None and not 1 <= count <= MAX_WORKERS:
        raise SettingsError(f"--workers must be from 1 to {MAX_WORKERS}, not {count}")
    if address:
        return Cluster(address, count, threads or 1)
    cores = machine.threads()
    count = min(runs, count or (1 if threads or large else min(cores, USUAL_WORKERS)))
    return (Processes if count > 1 else Workers)(count, threads or max(1, cores // count))
