"""How a model cuts raw text into tokens and sentences."""

from dataclasses import dataclass
from typing import Any

from ner.corpus.sentence import Corpus
from ner.corpus.tokenization import Offsets, split_sentences


@dataclass(frozen=True)
class Cutter:
    """The rules that a model follows. They come from its training data, and are saved with it."""

    def learned_from(self, train: Corpus) -> "Cutter":
        """These rules, and those that it takes to cut text as `train` is labelled."""
        return self

    def split(self, text: str) -> list[list[Offsets]]:
        """The sentences of a text, each as the offsets of its tokens."""
        return split_sentences(text)

    def for_learning(self, corpus: Corpus) -> Corpus:
        """A corpus of raw text cut by these rules, and again wherever a span's edge demands it."""
        return corpus

    def for_tagging(self, corpus: Corpus) -> Corpus:
        """A corpus of raw text cut by these rules alone. A span that does not fit is unknown."""
        return corpus

    def save(self) -> dict[str, Any]:
        return {}

    @classmethod
    def load(cls, saved: dict[str, Any] | None) -> "Cutter":
        """The inverse. A run that saved no rules has those of run folder format 1."""
        return cls()
