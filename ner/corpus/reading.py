"""The one way in: any supported file, or sentences in memory, becomes a `Corpus`."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import repeat
from typing import Any, Literal, TypedDict, Unpack

from ner.corpus.formats import choosing
from ner.corpus.formats.shapes import Request, Texts, Tokens
from ner.corpus.formats.token_lists import length_problem
from ner.corpus.offsets import cut_alike, cut_into_sentences
from ner.corpus.schemes import TOKEN, UNKNOWN
from ner.corpus.sentence import Corpus, Origin, Sentence
from ner.corpus.tags import loosely, settle_tags
from ner.corpus.text import NO_CHARACTER, FilePath, error_at, source_name
from ner.errors import DataError

logger = logging.getLogger(__name__)

_LEFT_OUT = (
    "empty token",
    "misplaced span",
    "overlapping span",
    "skipped record",
    "unlabelled record",
)

Source = (
    FilePath
    | Corpus
    | Iterable[Sentence | tuple[Sequence[str], Sequence[str]] | Sequence[str] | Mapping[str, Any]]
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
        source: a file in any format of docs/data.md, perhaps gzipped, or a folder of brat's.
            Or a pandas data frame, or records as dicts, read as a file's rows would be. Or
            sentences, each a `(tokens, tags)` pair, a `Sentence` or a list of tokens.
            A `Corpus` is returned as is.
        encoding: needed only for a file that is not Unicode, such as "cp1252".
        token_column, tag_column: a number from 1, a header's name or a JSON key; needed only
            where an error asks for it.
        tag_names: what integer tags stand for, from 0 up; a list, or as in "O,B-PER,I-PER".
        feature_columns: columns or keys that must be there, and are neither tokens nor tags.
            Each sentence's `columns` holds them, and all the others.
        labelled: if false, tags are optional; where they are missing or unclear, every
            sentence's `tags` is empty. Records that nobody has labelled are then kept.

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
    if not labelled:
        return corpus
    return _labelled(corpus) if corpus is source else without_unlabelled(_labelled(corpus))


def read_with_any_tags(source: Source, **options: Unpack[ReadOptions]) -> Corpus:
    """Like `read` for a file that need not have tags; but tags that it has must be clear."""
    corpus = read(source, labelled=False, **options)
    return _labelled(corpus) if corpus.origin.tag_error else corpus


def read_guesses(source: Source, **options: Unpack[ReadOptions]) -> Corpus:
    """A system's output. Where it repeats the gold labels, these are passed over."""
    return _labelled(_load(source, "guess", options)[0])


def read_predictions(path: FilePath, **options: Unpack[ReadOptions]) -> tuple[Corpus, Corpus]:
    """Gold labels and guesses from one file that holds both."""
    gold, guess = map(_labelled, _load(path, "both", options))
    return _paired(gold, guess)


def read_pair(
    gold_source: Source, guess_source: Source, **options: Unpack[ReadOptions]
) -> tuple[Corpus, Corpus]:
    """Gold labels and guesses from two files, which may differ in format and scheme."""
    (gold,) = _load(gold_source, "gold", options)
    return _paired(_labelled(gold), read_guesses(guess_source, **options))


def without_unlabelled(corpus: Corpus) -> Corpus:
    """A corpus less the sentences, or the raw texts, of which nothing is known."""
    unknown = corpus.scheme.unknown
    known = [
        not s.tags or s.tags[0] != unknown or bool(s.denied) or set(s.tags) != {unknown}
        for s in corpus
    ]
    if corpus.texts and not all(known):
        documents = {
            sentence.document for sentence, kept in zip(corpus, known, strict=True) if kept
        }
        known = [sentence.document in documents for sentence in corpus]
    if known and not any(known):
        remedy = "label some, or name a model's guesses with --tag-column to use those"
        raise DataError(f"{corpus.source}: nobody has labelled any of its records; {remedy}")
    return corpus if all(known) else corpus[known]


def _paired(gold: Corpus, guess: Corpus) -> tuple[Corpus, Corpus]:
    """A system may have tagged the records that nobody has labelled, or may not have."""
    labelled = without_unlabelled(gold)
    partial = gold.origin.losses or any(text.unknown for text in gold.texts)
    if (labelled is not gold or partial) and _letters(gold) != _letters(guess):
        gold = labelled
        if gold.texts and guess.texts:
            guess = _on_the_texts_of(gold, guess)
    gold, guess = cut_alike(gold, guess)
    return gold, guess


def _letters(corpus: Corpus) -> int:
    return sum(len("".join(sentence.tokens)) for sentence in corpus)


