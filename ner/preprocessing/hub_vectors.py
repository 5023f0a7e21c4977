"""Word vectors from a pretrained model's input embedding table, without running the model.

A model is a folder, or a name on the Hugging Face hub. The libraries are imported on first use.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ner.errors import DataError, SettingsError

if TYPE_CHECKING:
    from tokenizers import Tokenizer

DEFAULT_DIMENSION = 300
_MAX_PIECES = 128  # of one word; a longer one is known by its start
_TABLE_NAME = re.compile(r"(^|\.)(word_embeddings|tok_embeddings|embed_tokens|wte|shared)\.weight$")
_SURROGATE = re.compile("[\ud800-\udfff]")


class PieceVectors:
    """A vector for any word: the mean of its pieces' rows. The two fields are all that it needs."""

    def __init__(self, tokenizer_json: str, table: np.ndarray) -> None:
        from tokenizers import Tokenizer, Truncation

        self.tokenizer_json = tokenizer_json
        self.table = table  # [pieces, D]
        tokenizer = Tokenizer.from_str(tokenizer_json)
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MAX_PIECES)
        self._tokenizer = tokenizer.compile()
        # Byte-level tokenizers, such as RoBERTa's, know a word's start by the space before it.
        once, twice = self._encode(["a", "a a"])
        self._space = "" if twice == 2 * once else " "

    @classmethod
    def from_hub(cls, source: str | Path) -> "PieceVectors":
        """The pieces of the model `NAME` or `NAME:DIM`, reduced to DIM dimensions by PCA."""
        from safetensors import SafetensorError

        name, dimension = split_dimension(source)
        try:
            tokenizer, table = load_tokenizer(name), _load_table(name)
            if len(table) < tokenizer.compile().get_vocab_size():
                raise ValueError("its tokenizer has more pieces than its table has rows")
            if not np.isfinite(table).all():
                raise ValueError("its table has NaN or infinite values")
        except (ValueError, SafetensorError) as error:
            raise DataError(f"{name} is damaged ({error}); fetch the model again") from None
        if dimension is None:
            dimension = min(DEFAULT_DIMENSION, table.shape[1])
        if not 1 <= dimension <= table.shape[1]:
            raise SettingsError(f"{source}: choose a dimension from 1 to {table.shape[1]}")
        return cls(tokenizer.to_str(), _principal_components(table, dimension))

    def embed(self, words: Sequence[str]) -> np.ndarray:
        """[len(words), D] in float32; zeros for a word that the tokenizer deletes."""
        pieces = self._pieces(words)
        counts = np.array([len(ids) for ids in pieces])
        vectors = np.zeros((len(words), self.table.shape[1]), np.float32)
        for count in np.unique(counts[counts > 0]):  # words of one length make a rectangle
            rows = np.flatnonzero(counts == count)
            columns = np.array([pieces[row] for row in rows]).T  # [count, len(rows)]
            vectors[rows] = sum(self.table[ids].astype(np.float32) for ids in columns) / int(count)
        return vectors

    def whole_words(self) -> list[str]:
        """The words that are a single piece, in the model's order."""
        pieces = range(self._tokenizer.get_vocab_size())
        words = [self._tokenizer.decode([piece]).strip() for piece in pieces]
        found = zip(pieces, words, self._pieces(words), strict=True)
        return [word for piece, word, ids in found if word and ids == [piece]]

    def _pieces(self, words: Sequence[str]) -> list[list[int]]:
        cleaned = (_SURROGATE.sub("", word) for word in words)  # they have no UTF-8 form
        return self._encode([word and self._space + word for word in cleaned])

    def _encode(self, texts: list[str]) -> list[list[int]]:
        encodings = self._tokenizer.encode_batch(
            texts, add_special_tokens=False, encode_special_tokens=True
        )
        return [encoding.ids for encoding in encodings]


def split_dimension(source: str | Path) -> tuple[str, int | None]:
    """The two parts of `NAME:DIM`; a plain name has no dimension."""
    match = re.fullmatch(r"(.+):(-?\d+)", str(source))
    return (match[1], int(match[2])) if match else (str(source), None)


def model_file(name: str, filename: str) -> Path | None:
    """One of a model's files, downloaded if need be, or None if it is not to be had."""
    if Path(name).is_dir():
        path = Path(name, filename)
        return path if path.is_file() else None

    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(name, filename))
    except (errors.EntryNotFoundError, errors.HfHubHTTPError, errors.HFValidationError):
        return None  # mirrors and the offline cache do not tell a missing file from a lost hub


def load_tokenizer(name: str) -> "Tokenizer":
    """A model's tokenizer. Older BERT models describe theirs by a list of pieces alone."""
    from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers

    if path := model_file(name, "tokenizer.json"):
        return Tokenizer.from_file(path)
    if not (path := model_file(name, "vocab.txt")):
        if Path(name).is_dir():
            raise DataError(f"{name} has no tokenizer; name a model's folder or a vector file")
        raise DataError(
            f"{name}: no such file, and the hub served no tokenizer of that name; "
            "check the spelling, the connection, and your access to the model"
        )
    config = _read_json(name, "tokenizer_config.json")
    tokenizer = Tokenizer(models.WordPiece(path))
    tokenizer.normalizer = normalizers.BertNormalizer(
        handle_chinese_chars=config.get("tokenize_chinese_chars", True),
        strip_accents=config.get("strip_accents"),
        lowercase=config.get("do_lower_case", tokenizer.compile().token_to_id("A") is None),
    )
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    return tokenizer


def _read_json(name: str, filename: str) -> dict:
    path = model_file(name, filename)
    return json.loads(path.read_bytes()) if path else {}


def _load_table(name: str) -> np.ndarray:
    import ml_dtypes  # noqa: F401 (teaches NumPy bfloat16)
    from safetensors import safe_open

    path = model_file(name, "model.safetensors")
    if not path:  # a large model comes in shards, of which only one is needed
        shards = _read_json(name, "model.safetensors.index.json").get("weight_map", {})
        if key := next(filter(_TABLE_NAME.search, shards), None):
            path = model_file(name, shards[key])
    if path:
        with safe_open(path, "numpy") as weights:
            for key in filter(_TABLE_NAME.search, weights.keys()):
                return weights.get_tensor(key).astype(np.float32, copy=False)
    raise DataError(f"{name}: found no word embeddings in safetensors form; choose another model")


def _principal_components(table: np.ndarray, dimension: int) -> np.ndarray:
    """Project the rows on their main axes. `table` is centred in place, as it may be huge."""
    table -= table.mean(axis=0, dtype=np.float64).astype(np.float32)
    _, axes = np.linalg.eigh((table.T @ table).astype(np.float64))  # by rising variance
    axes = axes[:, ::-1][:, :dimension]
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), range(dimension)])  # eigh may flip any
    return table @ axes.astype(np.float32)
