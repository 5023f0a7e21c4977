"""Ids for words and their cases."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from ner.preprocessing.words import CASES, Text, casing, normalize

PADDING, START, END, UNKNOWN = "<PAD>", "<START>", "<END>", "<UNK>"


class Vocabulary:
    """One table of ids: padding, words by frequency, the four cases, start, end, unknown."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self.words = list(words)
        cases = [f"<CASE:{case}>" for case in CASES]
        self.rows = [PADDING, *self.words, *cases, START, END, UNKNOWN]
        self.tok2id = {token: row for row, token in enumerate(self.rows)}
        self._case2id = {case: self.tok2id[name] for case, name in zip(CASES, cases, strict=True)}
        self.unknown = self.tok2id[UNKNOWN]
        self.start = (self.tok2id[START], self._case2id["aa"])
        self.end = (self.tok2id[END], self._case2id["aa"])

    def extended(self, text: Text, size: int) -> Vocabulary:
        """With the `size` most frequent words of `text` added; ties go to the earlier word."""
        counts: Counter[str] = Counter()
        for word, count in zip(text.words, text.counts().tolist(), strict=True):
            counts[normalize(word)] += count
        return Vocabulary(dict.fromkeys([*self.words, *dict(counts.most_common(size))]))

    def vectorize(self, words: Sequence[str]) -> np.ndarray:
        """[len(words), 2]: the id of each word, and of its case."""
        ids = [self.tok2id.get(normalize(word), self.unknown) for word in words]
        return np.array([ids, [self._case2id[casing(word)] for word in words]], np.int32).T