def _on_the_texts_of(gold: Corpus, guess: Corpus) -> Corpus:
    """The guesses for gold's texts, if these all occur in order; else all, to be refused later."""
    offered = enumerate(guess.texts)
    wanted = (labelled.text for labelled in gold.texts if labelled.text.strip())
    kept = {next((at for at, own in offered if own.text == text), None) for text in wanted}
    return guess if None in kept else guess[[sentence.document in kept for sentence in guess]]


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
        corpora = [source]
    else:
        named = source_name(source) if isinstance(source, str | os.PathLike) else "the data"
        request = Request(named, wanted, **options)
        if isinstance(names := request.tag_names, str):
            request = request._replace(tag_names=[name.strip() for name in names.split(",")])
        corpora = [_corpus(found, request) for found in _find(source, request)]
        if not corpora[0].sentences:
            raise DataError(f"{named}: no sentences; check that this is the right data")
        _report(corpora)
    if wanted != "guess":
        _check_columns(corpora[0], options.get("feature_columns") or ())
    return corpora


def _find(source: Any, request: Request) -> Sequence[Tokens | Texts]:
    if isinstance(source, str | os.PathLike):
        return choosing.read_path(source, request)
    if _is_frame(type(source)):
        frame = source.reset_index() if any(source.index.names) else source
        return choosing.read_records(frame.to_dict("records"), request)
    if not is_series(source):
        raise DataError(f"cannot read {source!r:.60}; pass a path, records or (tokens, tags) pairs")
    match items := list(source):
        case [{} | [str(), {}], *_]:
            return choosing.read_records(items, request)
    return [Tokens(Origin(), [_in_memory(*each) for each in enumerate(items, 1)])]


def _corpus(found: Tokens | Texts, request: Request) -> Corpus:
    if isinstance(found, Tokens):
        corpus = Corpus(found.sentences, TOKEN, request.source, found.origin)
        return _untagged(corpus) if found.origin.tag_error else _settled(corpus, request.tag_names)
    corpus = cut_into_sentences(found.texts, request.source, found.origin)
    for sentence in corpus:
        if problem := length_problem(sentence.tokens, ()):
            raise error_at(request.source, sentence.line, problem)
    return corpus if found.labelled and not found.origin.tag_error else _untagged(corpus)


def _untagged(corpus: Corpus) -> Corpus:
    return corpus.with_tags([()] * len(corpus), TOKEN)


def _report(corpora: Sequence[Corpus]) -> None:
    """Whoever reads a file hears of each kind of problem in it, and not only those who check it."""
    source = corpora[0].source
    if any(corpus.origin.tag_error for corpus in corpora):
        return
    losses = [loss for corpus in corpora for loss in corpus.origin.losses]
    losses = list(dict.fromkeys(losses)) if len(corpora) > 1 else losses
    for kind, count in Counter(loss.kind for loss in losses).items():
        first = next(loss for loss in losses if loss.kind == kind)
        where = f"{count:,} {kind}(s), the first on line {first.line}"
        logger.warning(f"{source}: {'left out ' * (kind in _LEFT_OUT)}{where}: {first.detail}")
    corpus = corpora[0]
    if corpus.scheme is TOKEN:
        return
    tags = set().union(*(sentence.tags for sentence in corpus))
    if UNKNOWN in tags:
        partial = (sentence.tags for sentence in corpus if len(set(sentence.tags)) > 1)
        if count := sum(some.count(UNKNOWN) for some in partial):
            logger.warning(
                f"{source}: {count:,} token(s) of unknown label are not learnt or scored"
            )
    spellings: dict[str, str] = {}
    for label in sorted(filter(None, {corpus.scheme.split(tag)[1] for tag in tags})):
        if (other := spellings.setdefault(loosely(label), label)) != label:
            logger.warning(f"{source}: {other!r} and {label!r} count as two types; is one a slip?")


def _check_columns(corpus: Corpus, names: Sequence[int | str]) -> None:
    for name in names:
        for sentence in corpus:
            if sentence.tokens and str(name).strip().casefold() not in sentence.columns:
                others = ", ".join(sentence.columns) or "none"
                remedy = f"beside the tokens and tags, the columns here are: {others}"
                raise DataError(f"{corpus.place(sentence)}: no --feature-column {name}; {remedy}")


def _settled(corpus: Corpus, tag_names: Sequence[str] | None) -> Corpus:
    """Tags that make no sense are put aside with the reason, as the caller may not need them."""
    try:
        return settle_tags(corpus, tag_names)
    except DataError as error:
        return replace(_untagged(corpus), origin=replace(corpus.origin, tag_error=str(error)))


def is_series(value: object) -> bool:
    """Whether this is a list or the like, and not a string, a record or a whole source."""
    kind: type = type(value)
    return _is_series_type(kind)


@cache  # asking an abstract base class is slow
def _is_series_type(kind: type) -> bool:
    whole = issubclass(kind, str | bytes | Mapping | Corpus) or _is_frame(kind)
    return issubclass(kind, Iterable) and not whole


def _is_frame(kind: type) -> bool:
    """Whether this is pandas' data frame, which we know by its methods so as not to import it."""
    return hasattr(kind, "iterrows") and hasattr(kind, "to_dict")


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
    elif broken := NO_CHARACTER.search("".join(sentence.tokens) + "".join(sentence.tags)):
        problem = f"{broken[0]!r} is not a character; remove it"
    else:
        problem = length_problem(sentence.tokens, sentence.tags)
    if problem:
        raise error_at("the data", number, problem, "sentence")
    return sentence
