"""Gold entities against guessed ones. Scores, significance and the report all start here.

A corpus is laid out as one long row of tokens, so that NumPy can judge all its spans at once.
Axes: N tokens, S sentences, E entities.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from ner.corpus.schemes import OUTSIDE, TOKEN, UNKNOWN, Span
from ner.corpus.sentence import Corpus, order_labels
from ner.errors import DataError

VERDICTS = ("correct", "missed", "spurious", "wrong_boundary", "wrong_type")
CORRECT, MISSED, SPURIOUS, WRONG_BOUNDARY, WRONG_TYPE = range(len(VERDICTS))

MAX_LABELS = 5000  # the confusion matrix grows with the square of this


class Entities(NamedTuple):
    """One side's entities, in order."""

    starts: np.ndarray  # [E] positions in the long row
    ends: np.ndarray  # [E]
    types: np.ndarray  # [E] indices into the labels


@dataclass(frozen=True)
class Side:
    """What the gold labels, or the guesses, say about a text, and how the other side agrees."""

    token_types: np.ndarray  # [N] indices into the labels
    entities: Entities
    verdicts: np.ndarray  # [E] indices into VERDICTS


@dataclass(frozen=True)
class Matching:
    """Both sides of one text."""

    labels: list[str]  # the types of both sides, then `O` unless every token is labelled
    offsets: np.ndarray  # [S + 1] where each sentence starts, and the last one ends
    gold: Side
    guess: Side  # less the guesses that cannot be judged
    known: np.ndarray  # [N] whether somebody has labelled the token

    def sentences_of(self, side: Side) -> np.ndarray:
        """[E] The sentence that each of a side's entities lies in."""
        return np.searchsorted(self.offsets, side.entities.starts, side="right") - 1


def match(gold: Corpus, guess: Corpus, *, strict: bool = False) -> Matching:
    """Read the entities of both sides, each in its own scheme, and judge every one."""
    check_aligned(gold, guess)
    offsets = np.cumsum([0, *(len(sentence.tokens) for sentence in gold)])
    gold_row, guess_row = _TagRow(gold, offsets), _TagRow(guess, offsets)
    labels = order_labels(label for label in gold_row.types + guess_row.types if label is not None)
    if len(labels) > MAX_LABELS:
        raise DataError(
            f"{gold.source} and its guesses hold {len(labels):,} different labels, and the limit "
            f"is {MAX_LABELS:,}; check that the right column is read as tags (--tag-column)"
        )
    if not (gold.scheme is guess.scheme is TOKEN or OUTSIDE in labels):
        labels.append(OUTSIDE)
    gold_types, wanted = gold_row.read(labels, strict)
    guess_types, found = guess_row.read(labels, strict)
    known = gold_row.where(lambda _, tag: tag != gold.scheme.unknown)
    if not known.all():
        found = _judgeable(found, wanted, known, _denied(gold, offsets), labels)
    return Matching(
        labels,
        offsets,
        Side(gold_types, wanted, _judge(wanted, found, alone=MISSED)),
        Side(guess_types, found, _judge(found, wanted, alone=SPURIOUS)),
        known,
    )


def _denied(gold: Corpus, offsets: np.ndarray) -> set[Span]:
    """The spans that are known to be no such entity, placed in the long row."""
    return {
        Span(offset + start, offset + end, label)
        for sentence, offset in zip(gold, offsets.tolist(), strict=False)
        for start, end, label in sentence.denied
    }


def _judgeable(
    found: Entities, wanted: Entities, known: np.ndarray, denied: set[Span], labels: Sequence[str]
) -> Entities:
    """The guesses that lie on known tokens, overlap a gold entity, or were expressly denied."""
    unknown_before = np.concatenate([[0], np.cumsum(~known)])  # [N + 1]
    kept = unknown_before[found.starts] == unknown_before[found.ends]
    kept |= _judge(found, wanted, alone=SPURIOUS) != SPURIOUS
    spans = zip(*(column.tolist() for column in found), strict=True)
    kept |= np.array([(start, end, labels[kind]) in denied for start, end, kind in spans], bool)
    return Entities(*(column[kept] for column in found))


