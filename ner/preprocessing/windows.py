"""Windows over sentences that lie end to end in one array: N tokens, S sentences."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike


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
    if window_size == 0:
        return np.column_stack([values])
    offsets = range(-window_size, window_size + 1)
    return np.column_stack(list(window_iterator(values, lengths, offsets, start, end)))
