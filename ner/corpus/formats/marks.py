"""The many ways in which a record spells a span."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from ner.corpus.formats.counting import Mark
from ner.corpus.formats.layout import is_name
from ner.corpus.text import NO_CHARACTER

_PARTS = (  # each part's names, the likeliest first
    (
        "start",
        "startoffset",
        "(start|begin)(char|idx|index|pos|position)?|charstart|offset",
        "tokenstart",
    ),
    ("end", "endoffset", "(end|stop)(char|idx|index|pos|position)?|charend", "tokenend"),
    (
        "labels?",
        "type",
        "entity(group|type|label)|(label|display)name",
        "tag|category|class",
        "entity",
    ),
    ("text", "word|mention|surface"),
    ("(char)?(span|offsets?|pos|position|range)",),  # the start and the end as a pair
    ("(entity)?(value|name)|(entity|span)text|span", "entity"),  # its words, or their normal form
)
_PADDING = ' \t\r\n"'  # a label that was written as JSON twice has quotes


def items(value: Any) -> list[Any]:
    """The spans that a key holds, as one list, however they were grouped."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [] if value in (None, "") else [value]
    start, end, *_ = _keys(tuple(value))
    if start and end:
        if all(isinstance(column, list) for column in value.values()):  # as Parquet has them
            return [
                dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=False)
            ]
        return [value]
    return [item for name, group in value.items() for item in _in_group(name, group)]


def _in_group(name: str, group: Any) -> Iterator[Any]:
    if isinstance(group, dict):  # CLUENER: {"PER": {"Ada": [[0, 2]]}}
        for quoted, places in group.items():
            for place in places if isinstance(places, list) else [places]:
                yield [*place, name, quoted] if isinstance(place, list) else place
    else:  # spaCy's groups of spans, or the places of each type
        for item in items(group):
            yield [*item, name] if isinstance(item, list) and len(item) == 2 else item


def holds_spans(value: Any) -> bool:
    """Whether a key's value begins with a span whose label is a name."""
    spans = items(value) if isinstance(value, dict) else value
    if not (spans and isinstance(spans, list)) or isinstance(spans[0], str | int):
        return False
    return any(mark.label for mark in to_marks(spans[0], "", None))


def to_marks(item: Any, text: str, names: Sequence[str] | None) -> list[Mark]:
    """A span once for each of its labels and places; none if this is no span at all."""
    denied = False
    match item:
        case [int(start), int(end), str(label)] if name := label.strip(_PADDING):
            return [Mark(start, end, name)]
        case {"points": list(points), "label": label}:  # Dataturks
            spans = (point | {"label": label} for point in points if isinstance(point, dict))
            return [mark for span in spans for mark in to_marks(span, text, names)]
        case dict():
            start, end, label, quoted, pair, value = map(item.get, _keys(tuple(item)))
            match pair:
                case [[int(), int()] as only] | ([int(), int()] as only) if end is None:
                    start, end = only
            if value != label and quoted is None and _could_be_quoted(value, start, end, text):
                quoted = value
            if type(label) is int and "start_offset" in item and not names:
                label = str(label)  # early doccano exports only the ids of its labels
            if end is None and type(start) is type(item.get("length")) is int:
                end = start + item["length"]
            denied = item.get("answer") == "reject"
        case [str(quoted), int(start), int(end), str(label)]:
            pass
        case [str(label), int(start), int(end)]:
            quoted = None
        case [start, end, label, *rest] if _whole(start) is not None:
            # A fourth part may be the words, or their id in a knowledge base.
            quoted = rest[0] if rest and isinstance(rest[0], str) and rest[0] in text else None
        case _:
            return []
    start, end = _whole(start), _whole(end)
    if start is None or end is None:
        return []
    quoted = quoted if isinstance(quoted, str) and quoted else None
    labels = [_named(each, names) for each in (label if isinstance(label, list) else [label])]
    return [
        Mark(start, end, name, quoted, denied, "" if name else f"has {shown(label)} for a label")
        for name in labels or [""]
    ]


def _could_be_quoted(value: Any, start: Any, end: Any, text: str) -> bool:
    """Whether these are words of the text and as long as the span, with or without its end."""
    if not (isinstance(value, str) and type(start) is type(end) is int):
        return False
    return len(value) - (end - start) in (0, 1) and value in text


def shown(value: Any) -> str:
    """A value as its file has it, for a message."""
    spelled = json.dumps(value, default=str, skipkeys=True, ensure_ascii=False)
    return NO_CHARACTER.sub("\ufffd", spelled[:60])


@lru_cache(2**10)
def _keys(keys: tuple[Any, ...]) -> list[Any]:
    """Which of a span's keys hold each of its parts."""
    return [
        next((key for name in part for key in keys if is_name(str(key), name)), None)
        for part in _PARTS
    ]


def _whole(number: Any) -> int | None:
    """Spreadsheets and data frames turn whole numbers into strings and fractions."""
    if type(number) is int:
        return number
    digits = str(number).removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 20 else None


def _named(label: Any, names: Sequence[str] | None) -> str:
    if isinstance(label, Mapping):
        label = label.get("name", label.get("text"))
    if isinstance(label, int) and 0 <= label < len(names or ()):
        label = (names or ())[label]
    return label.strip(_PADDING) if isinstance(label, str) else ""
