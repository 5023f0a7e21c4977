"""The one way in: any supported file, or sentences in memory, becomes a `Corpus`."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from itertools import chain, islice, repeat
from typing import Any, Literal, TypedDict, Unpack

from ner.corpus.layout import Request
from ner.corpus.offsets import cut_alike
from ner.corpus.records import check_sentence, is_json, read_records
from ner.corpus.schemes import TOKEN
from ner.corpus.sentence import Corpus, Sentence
from ner.corpus.tables import SAMPLE_LINES, read_table
from ner.corpus.tags import settle_tags
from ner.corpus.text import FilePath, error_at, read_lines, source_name
from ner.errors import DataError

logger = logging.getLogger(__name__)

Source = (
    FilePath | Corpus | Iterable[Sentence | tuple[Sequence[str], Sequence[str]] | Sequence[str]]
)


class ReadOptions(TypedDict, total=False):
    """The keyword options of `read`."""

    encoding: str | None
    token_column: int | str | None
    tag_column: int | str | None
    tag_names: Sequence[str] | None
    feature_columns: Sequence[int | str] | None


def read(
    source: Source,
    *,
    encoding: str | None = None,
    token_column: int | str | None = None,
    tag_column: int | str | None = None,
    tag_names: Sequence[str] | None = None,
    feature_columns: Sequence[int | str] | None = None,
    labelled: bool = True,
) -> Corpus:
    """Read a corpus. Its format, columns and tag scheme are found from its content.

    >>> corpus = read([(["Ada", "Lovelace", "wrote"], ["B-PER", "I-PER", "O"])])
    >>> corpus.scheme.name, corpus.spans()
    ('bio', [[Span(start=0, end=2, label='PER')]])

    Args:
        source: a file, perhaps gzipped: columns, CoNLL-U, CSV, TSV, or JSON Lines with tokens
            and tags or with text and character spans. Or sentences in memory, each a
            `(tokens, tags)` pair, a `Sentence` or a list of tokens. A `Corpus` is returned as is.
        encoding: needed only for a file that is not Unicode, such as "cp1252".
        token_column, tag_column: a number from 1, a header's name or a JSON key; needed only
            where an error asks for it.
        tag_names: what integer tags stand for, from 0 up.
        labelled: if false, tags are optional; where they are missing or unclear, every
            sentence's `tags` is empty.

    Raises:
        DataError: with the file, the line and what to do about it.
    """
    options = ReadOptions(
        encoding=encoding,
        token_column=token_column,
        tag_column=tag_column,
        tag_names=tag_names,
        feature_columns=feature_columns,
    )
    (corpus,) = _load(source, "gold", options)
    return _labelled(corpus) if labelled else corpus


def read_with_any_tags(source: Source, **options: Unpack[ReadOptions]) -> Corpus:
    """Like `read` for a file that need not have tags; but tags that it has must be clear."""
    corpus = read(source, labelled=False, **options)
    return _labelled(corpus) if corpus.origin.tag_error else corpus


def read_guesses(source: Source, **options: Unpack[ReadOptions]) -> Corpus:
    """A system's output. Where it repeats the gold tags, the guesses are the last column."""
    return _labelled(_load(source, "guess", options)[0])


def read_predictions(path: FilePath, **options: Unpack[ReadOptions]) -> tuple[Corpus, Corpus]:
    """Gold tags and guesses from the last two columns of one file."""
    gold, guess = map(_labelled, _load(path, "both", options))
    return gold, guess


def read_pair(
    gold_source: Source, guess_source: Source, **options: Unpack[ReadOptions]
) -> tuple[Corpus, Corpus]:
    """Gold tags and guesses from two files, which may differ in format and scheme."""
    gold, guess = cut_alike(read(gold_source, **options), read_guesses(guess_source, **options))
    return gold, guess


def _labelled(corpus: Corpus) -> Corpus:
    if corpus.origin.tag_error:
        raise DataError(corpus.origin.tag_error)
    for number, sentence in enumerate(corpus, 1):
        if sentence.tokens and not sentence.tags:
            place = (sentence.line, "line") if sentence.line else (number, "sentence")
            problem = "no tags; labelled data is needed, with a tag beside each token"
            raise error_at(corpus.source, place[0], problem, place[1])
    return corpus


def _load(
    source: Source, wanted: Literal["gold", "guess", "both"], options: ReadOptions
) -> list[Corpus]:
    if isinstance(source, Corpus):
        return [source]
    tag_names = options.get("tag_names")
    if isinstance(source, str | os.PathLike):
        columns = options.get("token_column"), options.get("tag_column")
        request = Request(source_name(source), wanted, *columns, tag_names)
        with closing(read_lines(source, options.get("encoding"))) as lines:
            head = list(islice(lines, SAMPLE_LINES))
            if is_json(request.source, head):
                corpora = read_records(chain(head, lines), request)
            else:
                corpora = read_table(head, lines, request)
    elif isinstance(source, Iterable):
        corpora = [Corpus([_in_memory(*each) for each in enumerate(source, 1)], TOKEN)]
    else:
        raise DataError(f"cannot read {source!r}; pass a path, or (tokens, tags) pairs")
    first = corpora[0]
    if not first.sentences:
        raise DataError(f"{first.source}: no sentences; check that this is the right data")
    if losses := first.origin.losses:
        example = f"the first on line {losses[0].line}: {losses[0].detail}"
        logger.warning(f"{first.source}: left out {len(losses):,} span(s) or record(s), {example}")
    return [_settled(corpus, tag_names) for corpus in corpora]


def _settled(corpus: Corpus, tag_names: Sequence[str] | None) -> Corpus:
    """Tags that make no sense are put aside with the reason, as the caller may not need them."""
    try:
        return settle_tags(corpus, tag_names)
    except DataError as error:
        untagged = corpus.with_tags([()] * len(corpus), TOKEN)
        return replace(untagged, origin=replace(corpus.origin, tag_error=str(error)))


def is_series(value: object) -> bool:
    """Whether this is a list or the like, and not a string, a record or a whole source."""
    kind: type = type(value)
    return _is_series_type(kind)


@cache  # asking an abstract base class is slow
def _is_series_type(kind: type) -> bool:
    return issubclass(kind, Iterable) and not issubclass(kind, str | bytes | Mapping | Corpus)


def _in_memory(number: int, item: Any) -> Sentence:
    if isinstance(item, Sentence):
        sentence = item
    else:
        parts: list[Any] = list(item) if is_series(item) else [None]
        paired = len(parts) == 2 and all(map(is_series, parts))
        tokens, tags = parts if paired else (parts, ())
        sentence = Sentence(list(tokens), [*map(str, tags)] or ())
    if not is_series(sentence.tokens) or not all(map(isinstance, sentence.tokens, repeat(str))):
        problem = "expected a list of tokens, or a pair such as (['Ada', 'ran'], ['B-PER', 'O'])"
    else:
        problem = check_sentence(sentence.tokens, sentence.tags)
    if problem:
        raise error_at("the data", number, problem, "sentence")
    return sentence
