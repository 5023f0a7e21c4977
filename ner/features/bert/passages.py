"""Text as a pretrained transformer reads it: R rows of L pieces.

A document is cut into passages, between sentences where possible, and each passage gets a margin of
the pieces around it as context. Passages are packed into rows, so that hardly anything is padding;
they do not attend to each other. Every token belongs to one passage, where its first piece stands
for it.
"""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np

from ner.features.bert.files import Bert
from ner.features.hub import WordPieces
from ner.preprocessing.batching import Batch, Examples, Shapes
from ner.preprocessing.words import Text

MARGIN = 24  # pieces of context on each side of a cut
PIECES_AT_ONCE = 2048  # in tagging; a longer input goes through in parts, in bounded memory
# TensorFlow keeps kernels for each shape that it has met, 1 MB for a width, so widths are few.
WIDTH_STEP = 16

_word_pieces = lru_cache(maxsize=4)(WordPieces)  # a tokenizer takes up to seconds to compile


@dataclass(kw_only=True)
class PackedExamples(Examples):
    """Examples whose `per_token["slots"]` holds the row and column of each token's first piece."""

    pieces: np.ndarray  # [R, L]
    positions: np.ndarray  # [R, L]; each passage counts from 0, and padding is 0
    batch_rows: int = 0  # if set, every batch is padded to so many whole rows

    tagged_at_once = PIECES_AT_ONCE

    def shapes(self) -> Shapes:
        width = self.pieces.shape[1] if self.batch_rows else None
        rows = self.pieces.dtype, [self.batch_rows or None, width]
        return super().shapes() | {"pieces": rows, "positions": rows}

    def for_training(self) -> PackedExamples:
        """With long sentences cut, so that no example spans two rows."""
        rows = self.per_token["slots"][:, 0]
        cuts = np.union1d([*self.starts, len(rows)], np.flatnonzero(np.diff(rows)) + 1)
        return replace(self, lengths=np.diff(cuts))

    def in_batches_of(self, size: int) -> PackedExamples:
        return replace(self, batch_rows=max(1, size // self.pieces.shape[1]))

    def minibatches(
        self, size: int, unit: str, sort: bool = True, random: np.random.Generator | None = None
    ) -> list[np.ndarray]:
        """The sentences of a few rows at a time, about `size` pieces in all."""
        (n_rows, width), rows = self.pieces.shape, self.per_token["slots"][:, 0]
        order = random.permutation(n_rows) if random else np.arange(n_rows)
        keys = order[np.append(rows, 0)[self.starts]] // max(1, size // width)
        huge = np.flatnonzero(self.lengths > width)  # alone, or the others would be padded to them
        keys[huge] = n_rows + huge
        sentences = np.argsort(keys, kind="stable")
        return np.split(sentences, np.unique(keys[sentences], return_index=True)[1])[1:]

    def batch(self, sentences: np.ndarray, max_length: int | None = None) -> Batch:
        batch = super().batch(sentences, max_length)
        slots, mask = batch["slots"], batch["mask"]
        rows, slots[mask, 0] = np.unique(slots[mask, 0], return_inverse=True)
        rows = np.pad(rows, (0, max(0, max(1, self.batch_rows) - len(rows))))
        used = 1 + np.flatnonzero(self.positions[rows].any(axis=0)).max(initial=0)
        columns = slice(None if self.batch_rows else used + -used % WIDTH_STEP)
        return batch | {
            "pieces": self.pieces[rows, columns],
            "positions": self.positions[rows, columns],
        }


def pack(
    examples: Examples,
    text: Text,
    documents: Sequence[int],
    bert: Bert,
    width: int,
    recase: bool = False,
) -> PackedExamples:
    """Add rows of `width` pieces. A document is a run of one number in `documents`."""
    stream, offsets = _pieces(text, bert, recase)
    sentence_starts = np.cumsum([0, *text.lengths]).tolist()
    changes = (s for s, pair in enumerate(pairwise(documents), 1) if pair[0] != pair[1])
    passages = []  # first token, stop token, and the same for pieces with the margins
    for first, stop in pairwise([0, *changes, len(text.lengths)]):
        starts = sentence_starts[first : stop + 1]
        for a, b in _cut(starts, offsets, width - 2):
            low = max(offsets[a] - MARGIN, offsets[starts[0]])
            passages.append((a, b, low, min(offsets[b] + MARGIN, offsets[starts[-1]])))

    places = _best_fit([high - low + 2 for _, _, low, high in passages], width)
    n_rows = 1 + max((row for row, _ in places), default=0)
    pieces = np.full((n_rows, width), bert.end, np.int32)
    positions, slots = np.zeros_like(pieces), np.zeros((len(text.tokens), 2), np.int32)
    for (a, b, low, high), (row, column) in zip(passages, places, strict=True):
        place = row, slice(column, column + high - low + 2)
        pieces[place] = [bert.start, *stream[low:high], bert.end]
        positions[place] = range(high - low + 2)
        slots[a:b, 0], slots[a:b, 1] = row, np.array(offsets[a:b]) - low + column + 1
    arrays = examples.lengths, examples.per_token | {"slots": slots}, examples.per_word
    return PackedExamples(*arrays, examples.padding_label, pieces=pieces, positions=positions)


def _pieces(text: Text, bert: Bert, recase: bool) -> tuple[list[int], list[int]]:
    """All pieces end to end, and where each token's start, followed by their total."""
    cut = _word_pieces(bert.tokenizer_json)
    by_word = cut.recased(text.words) if recase else cut(text.words)
    by_token = [by_word[word] or [bert.unknown] for word in text.tokens.tolist()]
    return list(chain.from_iterable(by_token)), np.cumsum([0, *map(len, by_token)]).tolist()


def _cut(starts: list[int], offsets: list[int], room: int) -> Iterator[tuple[int, int]]:
    """Token ranges, each as long as fits, over a document whose sentences begin at `starts`."""
    first, end = starts[0], starts[-1]
    while first < end:
        free = room - (MARGIN if first > starts[0] else 0)
        if offsets[end] - offsets[first] <= free:
            yield first, end
            return
        limit = bisect_right(offsets, offsets[first] + free - MARGIN) - 1
        stop = starts[bisect_right(starts, limit) - 1]
        stop = stop if stop > first else limit  # a sentence longer than a row is cut inside
        yield first, stop
        first = stop


def _best_fit(sizes: list[int], width: int) -> list[tuple[int, int]]:
    """A row and a column for each size: the largest first, each into the fullest row it fits."""
    places, spare, n_rows = [(0, 0)] * len(sizes), [(width, 0)], 1  # spare: (room, row), sorted
    for index in sorted(range(len(sizes)), key=lambda index: -sizes[index]):
        fit = bisect_left(spare, (sizes[index], 0))
        if fit == len(spare):
            spare.append((width, n_rows))
            n_rows += 1
        room, row = spare.pop(fit)
        places[index] = row, width - room
        insort(spare, (room - sizes[index], row))
    return places
