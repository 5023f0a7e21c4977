"""Text that nobody has labelled, for a teacher or for `review`: raw, or cut into tokens."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path
from statistics import median
from typing import Any, Unpack

from ner.corpus.formats import conll, conllu, inline, ontonotes, standoff
from ner.corpus.formats.grid import DOCUMENT_START, SAMPLE_LINES
from ner.corpus.formats.sheets import binary_kind
from ner.corpus.offsets import TEXT_FORMAT, cut_into_sentences
from ner.corpus.raw_text import DOCUMENTS, RawText, find_files, read_many, read_raw_text
from ner.corpus.reading import ReadOptions, is_series, read
from ner.corpus.schemes import BIO
from ner.corpus.sentence import Corpus, LabelledText, Origin, Sentence
from ner.corpus.tags import is_span_tag
from ner.corpus.text import (
    MAX_SENTENCE_TOKENS,
    TOO_MANY_TOKENS,
    FilePath,
    ending,
    error_at,
    read_lines,
    source_name,
)
from ner.errors import DataError, SettingsError

Unlabelled = FilePath | Corpus | Iterable[Any]

CHUNK_SENTENCES = 500
LONGEST_USUAL_TOKEN = 10  # a line of Chinese has no spaces either, but more characters

_FLAG_OF_TAG = " (give a tokenized file with -d)"  # advice that does not hold here
_SIGNATURES = inline.matches, conllu.matches, ontonotes.matches, standoff.is_pubtator
_FILE_NAME = re.compile(r"\S+\.[a-z]{2,7}")


def as_sources(unlabelled: Unlabelled) -> list[Any]:
    """One source or several as a list of sources. Strings that are no file's names are texts."""
    if not is_series(unlabelled):
        return [unlabelled]
    items: list[Any] = list(unlabelled)  # type: ignore[arg-type]
    return items if items and all(map(_is_source, items)) else [items]


def _is_source(item: object) -> bool:
    if isinstance(item, str):
        return os.path.lexists(item) or bool(_FILE_NAME.fullmatch(item))
    return isinstance(item, os.PathLike | Corpus)


def read_unlabelled(
    sources: Sequence[Any],
    column: str | None = None,
    documents: str | None = None,
    **options: Unpack[ReadOptions],
) -> list[Corpus]:
    """Each source as a corpus with no tags, whatever labels it holds.

    A source is what `tag` takes, with its `column` and `documents`, or a list of texts; or else
    what `read` takes.
    """
    if documents not in (None, *DOCUMENTS):
        raise SettingsError(f"--documents must be one of {', '.join(DOCUMENTS)}, not {documents!r}")
    options = options | ReadOptions(tag_column=None)
    corpora = []
    for source in sources:
        if isinstance(source, str | os.PathLike):
            corpus = _from_path(os.fspath(source), column, documents, options)
        elif isinstance(source, list) and all(isinstance(item, str) for item in source):
            texts = (RawText({"text": text}, "text", n) for n, text in enumerate(source, 1))
            corpus = _from_texts(texts, "the unlabelled text")
        else:
            corpus = source
        corpus = read(corpus, labelled=False, **options)
        if not any(sentence.tokens for sentence in corpus):
            raise DataError(f"{corpus.source} holds no text; check that this is the right file")
        corpora.append(_without_labels(corpus))
    return corpora


def in_chunks(corpus: Corpus) -> Iterator[Corpus]:
    """A few hundred sentences at a time. A marked document stays whole, as it is their context."""
    documents, start = corpus.documents(), 0
    for end in range(1, len(corpus) + 1):
        if end < len(corpus) and documents and documents[end] == documents[end - 1]:
            continue
        if end - start >= CHUNK_SENTENCES or end == len(corpus):
            yield corpus.part(corpus.sentences[start:end])
            start = end


def letters(sentence: Sentence) -> str:
    """What two sentences share if they are the same, however each was cut into tokens."""
    return "".join("".join(sentence.tokens).split()).casefold()


def _from_path(
    path: str, column: str | None, documents: str | None, options: ReadOptions
) -> Corpus:
    encoding, is_file = options.get("encoding"), Path(path).is_file()
    if is_file and not column and _is_corpus(path, encoding):
        if documents:
            raise SettingsError(f"--documents is for plain text, and {path} is tokenized")
        return read(path, labelled=False, **options)
    if Path(path).is_dir():
        texts = read_many(find_files([path]), column, encoding, documents)
        return _from_texts((text for _, text in texts), path)
    try:
        return _from_texts(read_raw_text(path, column, encoding, documents), source_name(path))
    except (
        DataError
    ) as error:  # its records may hold tokens, or be laid out as an annotation tool's
        with suppress(DataError):
            if is_file and not column and _is_text(corpus := read(path, labelled=False, **options)):
                return corpus
        raise DataError(str(error).replace(_FLAG_OF_TAG, "")) from None


def _is_corpus(path: str, encoding: str | None) -> bool:
    """Whether a text file is no prose. `read` cannot tell, as it takes even prose for columns."""
    if binary_kind(path):
        return False
    if ending(path) in (".conll", ".conllu", ".ann"):
        return True
    with closing(read_lines(path, encoding)) as lines:
        head = list(islice(lines, SAMPLE_LINES))
    rows = [cells for line in conll.data_lines(head) if (cells := line.split())]
    if not rows:
        return False
    tagged = sum(is_span_tag(row[-1]) for row in rows)
    if 2 * tagged > len(rows) or DOCUMENT_START in "".join(head[:3]):
        return True
    if any(matches(head) for matches in _SIGNATURES):
        return True
    # With no tags: blocks of short lines that have equally many cells.
    ((width, count),) = Counter(map(len, rows)).most_common(1)
    runs = [len(list(run)) for filled, run in groupby(map(str.strip, head), bool) if filled]
    return (
        len(runs) > 1
        and median(runs) > 1
        and count >= 0.9 * len(rows)
        and (width <= 2 or conll.mostly("\t", conll.data_lines(head)))
        and median(len(row[0]) for row in rows) <= LONGEST_USUAL_TOKEN
    )


def _is_text(corpus: Corpus) -> bool:
    """Whether its tokens are words, and not a table's numbers or whole texts."""
    tokens = [token for sentence in corpus.sentences[:100] for token in sentence.tokens]
    words = sum(" " not in token and any(map(str.isalpha, token)) for token in tokens)
    return bool(corpus.texts) or 2 * words > len(tokens)


def _from_texts(raw: Iterable[RawText], source: str) -> Corpus:
    texts = []
    for each in raw:
        # A task of Label Studio's has what was imported under "data".
        record = each.record if each.key in each.record else each.record["data"]
        fields = {key: value for key, value in record.items() if key != each.key}
        texts.append(LabelledText(each.text, (), each.line, fields=fields))
    corpus = cut_into_sentences(texts, source, Origin(TEXT_FORMAT))
    for sentence in corpus:
        if len(sentence.tokens) > MAX_SENTENCE_TOKENS:
            raise error_at(source, sentence.line, TOO_MANY_TOKENS)
    return corpus


def _without_labels(corpus: Corpus) -> Corpus:
    sentences = [replace(sentence, tags=(), denied=()) for sentence in corpus if sentence.tokens]
    texts = [text._replace(spans=(), denied=(), unknown=()) for text in corpus.texts]
    return replace(corpus, sentences=sentences, scheme=BIO, texts=texts)
