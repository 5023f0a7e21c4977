"""Texts to tag, as a stream of records: from plain lines, or from JSON Lines."""

import json
from collections.abc import Iterator
from typing import Any

from ner.corpus.formats.grid import DOCUMENT_START
from ner.corpus.formats.json_records import is_json
from ner.corpus.text import FilePath, error_at, read_lines, source_name

TextRecord = dict[str, Any]


def read_raw_text(
    path: FilePath, column: str, encoding: str | None = None
) -> Iterator[tuple[int, TextRecord]]:
    """Each line's number and record, whose text, or null, is under `column`.

    The file's name or its first line with content decides the format, so a pipe is never read
    ahead. In plain text an empty line is an empty text; in JSON Lines it is no record.
    """
    source = source_name(path)
    name = source.lower().removesuffix(".gz")
    has_records, decided = is_json(name, ()), False
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not decided and line.strip():
            if name.endswith((".conll", ".conllu")) or line.startswith(DOCUMENT_START):
                raise error_at(source, number, "this is a tokenized file; give it with -d")
            has_records, decided = is_json(name, [line]), True
        if not has_records:
            yield number, {column: line}
        elif line.strip():
            yield number, _record(line, column, source, number)


def _record(line: str, column: str, source: str, number: int) -> TextRecord:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise error_at(source, number, "not valid JSON Lines; put one whole record on each line")
    if not isinstance(record.get(column, 0), str | None):
        raise error_at(source, number, f"no text under {column!r}; name it with --column")
    return record
