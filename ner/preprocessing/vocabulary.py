"""Ids for words, their cases and their characters."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from ner.features.templates.attributes import CASES, casing, normalize
from ner.preprocessing.windows import Text

PADDING, START, END, UNKNOWN = "<PAD>", "<START>", "<END>", "<UNK>"
SPELLING_LENGTH = 16  # a longer word is known by its two ends
_WORD_EDGE = "\n"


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

    def extended(self, text: Text, size: int) -> "Vocabulary":
        """With the `size` most frequent words of `text` added; ties go to the earlier word."""
        counts: Counter[str] = Counter()
        for word, count in zip(text.words, text.counts().tolist(), strict=True):
            counts[normalize(word)] += count
        return Vocabulary(dict.fromkeys([*self.words, *dict(counts.most_common(size))]))

    def vectorize(self, words: Sequence[str]) -> np.ndarray:
        """[len(words), 2]: the id of each word, and of its case."""
        ids = [self.tok2id.get(normalize(word), self.unknown) for word in words]
        return np.array([ids, [self._case2id[casing(word)] for word in words]], np.int32).T


class Alphabet:
    """Ids for characters: 0 is padding and 1 is any unknown character."""

    def __init__(self, characters: Iterable[str] = ()) -> None:
        self.characters = sorted({_WORD_EDGE, *characters})
        self.rows = [PADDING, UNKNOWN, *self.characters]
        codes = [ord(character) for character in self.characters]
        self._ids = np.ones(max(codes) + 2, np.int32)  # by code point; the last is for all above
        self._ids[codes] = range(2, len(self.rows))
        self._ids[0] = 0

    def extended(self, text: Text) -> "Alphabet":
        """With the characters of `text` added. Those seen once stay unknown, to train that id."""
        counts = Counter("".join(text.words))
        return Alphabet([*self.characters, *(c for c, count in counts.items() if count > 1)])

    def vectorize(self, words: Sequence[str]) -> np.ndarray:
        """[len(words), SPELLING_LENGTH]; the width is fixed so that no word affects another."""
        half = SPELLING_LENGTH // 2 - 1
        short = (w if len(w) <= 2 * half else w[:half] + w[-half:] for w in words)
        spelled = np.array([_WORD_EDGE + w + _WORD_EDGE for w in short], f"U{SPELLING_LENGTH}")
        return self._ids.take(spelled.view(np.uint32).reshape(-1, SPELLING_LENGTH), mode="clip")
