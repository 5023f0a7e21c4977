"""Windows over sentences that lie end to end in one array: N tokens, S sentences."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np
from numpy.typing import ArrayLike

from ner.features.templates.attributes import plain


def distinct(strings: Iterable[str]) -> tuple[list[str], np.ndarray]:
    """Each string once, in order of first appearance, and the place of every one among those."""
    places: dict[str, int] = defaultdict(count().__next__)
    indices = np.fromiter(map(places.__getitem__, strings), np.int32)
    return list(places), indices


@dataclass(frozen=True)
class Text:
    """Sentences as indices into their distinct words, so that work on a word is done once."""

    words: list[str]  # in order of first appearance
    tokens: np.ndarray  # [N]
    lengths: np.ndarray  # [S]

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]], zero_digits: bool = False) -> "Text":
        words, tokens = distinct(chain.from_iterable(sentences))
        lengths = np.fromiter(map(len, sentences), np.int32, len(sentences))
        return cls([plain(word, zero_digits) for word in words], tokens, lengths)

    def counts(self) -> np.ndarray:
        """How often each word occurs."""
        return np.bincount(self.tokens, minlength=len(self.words))


def window_iterator(
    values: np.ndarray,
    lengths: np.ndarray,
    offsets: Iterable[int],
    start: ArrayLike,
    end: ArrayLike,
) -> Iterator[np.ndarray]:
    """For each offset, every token's neighbour there, or `start` or `end` outside its sentence."""
    position = np.arange(len(values)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    remaining = np.repeat(lengths, lengths) - position
    for offset in offsets:
        neighbours = np.roll(values, -offset, axis=0)
        neighbours[position < -offset] = start
        neighbours[remaining <= offset] = end
        yield neighbours


def featurize_windows(
    values: np.ndarray, lengths: np.ndarray, start: ArrayLike, end: ArrayLike, window_size: int = 1
) -> np.ndarray:
    """Each token's values between its neighbours': [N] or [N, F] → [N, (2·window_size + 1)·F]."""
    offsets = range(-window_size, window_size + 1)
    return np.column_stack(list(window_iterator(values, lengths, offsets, start, end)))
