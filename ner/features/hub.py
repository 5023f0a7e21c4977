"""A pretrained model's files and its tokenizer.

A model is a folder, or a name on the Hugging Face hub. The libraries are imported on first use.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ner.errors import DataError

if TYPE_CHECKING:
    from tokenizers import Tokenizer

MAX_PIECES = 32  # of one word; a longer one is known by its start
_SURROGATE = re.compile("[\ud800-\udfff]")


class WordPieces:
    """Cuts words, each on its own, into the ids of a tokenizer's pieces."""

    def __init__(self, tokenizer_json: str) -> None:
        from tokenizers import Tokenizer, Truncation

        self.tokenizer_json = tokenizer_json
        tokenizer = Tokenizer.from_str(tokenizer_json)
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=MAX_PIECES)
        self.tokenizer = tokenizer.compile()
        # Byte-level tokenizers, such as RoBERTa's, know a word's start by the space before it.
        once, twice = self._encode(["a", "a a"])
        self._space = "" if twice == 2 * once else " "

    def __call__(self, words: Sequence[str]) -> list[list[int]]:
        """Each word's ids; none for a word that the tokenizer deletes."""
        cleaned = (_SURROGATE.sub("", word) for word in words)  # they have no UTF-8 form
        return self._encode([word and self._space + word for word in cleaned])

    def recased(self, words: Sequence[str]) -> list[list[int]]:
        """The same, but a word in capitals takes another case if that has fewer pieces.

        So a headline's LONDON is the London of the text below it, and NATO stays as it is.
        Between lower and title case, the lower ids win, as they belong to more frequent pieces.
        """
        pieces = self(words)
        capitals = [n for n, word in enumerate(words) if len(pieces[n]) > 1 and word.isupper()]
        cases = (self([change(words[n]) for n in capitals]) for change in (str.lower, str.title))
        for n, *others in zip(capitals, *cases, strict=True):
            familiar = min(others, key=lambda ids: (len(ids), sum(ids)))
            pieces[n] = min(pieces[n], familiar, key=len)
        return pieces

    def _encode(self, texts: list[str]) -> list[list[int]]:
        encodings = self.tokenizer.encode_batch(
            texts, add_special_tokens=False, encode_special_tokens=True
        )
        return [encoding.ids for encoding in encodings]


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
    config = read_json(name, "tokenizer_config.json")
    tokenizer = Tokenizer(models.WordPiece(path))
    tokenizer.normalizer = normalizers.BertNormalizer(
        handle_chinese_chars=config.get("tokenize_chinese_chars", True),
        strip_accents=config.get("strip_accents"),
        lowercase=config.get("do_lower_case", tokenizer.compile().token_to_id("A") is None),
    )
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    return tokenizer


def read_json(name: str, filename: str) -> dict:
    path = model_file(name, filename)
    try:
        return json.loads(path.read_bytes()) if path else {}
    except ValueError:
        raise DataError(f"{path} is damaged; fetch the model again") from None


def read_weights(name: str, wanted: Callable[[str], object]) -> dict[str, np.ndarray]:
    """The tensors whose names are `wanted`, in float32. Only safetensors are read: no pickles."""
    tensors = _tensors(name, wanted)
    return {key: file.get_tensor(key).astype(np.float32, copy=False) for key, file in tensors}


def read_shapes(name: str, wanted: Callable[[str], object]) -> dict[str, list[int]]:
    """Their shapes alone."""
    return {key: file.get_slice(key).get_shape() for key, file in _tensors(name, wanted)}


def _tensors(name: str, wanted: Callable[[str], object]) -> Iterator[tuple[str, Any]]:
    """Each name that is `wanted`, and the open file that holds its tensor."""
    import ml_dtypes  # noqa: F401 (teaches NumPy bfloat16)
    from safetensors import SafetensorError, safe_open

    paths = [model_file(name, "model.safetensors")]
    if not paths[0]:  # a large model comes in shards, of which not all may be needed
        shards = read_json(name, "model.safetensors.index.json").get("weight_map", {})
        paths = [
            model_file(name, shard) for shard in {shards[key] for key in filter(wanted, shards)}
        ]
    for path in filter(None, paths):
        try:
            with safe_open(path, "numpy") as file:
                yield from ((key, file) for key in filter(wanted, file.keys()))
        except SafetensorError as error:
            raise DataError(f"{name} is damaged ({error}); fetch the model again") from None
