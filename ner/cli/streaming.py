"""Answering a stream in batches, without keeping a slow one waiting."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

PATIENCE = 0.02  # seconds that a line from a pipe waits for others to share its batch


def in_batches[Record](
    records: Iterable[Record], answer: Callable[[list[Record]], None], size: int, live: bool
) -> None:
    """Answer every record that can be read, in order, about `size` characters at a time.

    Reading a `live` source may block for ever, so a second thread answers what has come so far.
    """
    batch: list[Record] = []
    filled, lock, ended = 0, threading.Lock(), threading.Event()

    def flush() -> None:
        nonlocal batch, filled
        ready, batch, filled = batch, [], 0
        if ready:
            answer(ready)

    def flush_often() -> None:
        while live and not ended.wait(PATIENCE):
            with lock:
                flush()

    with ThreadPoolExecutor(1) as thread:
        flusher = thread.submit(flush_often)
        try:
            for record in records:
                with lock:
                    if live and flusher.done():  # it failed, as when the output is closed
                        break
                    batch.append(record)
                    filled += len(str(record))  # with its keys, so empty texts fill a batch too
                    if filled >= size:
                        flush()
        finally:
            ended.set()
            flusher.result()
            flush()
