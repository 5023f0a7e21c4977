"""The one way in: any supported file, or sentences in memory, becomes a `Corpus`."""

import os
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TypedDict, Unpack

from ner.corpus.schemes import BARE, BILOU, BIO, BIOES, IO, IOB1, PREFIXES, TOKEN, Scheme
from ner.corpus.sentence import Corpus, Sentence
from ner.corpus.text import FilePath, read_lines, source_name
from ner.errors import DataError

Source = (
    FilePath | Corpus | Iterable[Sentence | tuple[Sequence[str], Sequence[str]] | Sequence[str]]
)


class ReadOptions(TypedDict, total=False):
    """The keyword options of `read`."""

    encoding: str | None
    token_column: int | str | None
    tag_column: int | str | None
    tag_names: Sequence[str] | None


def read(
    source: Source,
    *,
    encoding: str | None = None,
    token_column: int | str | None = None,
    tag_column: int | str | None = None,
    tag_names: Sequence[str] | None = None,
    labelled: bool = True,
) -> Corpus:
    """Read a corpus."""
    if isinstance(source, Corpus):
        return source
    if isinstance(source, str | os.PathLike):
        name = source_name(source)
        sentences = _columns(source, encoding, int(tag_column or 0) - 1)
    else:
        name = "the data"
        sentences = [
            s if isinstance(s, Sentence) else Sentence(s) if isinstance(s[0], str) else Sentence(*s)  # type: ignore
            for s in source
        ]
    if not sentences:
        raise DataError(f"{name}: no sentences")
    if labelled and not all(sentence.tags for sentence in sentences):
        raise DataError(f"{name}: no tags")
    return Corpus(sentences, _scheme(sentences), name)


def read_predictions(path: FilePath, **options: Unpack[ReadOptions]) -> tuple[Corpus, Corpus]:
    """Gold tags and guesses from the last two columns of one file."""
    gold = _columns(path, options.get("encoding"), -2)
    return Corpus(gold, _scheme(gold), source_name(path)), read(path, **options)


def read_guesses(path: FilePath, **options: Unpack[ReadOptions]) -> Corpus:
    """A system's output: where it has gold tags too, the guesses are the last column."""
    return read(path, **options)


def _columns(path: FilePath, encoding: str | None, tag: int) -> list[Sentence]:
    sentences: list[Sentence] = []
    rows: list[list[str]] = []
    document = 0
    for number, line in enumerate([*read_lines(path, encoding), ""], 1):
        row = line.split()
        if row and row[0] != "-DOCSTART-":
            rows.append(row)
            continue
        if rows:
            tags = [r[tag] for r in rows if len(r) > 1]
            sentences.append(Sentence([r[0] for r in rows], tags, number - len(rows), document))
        rows = []
        document += bool(row and sentences)
    return sentences


def _scheme(sentences: list[Sentence]) -> Scheme:
    tags = {tag for sentence in sentences for tag in sentence.tags}
    prefixes = {tag[:2] for tag in tags} & PREFIXES
    if not prefixes:
        return BARE if "O" in tags else TOKEN
    pairs = [pair for sentence in sentences for pair in pairwise(("O", *sentence.tags, "O"))]
    schemes = (BIO, IO, IOB1, BIOES, BILOU)
    return max(schemes, key=lambda s: sum(s.allows(*pair) for pair in pairs[:5000]))
