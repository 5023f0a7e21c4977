"""Word vectors from a pretrained model's input embedding table, without running the model."""

import re
from collections.abc import Sequence

import numpy as np

from ner.corpus.text import FilePath
from ner.errors import DataError, SettingsError
from ner.features.hub import WordPieces, announce, load_tokenizer, read_weights

DEFAULT_DIMENSION = 300
_TABLE_NAME = re.compile(r"(^|\.)(word_embeddings|tok_embeddings|embed_tokens|wte|shared)\.weight$")


class PieceVectors:
    """A vector for any word: the mean of its pieces' rows. The two fields are all that it needs."""

    def __init__(self, tokenizer_json: str, table: np.ndarray) -> None:
        self.pieces = WordPieces(tokenizer_json)
        self.table = table  # [pieces, D]

    @classmethod
    def from_hub(cls, source: FilePath) -> PieceVectors:
        """The pieces of the model `NAME` or `NAME:DIM`, reduced to DIM dimensions by PCA."""
        name, dimension = split_dimension(source)
        try:
            tokenizer, table = load_tokenizer(name), _load_table(name)
            if len(table) < tokenizer.compile().get_vocab_size():
                raise ValueError("its tokenizer has more pieces than its table has rows")
            if not np.isfinite(table).all():
                raise ValueError("its table has NaN or infinite values")
        except ValueError as error:
            raise DataError(f"{name} is damaged ({error}); fetch the model again") from None
        announce(name)
        if dimension is None:
            dimension = min(DEFAULT_DIMENSION, table.shape[1])
        if not 1 <= dimension <= table.shape[1]:
            raise SettingsError(f"{source}: choose a dimension from 1 to {table.shape[1]}")
        return cls(tokenizer.to_str(), _principal_components(table, dimension))

    @property
    def tokenizer_json(self) -> str:
        return self.pieces.tokenizer_json

    def embed(self, words: Sequence[str]) -> np.ndarray:
        """[len(words), D] in float32; zeros for a word that the tokenizer deletes."""
        pieces = self.pieces(words)
        vectors = self.table[[ids[0] if ids else 0 for ids in pieces]].astype(np.float32)
        rows, place = [row for row, ids in enumerate(pieces) if len(ids) != 1], 1
        counts = np.array([len(pieces[row]) or np.inf for row in rows], np.float32)
        longer = rows
        while longer := [row for row in longer if len(pieces[row]) > place]:
            vectors[longer] += self.table[[pieces[row][place] for row in longer]]
            place += 1
        vectors[rows] /= counts[:, None]
        return vectors

    def whole_words(self) -> list[str]:
        """The words that are a single piece, in the model's order."""
        pieces = range(self.pieces.tokenizer.get_vocab_size())
        words = [self.pieces.tokenizer.decode([piece]).strip() for piece in pieces]
        found = zip(pieces, words, self.pieces(words), strict=True)
        return [word for piece, word, ids in found if word and ids == [piece]]


def split_dimension(source: FilePath) -> tuple[str, int | None]:
    """The two parts of `NAME:DIM`; a plain name has no dimension."""
    match = re.fullmatch(r"(.+):(-?\d+)", str(source))
    return (match[1], int(match[2])) if match else (str(source), None)


def _load_table(name: str) -> np.ndarray:
    for table in read_weights(name, _TABLE_NAME.search).values():
        return table
    raise DataError(f"{name}: found no word embeddings in its weights; choose another model")


def _principal_components(table: np.ndarray, dimension: int) -> np.ndarray:
    """Project the rows on their main axes. `table` is centred in place, as it may be huge."""
    table -= table.mean(axis=0, dtype=np.float64).astype(np.float32)
    _, axes = np.linalg.eigh((table.T @ table).astype(np.float64))  # by rising variance
    axes = axes[:, ::-1][:, :dimension]
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), range(dimension)])  # eigh may flip any
    return table @ axes.astype(np.float32)
