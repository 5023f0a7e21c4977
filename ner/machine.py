"""How much of the machine a model may use."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ner.errors import SettingsError

MAX_LANES = 4  # a batch cut into more parts leaves each too little to multiply

_limit: ContextVar[int | None] = ContextVar("threads", default=None)


def threads() -> int:
    """The limit in force; else the cores that affinity, a container's quota and Ray leave us."""
    if limit := _limit.get():
        return limit
    from loky import cpu_count

    share = os.environ.get("OMP_NUM_THREADS", "")  # how Ray and Slurm tell a task its share
    return min(cpu_count(), int(share) or 1) if share.isdecimal() else int(cpu_count())


def lanes() -> int:
    """How many small jobs, such as batches or parts of one, run side by side."""
    return min(threads(), MAX_LANES)


@contextmanager
def limited_to(threads: int | None) -> Iterator[None]:
    """Models that are made meanwhile keep to so many threads."""
    if threads is not None and not 1 <= threads <= 1024:
        raise SettingsError(f"--threads must be from 1 to 1,024, not {threads}")
    token = _limit.set(int(threads) if threads else _limit.get())
    try:
        yield
    finally:
        _limit.reset(token)
