"""Records with a sentence each: a list of tokens and a list of tags, or a string of either."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

from ner.corpus.formats import layout
from ner.corpus.formats.grid import DOCUMENT_START
from ner.corpus.formats.layout import Column, is_name, same_name
from ner.corpus.formats.shapes import Record, Request, Tokens
from ner.corpus.schemes import UNKNOWN
from ner.corpus.sentence import Columns, Origin, Problem, Sentence
from ner.corpus.tags import is_span_tag
from ner.corpus.text import MAX_SENTENCE_TOKENS, NO_CHARACTER, TOO_MANY_TOKENS, error_at

Split = Callable[[Any], Any]

_FLAT = {str, int, type(None)}
_WORD_KEYS = f"{layout.TOKEN_NAMES}|sentence"
split_tags = re.compile(r"[^\s,\x02]+").findall
_SPLIT_TEXT: tuple[Split, ...] = (
    re.compile(r"[^ \t\n\r\x02]+").findall,
    str.split,
    re.compile(r"\S").findall,  # Chinese has a tag for each character
    list,
)


def is_flat(value: object) -> bool:
    """Whether a value is a list of words or of numbers."""
    return isinstance(value, list) and set(map(type, value)) <= _FLAT


def is_tag_string(value: object) -> bool:
    """Whether a value is the tags of several tokens, as in `B-PER I-PER O`."""
    tags = split_tags(value[:1000]) if isinstance(value, str) else ()
    return len(tags) > 1 and sum(map(is_span_tag, tags)) > 0.7 * len(tags)


def length_problem(tokens: Sequence[str], tags: Sequence[str]) -> str:
    """What is wrong with the size of a sentence, if anything."""
    if len(tokens) > MAX_SENTENCE_TOKENS:
        return TOO_MANY_TOKENS
    if tags and len(tags) != len(tokens):
        return f"{len(tags)} tags for {len(tokens)} tokens; give each token one tag"
    return ""


def words_key(sample: Sequence[Record], request: Request) -> str:
    """The key whose name says that its lists hold the tokens, if there is one."""
    keys = {key: None for _, record in sample for key in record}
    named = [key for key in keys if same_name(key, request.token_column)]
    named = named or [key for key in keys if is_name(key, _WORD_KEYS)]
    return next((k for k in named if any(r.get(k) and is_flat(r[k]) for _, r in sample)), "")


def other_lists(record: Mapping[str, Any], taken: Sequence[str]) -> Columns:
    """A record's lists with a value for each token, but for the tokens, which come first."""
    size = len(record[taken[0]])
    lists = {
        key.casefold(): value
        for key, value in record.items()
        if key not in taken and isinstance(value, list) and len(value) == size
    }
    return Columns(dict(zip(lists, range(len(lists)), strict=True)), tuple(lists.values()))


def as_lists(
    sample: Sequence[Record], request: Request
) -> Callable[[Iterable[Record]], Iterator[Record]]:
    """A function that gives records their tokens and tags as lists, however this file has them."""
    some = [record for _, record in sample[:50]]
    splits = _find_splits(some, request, has_words=bool(words_key(sample[:100], request)))
    nested = next((key for key in ("tokens", "words") if _are_tagged_tokens(some, key)), "")

    def listed(pair: Record) -> Record:
        line, record = pair
        if nested and isinstance(tokens := record.get(nested), list):
            tokens = [token if isinstance(token, dict) else {} for token in tokens]
            keys = {key: None for token in tokens for key in token}
            return line, {key: [token.get(key) for token in tokens] for key in keys}
        cut = {k: split(record[k]) for k, split in splits.items() if isinstance(record.get(k), str)}
        return (line, record | cut) if cut else pair

    return partial(map, listed) if nested or splits else iter


def _are_tagged_tokens(records: Sequence[dict[str, Any]], key: str) -> bool:
    """Whether each token is an object that holds its own tag."""
    lists = (record[key][:50] for record in records if isinstance(record.get(key), list))
    tokens = [token for token in chain.from_iterable(lists) if isinstance(token, dict)]
    tagged = sum(any(isinstance(v, str) and is_span_tag(v) for v in t.values()) for t in tokens)
    return 2 * tagged > len(tokens)


