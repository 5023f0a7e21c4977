"""The assignment's feature: the ids of a word and of its case, in one table of embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ner.config import Config, reads
from ner.features.feature import Axes, Saved, Sources, WordFeature
from ner.features.vectors.frozen import WordVectors, starts_embeddings
from ner.features.vectors.sources import load_vectors
from ner.preprocessing.vocabulary import END, START, Vocabulary
from ner.preprocessing.words import FIRST_WORD, Text, normalize

_SENTENCE_EDGES = {START: "<s>", END: "</s>"}  # as vector files spell them


@reads("vocab_size", "embed_scale", "tune_vectors", "word_dropout")
@dataclass(frozen=True)
class Words(WordFeature):
    name = "ids"
    vocabulary: Vocabulary
    size: int  # of an embedding: the setting, unless pretrained vectors start them
    first_table: np.ndarray | None = None  # only until the first training

    @classmethod
    def create(cls, config: Config, train: Text, sources: Sources) -> Words | None:
        if not config.embed_size:
            return None
        vocabulary = Vocabulary().extended(train, config.vocab_size)
        table = load_embeddings(vocabulary, train.words, sources, config)
        return cls(vocabulary, table.shape[1], table)

    def extended(self, config: Config, train: Text) -> Words:
        return Words(self.vocabulary.extended(train, config.vocab_size), self.size)

    def vectorize(self, words: Sequence[str]) -> np.ndarray:
        ids = self.vocabulary.vectorize(words)
        ids[:FIRST_WORD] = (0, 0), self.vocabulary.start, self.vocabulary.end
        return ids

    def axes(self) -> Axes:
        return {self.name: self.vocabulary.rows}

    def origins(self, old: Words) -> dict[str, np.ndarray]:
        """A new word starts as the unknown word that it was."""
        rows = super().origins(old)[self.name]
        return {self.name: np.where(rows < 0, old.vocabulary.unknown, rows)}

    def save(self) -> Saved:
        return {"words": self.vocabulary.words, "size": self.size}

    @classmethod
    def load(cls, saved: Saved) -> Words:
        return cls(Vocabulary(saved["words"]), saved["size"])


def load_embeddings(
    vocabulary: Vocabulary, words: Sequence[str], sources: Sources, config: Config
) -> np.ndarray:
    """The first embedding table: pretrained rows where there are any, and normal draws elsewhere.

    `words` are those of the training data. Sources stand side by side, and decide the width.
    """
    random, scale, size = np.random.default_rng(config.seed), config.embed_scale, config.embed_size
    names = [_SENTENCE_EDGES.get(row, row) for row in vocabulary.rows]
    is_word = np.isin(np.arange(len(names)), [vocabulary.start[0], vocabulary.end[0]])
    is_word[1 : 1 + len(vocabulary.words)] = True
    tables = []
    for source in sources.vectors if starts_embeddings(config) else ():
        wanted = [*words, *_SENTENCE_EDGES.values()]
        found = load_vectors(source, wanted, vocab=sources.vocab, normalize=normalize)
        rows = WordVectors(found.words, found.table).rows(names)
        draws = scale * random.standard_normal((len(names), found.table.shape[1]))
        tables.append(np.where((is_word & (rows >= 0))[:, None], found.table[rows], draws))
    table = np.hstack(tables) if tables else scale * random.standard_normal((len(names), size))
    table[0] = 0  # padding
    return table.astype(np.float32)
