"""Where the package's messages go."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

LOGGER = logging.getLogger("ner")


@contextmanager
def sent_to(handler: logging.Handler) -> Iterator[None]:
    """Send messages to `handler` for a while, and keep them from the program's other logs."""
    level, propagate = LOGGER.level, LOGGER.propagate
    LOGGER.setLevel(logging.DEBUG)
    LOGGER.propagate = False
    LOGGER.addHandler(handler)
    try:
        yield
    finally:
        LOGGER.removeHandler(handler)
        LOGGER.setLevel(level)
        LOGGER.propagate = propagate
        handler.close()


def screen(level: int = logging.INFO) -> logging.Handler:
    """Standard error. The details below INFO are for a run's `log` file alone."""
    handler = logging.StreamHandler()
    handler.setLevel(level)
    return handler


def on_screen() -> bool:
    """Whether progress is being shown."""
    return any(handler.level == logging.INFO for handler in LOGGER.handlers)
