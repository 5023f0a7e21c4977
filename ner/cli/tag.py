"""`tag`: a line of JSON for each line of raw text, or a tag for each token of a corpus."""

import argparse
import json
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, islice, tee
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ner
from ner.cli.flags import add_column_flag, add_model_flag, add_reading_flags, reading_options
from ner.corpus.formats.writing import format_columns
from ner.corpus.raw_text import TextRecord, read_raw_text
from ner.corpus.text import MAX_SENTENCE_TOKENS, TOO_MANY_TOKENS, error_at, source_name
from ner.corpus.tokenization import split_sentences

if TYPE_CHECKING:
    from ner.tagger import Entity, Tagger

BATCH_CHARACTERS = 150_000
PATIENCE = 0.02  # seconds that a line from a pipe waits for others to share its batch

# JSON may hold these as they are, but terminals obey some, and others end a line for many readers.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_flag(parser)
    add = parser.add_mutually_exclusive_group().add_argument
    add("text", metavar="FILE", nargs="?", help="text or JSON Lines (default: standard input)")
    add("-d", "--data", metavar="FILE", help="a tokenized file, with or without labels")
    parser.add_argument(
        "--n-best", metavar="N", type=int, help="list each sentence's N likeliest tag sequences"
    )
    add_column_flag(parser)
    add_reading_flags(parser)


def run(args: argparse.Namespace) -> None:
    if args.data is None:
        _tag_text(args)
        return
    corpus = ner.read(args.data, labelled=False, **reading_options(args))
    tagger = ner.load(args.model_path)
    if args.n_best is None:
        _write(format_columns(tagger.tag_corpus(corpus)))
        return
    sentences = (sentence.tokens for sentence in corpus)
    while some := list(islice(sentences, 256)):
        _write(json_lines(_alternatives(tagger, some, args.n_best)))


def entity_records(entities: Iterable["Entity"]) -> list[dict[str, Any]]:
    """Entities as `tag` writes them."""
    return [vars(entity) | {"confidence": round(entity.confidence, 4)} for entity in entities]


def with_entities(
    tagger: "Tagger", records: Iterable[TextRecord], column: str
) -> Iterator[TextRecord]:
    """Each record with the `entities` of its text, lazily."""
    records, again = tee(records)
    found = tagger.tag_many(record[column] or "" for record in again)
    for record, entities in zip(records, found, strict=True):
        yield record | {"entities": entity_records(entities)}


def json_lines(records: Iterable[dict[str, Any]]) -> str:
    """A line for each record, with letters of any script left readable."""
    lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", lines)


def _tag_text(args: argparse.Namespace) -> None:
    path = args.text or "-"
    records = _checked_records(path, args.column, args.encoding)
    first = [] if path == "-" else list(islice(records, 1))  # a bad file fails before the model
    answer = partial(_answer, ner.load(args.model_path), args.column, args.n_best)
    size = BATCH_CHARACTERS // max(1, args.n_best or 1)
    _in_batches(chain(first, records), answer, size, live=not Path(path).is_file())


def _checked_records(path: str, column: str, encoding: str | None) -> Iterator[TextRecord]:
    """The tagger would refuse a whole batch for one sentence, and could not name its line."""
    for number, record in read_raw_text(path, column, encoding):
        text = record[column] or ""
        lengths = map(len, split_sentences(text)) if len(text) > MAX_SENTENCE_TOKENS else ()
        if max(lengths, default=0) > MAX_SENTENCE_TOKENS:
            raise error_at(source_name(path), number, TOO_MANY_TOKENS)
        yield record


def _in_batches(
    records: Iterable[TextRecord], answer: Callable[[list[TextRecord]], None], size: int, live: bool
) -> None:
    """Answer every record that can be read, in order, about `size` characters at a time.

    Reading a `live` source may block for ever, so a second thread answers what has come so far.
    """
    batch: list[TextRecord] = []
    filled, lock, ended = 0, threading.Lock(), threading.Event()

    def flush() -> None:
        nonlocal batch, filled
        ready, batch, filled = batch, [], 0
        if ready:
            answer(ready)

    def flush_often() -> None:
        while live and not ended.wait(PATIENCE):
            with lock:
                flush()

    with ThreadPoolExecutor(1) as thread:
        flusher = thread.submit(flush_often)
        try:
            for record in records:
                with lock:
                    if live and flusher.done():  # it failed, as when the output is closed
                        break
                    batch.append(record)
                    filled += len(str(record))  # with its keys, so empty texts fill a batch too
                    if filled >= size:
                        flush()
        finally:
            ended.set()
            flusher.result()
            flush()


def _answer(tagger: "Tagger", column: str, n_best: int | None, records: list[TextRecord]) -> None:
    answers = list(with_entities(tagger, records, column))
    if n_best is not None:
        for record, answer in zip(records, answers, strict=True):
            text = record[column] or ""
            offsets = split_sentences(text)
            found = _alternatives(tagger, [[text[a:b] for a, b in s] for s in offsets], n_best)
            answer["sentences"] = [f | {"offsets": s} for f, s in zip(found, offsets, strict=True)]
    _write(json_lines(answers))


def _alternatives(tagger: "Tagger", sentences: list[Sequence[str]], n: int) -> list[dict[str, Any]]:
    return [
        {
            "tokens": list(tokens),
            "alternatives": [{"tags": tags, "probability": float(f"{p:.4g}")} for tags, p in best],
        }
        for tokens, best in zip(sentences, tagger.n_best(sentences, n), strict=True)
    ]


def _write(text: str) -> None:
    """At once, and as UTF-8 whatever the locale."""
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()
