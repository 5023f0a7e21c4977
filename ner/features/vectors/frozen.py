"""The two uses of pretrained vectors: to start the trained embeddings, or frozen beside them."""

import itertools
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ner.config import Config
from ner.features.templates.attributes import normalize
from ner.features.vectors.pieces import PieceVectors
from ner.features.vectors.sources import is_model, load_vectors
from ner.preprocessing.vocabulary import END, START, Vocabulary

logger = logging.getLogger(__name__)

_SENTENCE_EDGES = {START: "<s>", END: "</s>"}
_DEVIATION = 0.5  # of frozen vectors: sources differ in scale, and this gives each an equal voice
_BYTE_STEP = _DEVIATION / 16  # a file's are kept in int8, whose rounding is nothing beside dropout


class WordVectors:
    """A vector for a word as it is spelled, else for its normalised form, else zeros."""

    def __init__(self, words: list[str], table: np.ndarray) -> None:
        self.words, self.table = words, table
        self._rows = {normalize(word): row for row, word in reversed(list(enumerate(words)))}
        self._rows.update(zip(words, itertools.count()))

    def rows(self, words: Sequence[str]) -> np.ndarray:
        """Each word's row of the table, or −1."""
        rows = self._rows
        found = [rows[word] if word in rows else rows.get(normalize(word), -1) for word in words]
        return np.array(found, np.int64)

    def embed(self, words: Sequence[str]) -> np.ndarray:
        """[len(words), D]"""
        rows = self.rows(words)
        vectors = self.table[rows].astype(np.float32)
        vectors[rows < 0] = 0
        return vectors * _BYTE_STEP if self.table.dtype == np.int8 else vectors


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
    words: Sequence[str], sources: Sequence[str | Path], vocab: Path | None, extra: int
) -> list[FrozenVectors]:
    """Vectors for the training `words` and `extra` others; files share that number among them."""
    files = sum(not is_model(source) for source in sources)
    return [
        _from_model(source, words)
        if is_model(source)
        else _from_file(source, words, vocab, extra // files)
        for source in sources
    ]


def _from_model(source: str | Path, words: Sequence[str]) -> PieceVectors:
    pieces = PieceVectors.from_hub(source)
    logger.info(f"{Path(source).name}: vectors for every word, {pieces.table.shape[1]} dimensions")
    scaled = pieces.table * (_DEVIATION / _deviation(pieces.embed(words)))
    return PieceVectors(pieces.tokenizer_json, scaled.astype(np.float16))


def _from_file(
    source: str | Path, words: Sequence[str], vocab: Path | None, extra: int
) -> WordVectors:
    # Many files repeat a vector for each way to capitalise a word. Such rows are left out, since
    # look-up falls back on the first; so twice as many are read as may be kept.
    found = load_vectors(source, words, vocab=vocab, extra=2 * extra, normalize=normalize)
    everything = WordVectors(found.words, found.table)
    scale = _DEVIATION / _deviation(everything.embed(words)) / _BYTE_STEP
    parts = np.array_split(found.table, 100)  # never a second copy in floats
    table = np.vstack([np.rint(part * scale).clip(-127, 127).astype(np.int8) for part in parts])

    forms = list(map(normalize, found.words))
    fallback = everything.rows(forms)
    needed = (fallback == np.arange(len(table))) | (table != table[fallback]).any(axis=1)
    other = ~np.isin(fallback, everything.rows(list(map(normalize, words))))
    kept = np.flatnonzero(needed & ~(other & (np.cumsum(needed & other) > extra)))
    return WordVectors([found.words[row] for row in kept], table[kept])


def _deviation(vectors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(vectors[vectors.any(axis=1)]))))
