"""Pretrained vectors as a feature that training leaves as it is."""

import itertools
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ner.config import Config, reads
from ner.corpus.text import FilePath
from ner.features.feature import Saved, Sources, WordFeature
from ner.features.vectors import shelf
from ner.features.vectors.pieces import PieceVectors
from ner.features.vectors.sources import is_model, load_vectors
from ner.preprocessing.words import Text, normalize

logger = logging.getLogger(__name__)

_DEVIATION = 0.5  # of frozen vectors: sources differ in scale, and this gives each an equal voice
_BYTE_STEP = _DEVIATION / 16  # a file's are kept in int8, whose rounding is nothing beside dropout


class WordVectors:
    """A vector for a word as it is spelled, else for its normalised form, else zeros."""

    def __init__(self, words: list[str], table: np.ndarray) -> None:
        self.words, self.table = tuple(words), table  # the garbage collector skips such a tuple
        self._rows = dict(zip(words, itertools.count()))
        for row, word in enumerate(words):
            if not word.islower():  # else it is its own normalised form
                self._rows.setdefault(normalize(word), row)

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
        if self.table.dtype == np.int8:
            vectors *= _BYTE_STEP
        return vectors


@reads("word_dropout", "extra_vectors")
@dataclass(frozen=True)
class FrozenVectors(WordFeature):
    name = "vectors"
    sources: Sequence[WordVectors | PieceVectors]  # side by side

    @classmethod
    def create(cls, config: Config, train: Text, sources: Sources) -> FrozenVectors | None:
        if not sources.vectors or starts_embeddings(config):
            return None
        return cls(load_frozen_vectors(train.words, sources, config.extra_vectors))

    def vectorize(self, words: Sequence[str]) -> np.ndarray:
        return np.hstack([source.embed(words) for source in self.sources])

    def save(self) -> Saved:
        def keys(source: WordVectors | PieceVectors) -> Saved:
            if isinstance(source, WordVectors):
                return {"words": list(source.words)}
            return {"tokenizer": source.tokenizer_json}

        return {"sources": [keys(source) | {"table": source.table} for source in self.sources]}

    @classmethod
    def load(cls, saved: Saved) -> FrozenVectors:
        return cls(
            [
                WordVectors(source["words"], source["table"])
                if "words" in source
                else PieceVectors(source["tokenizer"], source["table"])
                for source in saved["sources"]
            ]
        )


def starts_embeddings(config: Config) -> bool:
    """Whether `--vectors` start the trained embeddings, and so are not kept frozen."""
    return bool(config.embed_size and config.tune_vectors)


def load_frozen_vectors(
    words: Sequence[str], sources: Sources, extra: int
) -> list[WordVectors | PieceVectors]:
    """Vectors for the training `words` and `extra` others; files share that number among them."""
    files = sum(not is_model(source) for source in sources.vectors)
    return [
        _from_model(source, words)
        if is_model(source)
        else _from_file(source, words, sources.vocab, extra // files)
        for source in sources.vectors
    ]


def _from_model(source: FilePath, words: Sequence[str]) -> PieceVectors:
    pieces: PieceVectors = shelf.whole(str(source), lambda: PieceVectors.from_hub(source))
    logger.info(f"{Path(source).name}: vectors for every word, {pieces.table.shape[1]} dimensions")
    scaled = pieces.table * (_DEVIATION / _deviation(pieces.embed(words)))
    return PieceVectors(pieces.tokenizer_json, scaled.astype(np.float16))


def _from_file(
    source: FilePath, words: Sequence[str], vocab: FilePath | None, extra: int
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
