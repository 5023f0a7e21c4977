"""Minibatches, padding and masks: N tokens, S sentences, and a batch of B sentences by T steps."""

from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from ner.preprocessing.tables import WordTables

Batch = dict[str, np.ndarray]
Shapes = dict[str, tuple[np.dtype, list[int | None]]]

MAX_PADDED_TOKENS = 8192  # in a batch, so that one huge sentence doesn't widen 31 others
MAX_PADDING = 1024  # in a sorted batch of tokens, or four of its rows; else another costs less


def pad_sequences(
    values: np.ndarray, starts: np.ndarray, lengths: np.ndarray, max_length: int, fill: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Sentences cut from `values` [N, ...] as [B, T, ...], and a mask [B, T] of the real tokens."""
    steps = np.arange(max_length)
    mask = steps < lengths[:, None]
    padded = np.full((*mask.shape, *values.shape[1:]), fill, values.dtype)
    padded[mask] = values.take((starts[:, None] + steps)[mask], axis=0)
    return padded, mask


def minibatches(
    lengths: np.ndarray,
    batch_size: int,
    *,
    unit: str = "sentences",
    sort: bool = True,
    random: np.random.Generator | None = None,
    padding: int = MAX_PADDING,
) -> list[np.ndarray]:
    """Every sentence's index in exactly one batch of `batch_size` sentences, or tokens.

    With `sort`, a batch holds sentences of similar length, which leaves little to pad.
    """
    order = random.permutation(len(lengths)) if random else np.arange(len(lengths))
    if sort:
        order = order[np.argsort(lengths[order], kind="stable")]
    by_tokens = unit == "tokens"
    most_padded = max(MAX_PADDED_TOKENS, batch_size * (1 if by_tokens else 128))
    batches, start = [], 0
    while start < len(order):
        candidates = lengths[order[start : start + batch_size]]
        padded = np.maximum.accumulate(candidates) * np.arange(1, len(candidates) + 1)
        fits, real = padded <= most_padded, np.cumsum(candidates)
        if by_tokens:
            fits &= real <= batch_size
        if by_tokens and sort:
            fits &= padded - real <= np.maximum(padding, 4 * candidates)
        size = max(1, int(fits.sum()))
        batches.append(order[start : start + size])
        start += size
    return [batches[index] for index in random.permutation(len(batches))] if random else batches


@dataclass
class Examples:
    """A corpus as arrays, its sentences end to end."""

    lengths: np.ndarray  # [S]
    per_token: dict[str, np.ndarray] = field(default_factory=dict)  # each [N, ...]
    per_word: WordTables = field(default_factory=WordTables)  # rows for per_token["words"]
    padding_label: int = 0

    # Tokens in a batch to tag: many, as what depends on a word alone is done once for each batch.
    tagged_at_once: ClassVar[int] = 8192

    def __post_init__(self) -> None:
        self.starts = np.cumsum(self.lengths) - self.lengths

    def with_arrays(self, **per_token: np.ndarray) -> Self:
        return replace(self, per_token=self.per_token | per_token)

    def shapes(self) -> Shapes:
        """The type and shape of each array of a batch; None is a size that varies."""
        shapes: Shapes = {"mask": (np.dtype(bool), [None, None])}
        shapes |= {n: (a.dtype, [None, None, *a.shape[1:]]) for n, a in self.per_token.items()}
        return shapes | {n: (a.dtype, [None, *a.shape[1:]]) for n, a in self.per_word.items()}

    def tokens_at_once(self) -> int:
        """Long sentences get larger batches, since a loop's step costs much however few it has."""
        usual = int(self.lengths.sum()) // max(1, len(self.lengths))
        return min(max(self.tagged_at_once, 32 * usual), 4 * self.tagged_at_once)

    def for_training(self) -> Self:
        """Without the empty sentences, from which there is nothing to learn."""
        return replace(self, lengths=self.lengths[self.lengths > 0])

    def in_batches_of(self, size: int) -> Self:
        """Ready for training's batches, in case they must all have one shape."""
        return self

    def minibatches(
        self, size: int, unit: str, sort: bool = True, random: np.random.Generator | None = None
    ) -> list[np.ndarray]:
        return minibatches(self.lengths, size, unit=unit, sort=sort, random=random)

    def batch(self, sentences: np.ndarray, max_length: int | None = None) -> Batch:
        """These sentences, padded to `max_length` or else to the longest of them."""
        starts, lengths = self.starts[sentences], self.lengths[sentences]
        steps = max_length or max(1, int(lengths.max()))
        batch = {}
        for name, values in self.per_token.items():
            fill = self.padding_label if name == "labels" else 0
            batch[name], batch["mask"] = pad_sequences(values, starts, lengths, steps, fill)
        if self.per_word:
            distinct, rows = np.unique(batch["words"], return_inverse=True)
            batch["words"] = rows.astype(np.int32)
            # TensorFlow prepares its kernels anew for each shape, so keep the shapes few.
            distinct = np.pad(distinct, (0, -len(distinct) % (32 if len(distinct) > 64 else 4)))
            batch |= {name: table[distinct] for name, table in self.per_word.items()}
        return batch
