"""Records, from JSON or from the rows of a table: which of their kinds a file holds."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any

from ner.corpus.formats import span_records, token_lists, tools
from ner.corpus.formats.layout import ENTITY_NAMES, GUESS_NAMES, Column, same_name
from ner.corpus.formats.shapes import Found, Record, Request, Tokens
from ner.corpus.formats.sides import Sides
from ner.corpus.formats.spans import one_side_only
from ner.corpus.schemes import OUTSIDE
from ner.corpus.sentence import Origin, Problem

_SAMPLE = 1000


def read(values: Iterable[tuple[int, Any]], request: Request) -> Found:
    """Tags in lists, or else spans. A model's guesses may be spans beside either."""
    rest = tools.unwrap(values, request.source)
    sample = list(islice(rest, _SAMPLE))
    if not sample:
        return [Tokens(Origin("jsonl"), [])]
    as_lists = token_lists.as_lists(sample, request)
    listed = list(as_lists(sample))
    columns = token_lists.find_columns(listed, request)
    sides = Sides([record for _, record in sample], request.tag_column)
    in_lists = bool(columns) and _labels_are_lists(columns, sides, request)
    guesses_in_lists = any(column.named(GUESS_NAMES) for column in columns)
    if in_lists and (request.wanted == "gold" or guesses_in_lists or not sides.has_guesses):
        losses = [] if request.tag_column else _unread_spans(sample, columns, sides)
        return token_lists.read(listed, as_lists(rest), columns, request, losses)

    records = list(chain(sample, rest))
    if len(records) > len(sample):
        sides = Sides([record for _, record in records], request.tag_column)
    if request.wanted != "both":
        return [span_records.read(records, sides, request)]
    if not (sides.has_guesses and (in_lists or sides.has_labels or _has_empty_labels(records))):
        raise one_side_only(request)
    gold, guess = request._replace(wanted="gold"), request._replace(wanted="guess")
    if in_lists:
        labels: Found = token_lists.read(listed, as_lists(records[_SAMPLE:]), columns, gold, [])
    else:
        labels = [span_records.read(records, sides, gold)]
    return [*labels, span_records.read(records, sides, guess)]


def _labels_are_lists(columns: Sequence[Column], sides: Sides, request: Request) -> bool:
    """Parts of speech in a list give way to entities in spans."""
    if any(same_name(column.name, request.tag_column) for column in columns):
        return True
    if sides.flagged:
        return False
    named = (c for c in columns if not c.named(GUESS_NAMES) or request.wanted != "gold")
    # A name is not enough: GLiNER's `ner_labels` lists the types to ask for.
    if any(_holds_entities(c) for c in named):
        return True
    has_spans = sides.has_labels and bool(sides.holding)
    return not (has_spans or (sides.has_guesses and len(columns) == 1))


def _unread_spans(
    sample: Sequence[Record], columns: Sequence[Column], sides: Sides
) -> list[Problem]:
    """Spans beside lists of tags, unless a list opens as many and so only repeats them."""
    if any(column.numeric and column.named(ENTITY_NAMES) for column in columns):
        return []  # what the numbers mean is not known yet
    counts: Counter[str] = Counter()
    for _, record in sample:
        counts.update({k: len(record[k]) for k in sides.own(record) if type(record[k]) is list})
    opened = [sum(tag[:2] in ("B-", "S-", "U-") for tag in c.values) for c in columns if c.spans]
    details = [
        f"key {key!r} is not read beside the tags; choose it with --tag-column"
        for key, count in counts.items()
        if count not in (0, *opened) and all(key != column.name for column in columns)
    ]
    return [Problem("passed-over label", sample[0][0], detail) for detail in details]


def _holds_entities(column: Column) -> bool:
    if column.named(ENTITY_NAMES):
        return column.spans or column.numeric or OUTSIDE in column.counts
    return column.spans and not column.chunks


def _has_empty_labels(records: Iterable[tuple[int, Any]]) -> bool:
    return any(tools.is_done(record) for _, record in records)
