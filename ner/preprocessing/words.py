"""Words as a model sees them: their plain spelling, their normal form and their case."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count

import numpy as np

from ner.corpus.sentence import Sentence

NUMBER = "<NUM>"  # no normalised word has capitals, so none can collide with this
CASES = ("aa", "AA", "Aa", "aA")
PADDING_ROW, START_ROW, END_ROW, FIRST_WORD = range(4)  # of the arrays that are kept per word

_DIGIT = re.compile(r"\d")
_TYPOGRAPHY = str.maketrans("‘’“”", "''\"\"", "\u00ad\u200b\u2060\ufeff")


def plain(word: str, zero_digits: bool = False) -> str:
    """Straight quotes, composed accents and nothing invisible: what looks alike is one word."""
    if zero_digits and not word.isalpha():
        word = _DIGIT.sub("0", word)
    return word if word.isascii() else unicodedata.normalize("NFC", word.translate(_TYPOGRAPHY))


def normalize(word: str) -> str:
    """Lower case, and one token for all numbers."""
    return NUMBER if word.isdigit() else word.lower()


def casing(word: str) -> str:
    """One of `CASES`: all lower, all upper, first letter upper, or anything else."""
    if word.islower():
        return "aa"
    if word.isupper():
        return "AA"
    return "Aa" if word[:1].isupper() else "aA"


def distinct(strings: Iterable[str]) -> tuple[list[str], np.ndarray]:
    """Each string once, in order of first appearance, and the place of every one among those."""
    places: dict[str, int] = defaultdict(count().__next__)
    indices = np.fromiter(map(places.__getitem__, strings), np.int32)
    return list(places), indices


@dataclass(frozen=True)
class Text:
    """S sentences of N tokens, as indices into their distinct words, each handled once."""

    sentences: Sequence[Sentence]
    words: list[str]  # in order of first appearance
    tokens: np.ndarray  # [N]
    lengths: np.ndarray  # [S]
    documents: Sequence[int] = ()  # [S], if known
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)  # more of each token, [N]
    learning: bool = False  # whether it is about to be trained on

    @classmethod
    def of(cls, sentences: Sequence[Sentence], zero_digits: bool = False) -> Text:
        tokens = [sentence.tokens for sentence in sentences]
        words, indices = distinct(chain.from_iterable(tokens))
        lengths = np.fromiter(map(len, tokens), np.int32, len(tokens))
        return cls(sentences, [plain(word, zero_digits) for word in words], indices, lengths)

    @property
    def rows(self) -> list[str]:
        """The words, after an empty one each for padding and a sentence's start and end."""
        return [""] * FIRST_WORD + self.words

    def counts(self) -> np.ndarray:
        """How often each word occurs."""
        return np.bincount(self.tokens, minlength=len(self.words))
