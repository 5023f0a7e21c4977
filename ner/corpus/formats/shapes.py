"""What every reader is asked, and the two shapes in which it may answer."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from ner.corpus.sentence import LabelledText, Origin, Sentence
from ner.corpus.text import ending

Record = tuple[int, dict[str, Any]]  # with its line


class Request(NamedTuple):
    """What to take from a source: the gold labels, a system's guesses, or both in that order."""

    source: str
    wanted: Literal["gold", "guess", "both"]
    encoding: str | None = None
    token_column: int | str | None = None
    tag_column: int | str | None = None
    tag_names: Sequence[str] | None = None
    feature_columns: Sequence[int | str] | None = None

    def ends_with(self, *suffixes: str) -> bool:
        """Whether the file's name has one of these endings, before any `.gz`."""
        return ending(self.source) in suffixes


class Tokens(NamedTuple):
    """Tokens with tags, as the file spells them."""

    origin: Origin
    sentences: list[Sentence]


class Texts(NamedTuple):
    """Raw texts with spans."""

    origin: Origin
    texts: list[LabelledText]
    labelled: bool = True  # false if the file has no place for spans at all


Found = Sequence[Tokens | Texts]  # one for each side that was asked for
