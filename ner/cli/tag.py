"""`tag`: a line of JSON for each raw text, or a tag for each token of a corpus."""

import argparse
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice, tee
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ner
from ner.capacity import check_n_best
from ner.cli.flags import add_column_flag, add_model_flag, add_reading_flags
from ner.cli.model_data import read_for_model
from ner.cli.streaming import in_batches
from ner.corpus.exact_json import json_lines
from ner.corpus.formats.sheets import binary_kind
from ner.corpus.formats.sides import guess_key
from ner.corpus.formats.writing import format_columns
from ner.corpus.raw_text import DOCUMENTS, RawText, TextRecord, find_files, read_many, read_raw_text
from ner.corpus.schemes import BIO
from ner.corpus.sentence import Corpus, Sentence
from ner.corpus.text import error_at, source_name
from ner.corpus.unlabelled import in_chunks
from ner.errors import SettingsError

if TYPE_CHECKING:
    from ner.tagger import Entity, Tagger

BATCH_CHARACTERS = 150_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_flag(parser)
    add = parser.add_argument
    add(
        "texts",
        metavar="FILE",
        nargs="*",
        help="text, JSON, CSV, Parquet or Excel, or a folder of them (default: standard input)",
    )
    add("-d", "--data", metavar="FILE", help="instead, a tokenized file, with or without labels")
    add(
        "--documents",
        choices=DOCUMENTS,
        help="what makes one plain text (default: a line of one file, or each of several files)",
    )
    add("--n-best", metavar="N", type=int, help="list each sentence's N likeliest tag sequences")
    add_column_flag(parser)
    parser.set_defaults(column=None)  # to tell whether it was given
    add_reading_flags(parser)


def run(args: argparse.Namespace) -> None:
    if args.n_best is not None:
        check_n_best(args.n_best)
    if args.data is None:
        _refuse(args, ["token_column", "tag_column", "tag_names"], "is for a corpus given with -d")
        _tag_text(args)
    else:
        _refuse(args, ["column", "documents"], "is for raw text, not for -d")
        if args.texts:
            raise SettingsError(f"give either {args.texts[0]} or -d {args.data}, not both")
        _tag_corpus(args)


def _refuse(args: argparse.Namespace, names: list[str], reason: str) -> None:
    for name in names:
        if getattr(args, name) is not None:
            raise SettingsError(f"--{name.replace('_', '-')} {reason}; leave it out")


def entity_records(entities: Iterable[Entity]) -> list[dict[str, Any]]:
    """Entities as `tag` writes them."""
    return [vars(entity) | {"confidence": round(entity.confidence, 4)} for entity in entities]


def with_entities(tagger: Tagger, texts: Iterable[RawText]) -> Iterator[TextRecord]:
    """Each record with the entities of its text beside any labels of its own, lazily."""
    texts, again = tee(texts)
    for raw, entities in zip(texts, tagger.tag_many(raw.text for raw in again), strict=True):
        yield raw.record | {guess_key(raw.record): entity_records(entities)}


def _tag_corpus(args: argparse.Namespace) -> None:
    _refuse_own_output([args.data])
    corpus = read_for_model(args.data, args, labelled=False)
    tagger = ner.load(args.model_path)
    if args.n_best is None:
        _write(format_columns(tagger.tag_corpus(corpus)))
        return
    for some in in_chunks(tagger.cutter.for_tagging(corpus)):
        _write(json_lines(_alternatives(tagger, some, args.n_best)))


def _tag_text(args: argparse.Namespace) -> None:
    given = args.texts or ["-"]
    # A shell makes the output before the program starts, and perhaps in the folder to be tagged.
    paths = [p for p in find_files(given) if p in given or not _is_output(p) or _size(p)]
    _refuse_own_output(paths)
    if all(map(binary_kind, paths)):
        _refuse(args, ["encoding"], "is not for Parquet or Excel")
    options = args.column, args.encoding, args.documents
    if is_single := len(given) == 1 and paths == given:
        texts: Iterator = ((given[0], text) for text in read_raw_text(given[0], *options))
    else:
        texts = read_many(paths, *options)
    first = [] if given == ["-"] else list(islice(texts, 1))  # a bad file fails before the model
    tagger = ner.load(args.model_path)
    in_batches(
        _checked(tagger, chain(first, texts), args.n_best),
        partial(_answer, tagger, args.n_best),
        size=BATCH_CHARACTERS // (args.n_best or 1),
        live=is_single and not Path(given[0]).is_file(),
    )


def _refuse_own_output(paths: Iterable[str]) -> None:
    for path in filter(_is_output, paths):
        raise SettingsError(f"{source_name(path)} is also the output; write to another file")


def _is_output(path: str) -> bool:
    """Whether standard output goes to this very file, so that reading it might never end."""
    with suppress(OSError):  # no such file, or a stream that is none
        output = os.fstat(sys.stdout.fileno())
        given = os.fstat(sys.stdin.fileno()) if path == "-" else Path(path).stat()
        return stat.S_ISREG(output.st_mode) and os.path.samestat(given, output)
    return False


def _size(path: str) -> int:
    return Path(path).stat().st_size


def _checked(
    tagger: Tagger, texts: Iterable[tuple[str, RawText]], n_best: int | None
) -> Iterator[RawText]:
    """The tagger would refuse a whole batch for one sentence, and could not name its line."""
    all_paths, n = n_best is not None, n_best or 1
    most = tagger.capacity.longest(all_paths, n)
    for path, raw in texts:
        tokens = max(map(len, tagger.cutter.split(raw.text)), default=0) if raw.text[most:] else 0
        if problem := tagger.capacity.problem(tokens, all_paths, n):
            raise error_at(source_name(path), raw.line, problem)
        yield raw


def _answer(tagger: Tagger, n_best: int | None, texts: list[RawText]) -> None:
    answers = list(with_entities(tagger, texts))
    if n_best is not None:
        for raw, answer in zip(texts, answers, strict=True):
            offsets = tagger.cutter.split(text := raw.text)
            sentences = [Sentence([text[a:b] for a, b in tokens]) for tokens in offsets]
            found = _alternatives(tagger, Corpus(sentences, BIO, unmarked=frozenset()), n_best)
            key = "predicted_sentences" if "sentences" in raw.record else "sentences"
            answer[key] = [f | {"offsets": s} for f, s in zip(found, offsets, strict=True)]
    _write(json_lines(answers))


def _alternatives(tagger: Tagger, sentences: Corpus, n: int) -> list[dict[str, Any]]:
    return [
        {
            "tokens": list(sentence.tokens),
            "alternatives": [{"tags": tags, "probability": float(f"{p:.4g}")} for tags, p in best],
        }
        for sentence, best in zip(sentences, tagger.n_best(sentences, n), strict=True)
    ]


def _write(text: str) -> None:
    print(text, end="", flush=True)
