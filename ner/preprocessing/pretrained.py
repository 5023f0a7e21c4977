"""The two uses of pretrained vectors: to start the trained embeddings, or frozen beside them."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ner.config import Config
from ner.preprocessing.attributes import normalize
from ner.preprocessing.hub_vectors import PieceVectors
from ner.preprocessing.vectors import is_model, load_vectors
from ner.preprocessing.vocabulary import END, START, Vocabulary

logger = logging.getLogger(__name__)

_SENTENCE_EDGES = {START: "<s>", END: "</s>"}
_FROZEN_DEVIATION = 0.5  # sources differ twentyfold in scale; this gives each an equal voice


class WordVectors:
    """A vector for a word as it is spelled, else for its normalised form, else zeros."""

    def __init__(self, words: list[str], table: np.ndarray) -> None:
        self.words, self.table = words, table
        rows = range(len(words))
        self._rows = dict(zip(map(normalize, reversed(words)), reversed(rows), strict=True))
        self._rows.update(zip(words, rows, strict=True))

    def rows(self, words: Sequence[str]) -> np.ndarray:
        """Each word's row of the table, or −1."""
        find = self._rows.get
        return np.array([find(word, find(normalize(word), -1)) for word in words], np.int64)

    def embed(self, words: Sequence[str]) -> np.ndarray:
        """[len(words), D]"""
        rows = self.rows(words)
        vectors = self.table[rows].astype(np.float32)
        vectors[rows < 0] = 0
        return vectors


FrozenVectors = WordVectors | PieceVectors


def load_embeddings(
    vocabulary: Vocabulary,
    words: Sequence[str],
    sources: Sequence[str | Path],
    vocab: Path | None,
    config: Config,
) -> np.ndarray:
    """The first embedding table: pretrained rows where there are any, and normal draws elsewhere.

    `words` are those of the training data. Sources stand side by side, and decide the width.
    """
    random, scale, size = np.random.default_rng(config.seed), config.embed_scale, config.embed_size
    names = [_SENTENCE_EDGES.get(row, row) for row in vocabulary.rows]
    is_word = np.isin(np.arange(len(names)), [vocabulary.start[0], vocabulary.end[0]])
    is_word[1 : 1 + len(vocabulary.words)] = True
    tables = []
    for source in sources:
        wanted = [*words, *_SENTENCE_EDGES.values()]
        found = load_vectors(source, wanted, vocab=vocab, normalize=normalize)
        rows = WordVectors(found.words, found.table).rows(names)
        draws = scale * random.standard_normal((len(names), found.table.shape[1]))
        tables.append(np.where((is_word & (rows >= 0))[:, None], found.table[rows], draws))
    table = np.hstack(tables) if tables else scale * random.standard_normal((len(names), size))
    table[0] = 0  # padding
    return table.astype(np.float32)


def load_frozen_vectors(
    words: Sequence[str], source: str | Path, vocab: Path | None, extra: int
) -> FrozenVectors:
    """The vectors of the training `words`, and of the `extra` most frequent others, in float16."""
    if is_model(source):
        pieces = PieceVectors.from_hub(source)
        logger.info(
            f"{Path(source).name}: vectors for every word, {pieces.table.shape[1]} dimensions"
        )
        return PieceVectors(pieces.tokenizer_json, _rescaled(pieces.table, pieces.embed(words)))
    found = load_vectors(source, words, vocab=vocab, extra=extra, normalize=normalize)
    vectors = WordVectors(found.words, found.table)
    vectors.table = _rescaled(found.table, vectors.embed(words))
    return vectors


def _rescaled(table: np.ndarray, used: np.ndarray) -> np.ndarray:
    deviation = np.sqrt(np.mean(np.square(used[used.any(axis=1)])))
    return (table * np.float32(_FROZEN_DEVIATION / deviation)).astype(np.float16)
