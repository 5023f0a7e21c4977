"""Pretrained word vectors for a corpus, from a file or from a model's embedding table."""

import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from ner.corpus.text import FilePath
from ner.errors import DataError
from ner.features.hub import is_hub_name
from ner.features.vectors.files import read_vectors
from ner.features.vectors.pieces import PieceVectors, split_dimension

logger = logging.getLogger(__name__)

MIN_COVERAGE = 0.05


@dataclass(frozen=True)
class Vectors:
    """Distinct words, spelled and ordered as in their source, and a row for each."""

    words: list[str]
    table: np.ndarray  # [len(words), D] float32


def is_model(source: FilePath) -> bool:
    """Whether `source` is a model's folder or hub name, and not a file, even a missing one."""
    name = split_dimension(source)[0]
    return Path(name).is_dir() or (isinstance(source, str) and is_hub_name(name))


def load_vectors(
    source: FilePath,
    words: Collection[str],
    *,
    vocab: FilePath | None = None,
    extra: int = 0,
    normalize: Callable[[str], str] = str.lower,
) -> Vectors:
    """The entries of `source` that match one of `words` once normalised, and `extra` others.

    Sources list frequent words first, so the others are the likeliest to turn up in new text.
    `vocab` gives the words of a file that holds only numbers; no other source needs it.
    """
    forms = {word: normalize(word) for word in words}
    needed, others = set(forms.values()), count()

    def wanted(entry: str) -> bool:
        return normalize(entry) in needed or next(others) < extra

    if is_model(source):
        pieces = PieceVectors.from_hub(source)
        entries = list(filter(wanted, dict.fromkeys(pieces.whole_words() + sorted(forms))))
        table = pieces.embed(entries)
    else:
        entries, table = read_vectors(Path(source), wanted, Path(vocab) if vocab else None)

    found = set(map(normalize, entries))
    covered = sum(form in found for form in forms.values())
    share = covered / len(forms) if forms else 1.0
    coverage = f"vectors for {covered:,} of {len(forms):,} distinct words ({share:.1%})"
    if share < MIN_COVERAGE:
        raise DataError(f"{source}: {coverage}; choose vectors for the language of the corpus")
    logger.info(f"{Path(source).name}: {coverage}, {table.shape[1]} dimensions")
    return Vectors(entries, table)