def check_aligned(gold: Corpus, guess: Corpus) -> None:
    """Refuse tags that do not pair off one to one: every later one would be judged out of place."""
    for number, (wanted, found) in enumerate(zip(gold, guess, strict=False), 1):
        if len(wanted.tags) != len(wanted.tokens):
            raise DataError(f"{gold.place(wanted)}: no gold tags to score against")
        if len(found.tags) != len(wanted.tags):
            raise DataError(
                f"{guess.place(found)}: sentence {number} has {len(found.tags)} "
                f"tags for the {len(wanted.tags)} tokens of {gold.place(wanted)} "
                f"({' '.join(wanted.tokens[:5])!r}); give each token one tag"
            )
    if len(gold) != len(guess):
        raise DataError(
            f"{guess.source} ends after sentence {len(guess)} and {gold.source} after sentence "
            f"{len(gold)}; both must hold the same sentences"
        )


class _TagRow:
    """A corpus's tags as ids. The scheme is asked once about each distinct pair of neighbours."""

    def __init__(self, corpus: Corpus, offsets: np.ndarray) -> None:
        row = list(chain.from_iterable(sentence.tags for sentence in corpus))
        ids = {tag: i for i, tag in enumerate(dict.fromkeys(row))}
        self.scheme = corpus.scheme
        self.types = [self.scheme.split(tag)[1] for tag in ids]
        self.tags = np.fromiter(map(ids.__getitem__, row), np.int64, len(row))  # [N]

        names = [*ids, OUTSIDE]  # a sentence starts as if after `O`
        previous = np.roll(self.tags, 1)
        previous[offsets[offsets < len(row)]] = len(ids)
        pairs, self._pair_at = np.unique(previous * len(names) + self.tags, return_inverse=True)
        self._pairs = [(names[p // len(names)], names[p % len(names)]) for p in pairs.tolist()]

    def where(self, rule: Callable[[str, str], bool]) -> np.ndarray:
        """[N] Whether `rule(previous, tag)` holds at each token."""
        return np.array([rule(*pair) for pair in self._pairs], bool)[self._pair_at]

    def read(self, labels: Sequence[str], strict: bool) -> tuple[np.ndarray, Entities]:
        """Each token's type, and the spans of `Scheme.decode`; only legal ones if strict."""
        scheme, index = self.scheme, {label: i for i, label in enumerate(labels)}
        types = np.array([index[OUTSIDE if t is None else t] for t in self.types], int)[self.tags]
        inside = self.where(lambda _, tag: scheme.split(tag)[1] is not None)
        continues = self.where(scheme.continues)
        starts = np.flatnonzero(inside & ~continues)
        ends = np.flatnonzero(inside & ~np.roll(continues, -1)) + 1
        if strict:
            starts, ends = self._keep_legal(starts, ends)
        return types, Entities(starts, ends, types[starts])

    def _keep_legal(self, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The spans that open, go on and close as the scheme demands."""
        allows = self.scheme.allows
        follows = self.where(lambda previous, tag: previous == UNKNOWN or allows(previous, tag))
        opens = self.where(lambda _, tag: allows(OUTSIDE, tag))
        closes = self.where(lambda _, tag: allows(tag, OUTSIDE))
        # An illegal first tag is lost; only in IOB1 can the tag after it open the span instead.
        opened = opens[starts] | follows[starts]
        starts = np.where(opened, starts, np.minimum(starts + 1, ends - 1))
        faults = np.cumsum(~follows)
        legal = (opened | opens[starts]) & (faults[starts] == faults[ends - 1]) & closes[ends - 1]
        return starts[legal], ends[legal]


def _judge(own: Entities, other: Entities, alone: int) -> np.ndarray:
    """[E] A verdict on each entity, from the first entity of the other side that could touch it."""
    nearest = np.searchsorted(other.ends, own.starts, side="right")
    beyond = np.iinfo(np.int64).max  # stands in where the other side has no entity left
    starts, ends, types = (np.append(column, beyond)[nearest] for column in other)
    return np.select(
        [starts >= own.ends, (starts != own.starts) | (ends != own.ends), types != own.types],
        [alone, WRONG_BOUNDARY, WRONG_TYPE],
        CORRECT,
    )
