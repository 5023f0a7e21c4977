"""Where the package's messages go."""

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

LOGGER = logging.getLogger("ner")

_owners: dict[logging.Handler, int] = {}  # the thread that each handler listens to
_first_state = ExitStack()  # restores the logger once the last handler has gone
_lock = threading.Lock()


@contextmanager
def sent_to(handler: logging.Handler) -> Iterator[None]:
    """Send messages to `handler` for a while, and keep them from the program's other logs.

    Threads that do this at the same time, each for a run of its own, do not hear each other.
    """
    thread = threading.get_ident()
    handler.addFilter(lambda said: said.thread == thread or said.thread not in [*_owners.values()])
    with _lock:
        if not _owners:
            _first_state.callback(LOGGER.setLevel, LOGGER.level)
            _first_state.callback(setattr, LOGGER, "propagate", LOGGER.propagate)
            LOGGER.setLevel(logging.DEBUG)
            LOGGER.propagate = False
        _owners[handler] = thread
        LOGGER.addHandler(handler)
    try:
        yield
    finally:
        with _lock:
            LOGGER.removeHandler(handler)
            del _owners[handler]
            if not _owners:
                _first_state.close()
        handler.close()


def screen(level: int = logging.INFO) -> logging.Handler:
    """Standard error. The details below INFO are for a run's `log` file alone."""
    handler = logging.StreamHandler()
    handler.setLevel(level)
    return handler


def on_screen() -> bool:
    """Whether progress is being shown."""
    return any(handler.level == logging.INFO for handler in LOGGER.handlers)


class LogFile(logging.Handler):
    """Appends messages to a file. Unlike `FileHandler`, it lets a full disk raise its error."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path

    def emit(self, record: logging.LogRecord) -> None:
        try:
            with self.path.open("a", encoding="utf-8", errors="backslashreplace") as file:
                print(self.format(record), file=file)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from error
