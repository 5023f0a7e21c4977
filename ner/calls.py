"""What the Python functions share: how they take arguments, and how they speak and fail."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

from ner import logs, machine
from ner.corpus.reading import is_series
from ner.corpus.sentence import Corpus
from ner.corpus.unlabelled import as_sources
from ner.errors import ModelError
from ner.runs.inputs import Inputs

_READING = ("encoding", "token_column", "tag_column", "tag_names")


def settings_and_sources(**arguments: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The arguments of `train` as `open_run` takes them. What is None is left to the preset."""
    settings = {
        name: list(value) if isinstance(value, Iterator) else value
        for name, value in arguments.items()
        if value is not None
    }
    names = [each.name for each in fields(Inputs)]
    sources = {name: settings.pop(name) for name in names if name in settings}
    if reading := {name: settings.pop(name) for name in _READING if name in settings}:
        sources["reading"] = reading
    if "train" in sources:
        sources["train"] = _as_list(sources["train"])
    if "unlabelled" in sources:
        sources["unlabelled"] = as_sources(sources["unlabelled"])
    for name in ("vectors", "gazetteer"):
        if files := sources.pop(name, None):
            sources[name] = _as_list(files)
    return settings, sources


def _as_list(source: Any) -> list[Any]:
    """One source or several as a list of sources."""
    if _is_whole(source) or not is_series(source):
        return [source]
    items = list(source)
    return items if items and all(map(_is_whole, items)) else [items]


def _is_whole(source: object) -> bool:
    """Whether this is a source in itself, and not a sentence or a series of something."""
    return isinstance(source, str | os.PathLike | Corpus)


@contextmanager
def working(verbose: bool, threads: int | None) -> Iterator[None]:
    """As a verb does: with messages on the screen, on so many threads, and with our own errors."""
    screen = logs.screen(logging.INFO if verbose else logging.WARNING)
    with logs.sent_to(screen), machine.limited_to(threads), own_errors():
        yield


@contextmanager
def own_errors() -> Iterator[None]:
    """The readers name their own faults, so what the system refuses here is the run folder."""
    try:
        yield
    except OSError as error:
        place = error.filename or "the run folder"
        raise ModelError(f"{place}: {error.strerror or error}; check the path and disk") from error
