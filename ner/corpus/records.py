"""JSON records, a line each or in one array: lists of tokens and tags, or text with spans."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from ner.corpus import layout
from ner.corpus.layout import Column, Request
from ner.corpus.offsets import TEXT_FORMAT, Aligner
from ner.corpus.schemes import TOKEN, Span
from ner.corpus.sentence import Corpus, Origin, Problem, Sentence
from ner.corpus.tables import DOCUMENT_START
from ner.corpus.text import MAX_SENTENCE_TOKENS, TOO_MANY_TOKENS, error_at
from ner.errors import DataError

_JSON_START = re.compile(r'[\s\[]*(\{\s*"[^\t\n]*"\s*:|\[\s*"[^\t\n]*"\s*,\s*\{)')
_ARRAY_START = re.compile(r"\s*\[(?=\s*[\[{])")
_BETWEEN_RECORDS = re.compile(r"[\s,\]]*")
_NO_CHARACTER = re.compile("[\0\ud800-\udfff]")  # JSON can spell these; text files cannot
_SPAN_KEYS = ("entities", "spans", "ents", "label", "labels", "annotations")

Record = tuple[int, dict[str, Any]]  # with its line


def is_json(source: str, head: Sequence[str]) -> bool:
    """Whether a file is named as JSON, or its first lines open a record."""
    return source.lower().endswith((".json", ".jsonl")) or bool(
        _JSON_START.match("\n".join(head[:50]))
    )


def read_records(lines: Iterable[str], request: Request) -> list[Corpus]:
    """A corpus for each list of tags that is asked for, or one for a file of raw text."""
    rest = _parse("\n".join(lines), request.source)
    sample = list(islice(rest, 1000))
    lists: dict[str, list[str]] = {}
    for _, record in sample:
        for key, value in record.items():
            if _is_flat(value):
                lists.setdefault(key, []).extend(map(str, value))
    sizes = {
        len(values)
        for key, values in lists.items()
        if layout.is_name(key, layout.TOKEN_NAMES + "|sentence")
        or layout.same_name(key, request.token_column)
    }
    has_tags = any(
        values and layout.is_name(key, layout.TAG_NAMES) for key, values in lists.items()
    )
    has_spans = any(
        "text" in r and isinstance(r.get(k), list) for _, r in sample for k in _SPAN_KEYS
    )
    if not any(sizes) or (has_spans and not has_tags):
        return [_read_texts([*sample, *rest], request)]
    columns = [
        Column(values, key)
        for key, values in lists.items()
        if len(values) in sizes or layout.is_name(key, layout.TAG_NAMES)
    ]
    return _read_lists(sample, rest, layout.find_layout(columns, request), request.source)


def check_sentence(tokens: Sequence[str], tags: Sequence[str]) -> str:
    """What is wrong with a sentence, if anything."""
    if len(tokens) > MAX_SENTENCE_TOKENS:
        return TOO_MANY_TOKENS
    if tags and len(tags) != len(tokens):
        return f"{len(tags)} tags for {len(tokens)} tokens; give each token one tag"
    if broken := _NO_CHARACTER.search("".join(tokens) + "".join(tags)):
        return f"{broken[0]!r} is not a character; remove it"
    return ""


def _parse(text: str, source: str) -> Iterator[Record]:
    decode = json.JSONDecoder().raw_decode
    array = _ARRAY_START.match(text)
    line, start, end = 1, 0, array.end() if array else 0
    while (gap := _BETWEEN_RECORDS.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decode(text, start)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "too deep or too large")
            raise error_at(source, line, f"not valid JSON ({reason}); mend this record") from None
        match value:
            case dict():
                yield line, value
            case [str(words), dict(labels)]:  # as spaCy's training examples are written
                yield line, labels | {"text": words}
            case _:
                raise error_at(source, line, 'expected a record such as {"tokens": …, "tags": …}')


def _is_flat(value: object) -> bool:
    """Whether a value is a list of words or of numbers."""
    return isinstance(value, list) and set(map(type, value)) <= {str, int}


def _read_lists(
    sample: Sequence[Record], rest: Iterable[Record], found: layout.Layout, source: str
) -> list[Corpus]:
    keys = [column.name for column in (found.tokens, *found.tags)]
    others = {key: None for _, record in sample for key in record if key not in keys}
    by = next((key for key in others if layout.is_name(key, layout.DOCUMENT_NAMES)), "")
    readings: list[list[Sentence]] = [[] for _ in range(len(found.tags) or 1)]
    document, latest = 0, None
    for line, record in chain(sample, rest):
        for key in keys:
            if not _is_flat(record.get(key)) or (record[keys[0]] and not record[key]):
                raise error_at(source, line, f"{key!r} must be a list with a value for each token")
        tokens, *columns = ([*map(sys.intern, map(str, record[key]))] for key in keys)
        opens = tokens == [DOCUMENT_START]
        if readings[0] and (opens or record.get(by) != latest):
            document = readings[0][-1].document + 1
        latest = record.get(by)
        for sentences, tags in zip(readings, columns or [[]], strict=True):
            if problem := check_sentence(tokens, tags):
                raise error_at(source, line, problem)
            if tokens and not opens:
                sentences.append(Sentence(tokens, tags or (), line, document))
    unused = [f"key {key!r}" for key in others if key != by]
    origin = Origin("jsonl", str(found), unused, tag_error=found.doubt)
    return [Corpus(sentences, TOKEN, source, origin) for sentences in readings]


def _read_texts(records: Sequence[Record], request: Request) -> Corpus:
    source, aligner = request.source, Aligner()
    if request.wanted == "both":
        raise DataError(f"{source} holds one set of spans; give the gold file and the guesses both")
    keys = {key: None for _, record in records for key in record}
    text_key = _choose(keys, request.token_column, ("text", "data", "content"), records)
    guesses = [
        k.casefold()
        for k in keys
        if request.wanted == "guess" and layout.is_name(k, layout.GUESS_NAMES)
    ]
    span_key = _choose(keys, request.tag_column, [*guesses, *_SPAN_KEYS], records)
    sentences: list[Sentence] = []
    for line, record in records:
        text, items = record.get(text_key), record.get(span_key) or []
        if not isinstance(text, str):
            problem = f"no `text` and no list of `tokens` among the keys {list(record)[:12]}"
            raise error_at(source, line, f"{problem}; name the key with --token-column")
        if record.get("answer") in ("reject", "ignore"):  # Prodigy's verdict on the labels
            aligner.losses.append(Problem("skipped record", line, f"marked {record['answer']!r}"))
            continue
        spans = []
        for item in items if isinstance(items, list) else [items]:
            span, quoted = _span(item, request, line)
            if isinstance(quoted, str) and quoted.strip() != text[span.start : span.end].strip():
                detail = f"{span.label} {quoted[:40]!r} is not at {span.start}-{span.end}"
                aligner.losses.append(Problem("misplaced span", line, detail))
            else:
                spans.append(span)
        document = sentences[-1].document + 1 if sentences else 0
        for tokens, tags in aligner.sentences(text, spans, line):
            if problem := check_sentence(tokens, tags):
                raise error_at(source, line, problem)
            sentences.append(Sentence(tokens, tags if span_key else (), line, document))
    found = [f"text in key {text_key!r}", f"spans in key {span_key!r}" if span_key else "no spans"]
    found += [f"{count:,} {repair}" for repair, count in aligner.repairs.items() if count]
    unused = [f"key {key!r}" for key in keys if key not in (text_key, span_key)]
    origin = Origin(TEXT_FORMAT, ", ".join(found), [*unused, "the text's spacing"], aligner.losses)
    return Corpus(sentences, TOKEN, source, origin)


def _choose(
    keys: Iterable[str], flag: int | str | None, usual: Sequence[str], records: Sequence[Record]
) -> str:
    """The key that a flag names, else the first usual one that is filled, or is there at all."""
    present = [key for name in usual for key in keys if key.casefold() == name]
    flagged = [key for key in keys if layout.same_name(key, flag)]
    filled = (key for key in present if any(record.get(key) for _, record in records))
    return next(chain(flagged, filled, present), "")


def _span(item: Any, request: Request, line: int) -> tuple[Span, object]:
    """A span in characters, and what the record says its text is."""
    names = request.tag_names or ()
    match item:
        case (
            [int(start), int(end), label, *_]
            | {"start": int(start), "end": int(end), "label": label}
            | {"start": int(start), "end": int(end), "type": label}
            | {"start_offset": int(start), "end_offset": int(end), "label": label}
        ):
            if isinstance(label, int) and 0 <= label < len(names):
                label = names[label]
            if isinstance(label, str) and label.strip():
                quoted = item.get("text") if isinstance(item, dict) else None
                return Span(start, end, " ".join(label.split())), quoted
    problem = f"{json.dumps(item)[:60]} is not a span; give it a start, an end and a label's name"
    raise error_at(request.source, line, f"{problem} (--tag-names explains numbered labels)")
