"""A pretrained model's tokenizer."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ner.errors import DataError
from ner.features.hub.files import first_file, model_file, read_json, remedy, required_file

if TYPE_CHECKING:
    from tokenizers import Tokenizer

logger = logging.getLogger(__name__)

MAX_PIECES = 32  # of one word; a longer one is known by its start
_SURROGATE = re.compile("[\ud800-\udfff]")
_GPT2_WORD = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"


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


def load_tokenizer(name: str) -> Tokenizer:
    """A model's tokenizer. Older models describe theirs by a list of pieces."""
    from tokenizers import Tokenizer

    if not (path := first_file(name, "tokenizer.json", "vocab.txt", "vocab.json")):
        raise DataError(f"{name} has no tokenizer.json, vocab.txt or vocab.json; {remedy(name)}")
    try:
        if path.name == "vocab.txt":
            return _like_bert(name, path)
        if path.name == "vocab.json":
            return _like_roberta(path, required_file(name, "merges.txt"))
        return Tokenizer.from_file(path)
    except ValueError as error:
        raise DataError(f"{path} is damaged ({error}); fetch the model again") from None


def _like_bert(name: str, vocabulary: Path) -> Tokenizer:
    from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers

    tokenizer, settings = Tokenizer(models.WordPiece(vocabulary)), "tokenizer_config.json"
    config = read_json(name, settings) if model_file(name, settings) else {}
    if (lowercase := config.get("do_lower_case")) is None:
        lowercase = tokenizer.compile().token_to_id("A") is None
        logger.warning(
            f"warning: {name} has no do_lower_case in {settings}; by its pieces, "
            f"it reads text {'in lower case' if lowercase else 'as it is written'}"
        )
    tokenizer.normalizer = normalizers.BertNormalizer(
        handle_chinese_chars=config.get("tokenize_chinese_chars", True),
        strip_accents=config.get("strip_accents"),
        lowercase=lowercase,
    )
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    return tokenizer


def _like_roberta(vocabulary: Path, merges: Path) -> Tokenizer:
    from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers

    tokenizer = Tokenizer(models.BPE(vocabulary, merges, byte_level=True))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(_GPT2_WORD), "isolated")
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer
