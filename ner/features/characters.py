"""A word's spelling, for the character CNN."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ner.config import Config, reads
from ner.features.feature import Axes, Saved, Sources, WordFeature
from ner.preprocessing.vocabulary import PADDING, UNKNOWN
from ner.preprocessing.words import Text

SPELLING_LENGTH = 16  # a longer word is known by its two ends
_WORD_EDGE = "\n"


class Alphabet:
    """Ids for characters: 0 is padding and 1 is any unknown character."""

    def __init__(self, characters: Iterable[str] = ()) -> None:
        self.characters = sorted({_WORD_EDGE, *characters})
        self.rows = [PADDING, UNKNOWN, *self.characters]
        codes = [ord(character) for character in self.characters]
        self._ids = np.ones(max(codes) + 2, np.int32)  # by code point; the last is for all above
        self._ids[codes] = range(2, len(self.rows))
        self._ids[0] = 0

    def extended(self, text: Text) -> Alphabet:
        """With the characters of `text` added. Those seen once stay unknown, to train that id."""
        counts = Counter("".join(text.words))
        return Alphabet([*self.characters, *(c for c, count in counts.items() if count > 1)])

    def vectorize(self, words: Sequence[str]) -> np.ndarray:
        """[len(words), SPELLING_LENGTH]; the width is fixed so that no word affects another."""
        half = SPELLING_LENGTH // 2 - 1
        short = (w if len(w) <= 2 * half else w[:half] + w[-half:] for w in words)
        spelled = np.array([_WORD_EDGE + w + _WORD_EDGE for w in short], f"U{SPELLING_LENGTH}")
        return self._ids.take(spelled.view(np.uint32).reshape(-1, SPELLING_LENGTH), mode="clip")


@reads("inner_dropout")
@dataclass(frozen=True)
class Characters(WordFeature):
    name = "characters"
    alphabet: Alphabet

    @classmethod
    def create(cls, config: Config, train: Text, sources: Sources) -> Characters | None:
        return cls(Alphabet()).extended(config, train) if config.char_filters else None

    def extended(self, config: Config, train: Text) -> Characters:
        return replace(self, alphabet=self.alphabet.extended(train))

    def vectorize(self, words: Sequence[str]) -> np.ndarray:
        return self.alphabet.vectorize(words)

    def axes(self) -> Axes:
        return {self.name: self.alphabet.rows}

    def save(self) -> Saved:
        return {"characters": self.alphabet.characters}

    @classmethod
    def load(cls, saved: Saved) -> Characters:
        return cls(Alphabet(saved["characters"]))
