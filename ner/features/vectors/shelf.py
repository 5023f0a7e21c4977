"""What a process keeps of pretrained vectors from one run of a sweep to the next."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np

from ner.corpus.sentence import Corpus
from ner.preprocessing.words import normalize

Wanted = Callable[[str], bool]
Rows = tuple[list[str], np.ndarray]

_corpus: ContextVar[Corpus | None] = ContextVar("corpus", default=None)
_kept: dict[Hashable, Any] = {}


class _File(NamedTuple):
    entries: list[str]  # all of the file's words
    rows: dict[str, int]  # of those that were read
    table: np.ndarray


@contextmanager
def reading_once(corpus: Corpus) -> Iterator[None]:
    """Meanwhile, vectors that are read stay at hand for runs on any part of `corpus`."""
    token = _corpus.set(corpus)
    try:
        yield
    finally:
        _corpus.reset(token)


def clear() -> None:
    _kept.clear()


def whole[Kept](key: Hashable, read: Callable[[], Kept]) -> Kept:
    if _corpus.get() is None:
        return read()
    if key not in _kept:
        _kept[key] = read()
    kept: Kept = _kept[key]
    return kept


def rows(key: Hashable, read: Callable[[Wanted], Rows], wanted: Wanted) -> Rows:
    """What `read(wanted)` gives. A file can be huge, so only the rows that runs need are kept."""
    if (corpus := _corpus.get()) is None:
        return read(wanted)
    if file := _kept.get(key):
        words = list(filter(wanted, file.entries))
        if not file.rows.keys() >= (needed := set(words)):
            file = _read(read, lambda word: word in needed or word in _kept[key].rows)
    else:
        forms = set(map(normalize, {token for sentence in corpus for token in sentence.tokens}))
        words = []

        def wanted_now_or_later(word: str) -> bool:
            if not wanted(word):
                return normalize(word) in forms
            words.append(word)
            return True

        file = _read(read, wanted_now_or_later)
    _kept[key] = file
    return words, file.table[[file.rows[word] for word in words]]


def _read(read: Callable[[Wanted], Rows], wanted: Wanted) -> _File:
    entries: dict[str, bool] = {}
    words, table = read(lambda word: entries.setdefault(word, wanted(word)))
    return _File(list(entries), {word: row for row, word in enumerate(words)}, table)