def _find_splits(
    records: Sequence[dict[str, Any]], request: Request, has_words: bool
) -> dict[str, Split]:
    """How to cut each key's strings, so that tokens and tags come out equal in number."""
    keys = {key: None for record in records for key in record}
    splits: dict[str, Split] = {
        key: split_tags
        for key in keys
        if sum(is_tag_string(record.get(key)) for record in records) > 0.3 * len(records)
    }
    if has_words:
        return splits
    flag = request.token_column
    texts = [key for key in keys if same_name(key, flag)] or [k for k in keys if k not in splits]
    texts.sort(key=lambda key: not is_name(key, f"{_WORD_KEYS}|{layout.TEXT_NAMES}"))
    for tag_key in keys:
        values = [record.get(tag_key) for record in records]
        tags = [split_tags(v) if isinstance(v, str) else v if is_flat(v) else [] for v in values]
        column = Column([str(tag) for some in tags for tag in some or ()], tag_key)
        named = column.named(layout.TAG_NAMES) or same_name(tag_key, request.tag_column)
        several = len(column.values) > 1.5 * len(records)  # an id such as `s_1` looks like one tag
        if named + several + column.spans < 2:
            continue
        for text_key in (key for key in texts if key != tag_key):
            strings = [record.get(text_key) for record in records]
            pairs = [(s, t) for s, t in zip(strings, tags, strict=True) if isinstance(s, str) and t]
            counts = [sum(len(cut(s)) == len(t) for s, t in pairs) for cut in _SPLIT_TEXT]
            if 2 * max(counts) > len(pairs):
                return splits | {
                    tag_key: split_tags,
                    text_key: _SPLIT_TEXT[counts.index(max(counts))],
                }
    if splits and texts:  # the counts differ, and the first record that shows it will be named
        return splits | {texts[0]: _SPLIT_TEXT[0]}
    return splits


def find_columns(sample: Sequence[Record], request: Request) -> list[Column]:
    """The keys with a value for each token; none if the records hold no tokens."""
    lists: dict[str, list[str]] = {}
    for _, record in sample:
        for key, value in record.items():
            if is_flat(value):
                lists.setdefault(key, []).extend(map(str, value))
    columns = [Column(values, key) for key, values in lists.items() if values]
    tags = [column.name for column in columns if column.spans] if len(columns) > 1 else []

    def pairs_with_tags(key: str) -> bool:
        """Tokens under an unknown name are given away by a tag for each."""
        pairs = [(r.get(key), r.get(tag)) for _, r in sample for tag in tags[:1] if key != tag]
        sizes = [len(a) == len(b) for a, b in pairs if isinstance(a, list) and isinstance(b, list)]
        return 2 * sum(sizes) > len(sizes)

    if not (key := words_key(sample, request) or next(filter(pairs_with_tags, lists), "")):
        return []
    return [
        column
        for column in columns
        if set(column.counts) != {"None"}
        and (
            len(column.values) == len(lists[key])
            or column.name in tags
            or column.named(layout.TAG_NAMES)
            or same_name(column.name, request.tag_column)
        )
    ]


def read(
    sample: Sequence[Record],
    rest: Iterable[Record],
    columns: Sequence[Column],
    request: Request,
    losses: list[Problem],
) -> list[Tokens]:
    """The sentences, once for each list of tags that is asked for."""
    found = layout.find_layout(columns, request)
    keys = [column.name for column in (found.tokens, *found.tags)]
    others = {key: None for _, record in sample for key in record if key not in keys}
    by = next((key for key in others if is_name(key, layout.DOCUMENT_NAMES)), "")
    spare = [column.name for column in columns if column.name not in keys]
    places = {key.casefold(): place for place, key in enumerate(spare)}
    losses = [*losses, *found.problems(sample[0][0])]
    readings: list[list[Sentence]] = [[] for _ in range(len(found.tags) or 1)]
    document, latest = 0, None
    for line, record in chain(sample, rest):
        tokens, *sides = _lists(record, keys, line, request.source, losses)
        cells = tuple(map(record.get, spare))
        own = Columns(places, cells)
        for cell in cells:
            if not isinstance(cell, list) or len(cell) != len(tokens):
                own = other_lists(record, keys)
        opens = tokens == [DOCUMENT_START]
        if readings[0] and (opens or record.get(by) != latest):
            document = readings[0][-1].document + 1
        latest = record.get(by)
        for sentences, tags in zip(readings, sides or [[]], strict=True):
            if problem := length_problem(tokens, tags):
                raise error_at(request.source, line, problem)
            if tokens and not opens:
                sentences.append(Sentence(tokens, tags or (), line, document, (), (), own))
    unused = [f"key {key!r}" for key in others if key != by]
    origin = Origin("jsonl", str(found), unused, losses, found.doubt)
    return [Tokens(origin, sentences) for sentences in readings]


def _lists(
    record: Mapping[str, Any], keys: Sequence[str], line: int, source: str, losses: list[Problem]
) -> Iterator[list[str]]:
    """The tokens, then each list of tags. A tag that is null is unknown."""
    for key in keys:
        values: Any = record.get(key)
        try:
            joined = "".join(values)
        except TypeError:
            if not is_flat(values) or (key == keys[0] and None in values):
                raise _not_a_list(source, line, key) from None
            values = [UNKNOWN if value is None else str(value) for value in values]
            joined = "".join(values)
        if not isinstance(values, list) or (record[keys[0]] and not values):
            raise _not_a_list(source, line, key)
        if (not joined.isascii() or "\0" in joined) and (broken := NO_CHARACTER.search(joined)):
            losses.append(Problem("broken character", line, f"{broken[0]!r} is read as U+FFFD"))
            values = [NO_CHARACTER.sub("\ufffd", value) for value in values]
        yield list(map(sys.intern, values))


def _not_a_list(source: str, line: int, key: str) -> Exception:
    return error_at(source, line, f"{key!r} must be a list with a value for each token")
