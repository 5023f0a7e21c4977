"""Fitting a segmenter to a corpus that is cut into words."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate, chain, count, pairwise
from typing import NamedTuple

import numpy as np

from ner.corpus.cutting.segmentation import (
    DIGITS_ALIKE,
    SURE,
    Segmenter,
    as_lexicon,
    gap_features,
    has_open_gap,
)
from ner.corpus.cutting.tokenization import Offsets

MAX_GAPS = 400_000  # to learn from; the words of the rest are still known
LONGEST_WORD = 20
FOLDS = 5
EPOCHS = 5


def train_segmenter(sentences: Sequence[Sequence[str]]) -> Segmenter | None:
    """From tokenized sentences, if enough of their tokens are words of an unspaced script."""
    if not _are_words(sentences):
        return None
    gaps = _Gaps.of(sentences)
    weights = zip(gaps.names, gaps.fitted(gaps.folds >= 0).tolist(), strict=True)
    return Segmenter(frozenset(_words(sentences)), {n: w for n, w in weights if abs(w) > 1})


def trial_cuts(sentences: Sequence[Sequence[str]]) -> dict[int, list[Offsets]]:
    """By its number, each sentence that a segmenter of the other sentences would cut wrongly.

    The offsets are those of its tokens written with no spaces.
    """
    if not _are_words(sentences):
        return {}
    gaps = _Gaps.of(sentences)
    wrong: dict[int, set[int]] = defaultdict(set)
    for fold in np.unique(gaps.folds):
        own = gaps.folds == fold
        cut = gaps.fitted(~own)[gaps.features[own]].sum(1) >= SURE
        for number, gap in gaps.places[own][cut != gaps.boundaries[own]].tolist():
            wrong[number].add(gap)
    ends = {number: set(accumulate(map(len, sentences[number]))) for number in wrong}
    return {number: list(pairwise([0, *sorted(ends[number] ^ wrong[number])])) for number in wrong}


class _Gaps(NamedTuple):
    """The G open gaps of some sentences, to learn from."""

    names: list[str]  # of the features, by number
    features: np.ndarray  # [G, features of a gap]
    boundaries: np.ndarray  # [G], whether a word ends there
    folds: np.ndarray  # [G]
    places: np.ndarray  # [G, 2], the sentence and the offset in it

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]]) -> _Gaps:
        size = -(-len(sentences) // FOLDS)
        words = [_words(sentences[at : at + size]) for at in range(0, len(sentences), size)]
        folds_with = Counter(chain.from_iterable(words))
        numbers: dict[str, int] = defaultdict(count().__next__)
        features, boundaries, places = [], [], []
        for number, tokens in enumerate(sentences):
            if number % size == 0:  # new text has new words, so a fold knows only the others'
                own = words[number // size]
                lexicon = as_lexicon([word for word, n in folds_with.items() if n > (word in own)])
            ends = set(accumulate(map(len, tokens)))
            for gap, names in gap_features("".join(tokens), lexicon):
                features.append([*map(numbers.__getitem__, names)])
                boundaries.append(gap in ends)
                places.append((number, gap))
            if len(places) >= MAX_GAPS:
                break
        where = np.array(places)
        return cls([*numbers], np.array(features), np.array(boundaries), where[:, 0] // size, where)

    def fitted(self, chosen: np.ndarray) -> np.ndarray:
        """Each feature's weight in tenths, by logistic regression on the chosen gaps."""
        weights, squares = np.zeros(len(self.names)), np.full(len(self.names), 0.5)
        random, rows = np.random.default_rng(0), np.flatnonzero(chosen)
        for _ in range(EPOCHS):
            for batch in np.array_split(random.permutation(rows), max(20, len(rows) // 500)):
                features = self.features[batch]
                errors = (1 + np.tanh(weights[features].sum(1) / 2)) / 2 - self.boundaries[batch]
                seen, places = np.unique(features.ravel(), return_inverse=True)
                gradient = np.bincount(places, errors.repeat(features.shape[1]))
                squares[seen] += gradient**2
                weights[seen] -= 0.4 * gradient / np.sqrt(squares[seen])  # AdaGrad
        return np.rint(10 * weights).astype(int)


def _are_words(sentences: Sequence[Sequence[str]]) -> bool:
    counts = Counter(chain.from_iterable(sentences))
    return sum(n for token, n in counts.items() if has_open_gap(token)) > 0.02 * counts.total()


def _words(sentences: Sequence[Sequence[str]]) -> set[str]:
    tokens = set(chain.from_iterable(sentences))
    return {t.translate(DIGITS_ALIKE) for t in tokens if len(t) <= LONGEST_WORD and has_open_gap(t)}
