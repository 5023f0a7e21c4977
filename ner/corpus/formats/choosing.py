"""Which reader a source gets. Each is known by a signature; CoNLL's columns are what is left."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

from ner.corpus.formats import (
    cells,
    conll,
    conllu,
    headers,
    inline,
    json_records,
    ontonotes,
    parallel,
    sheets,
    standoff,
    tables,
    unread,
    webanno,
)
from ner.corpus.formats.grid import SAMPLE_LINES
from ner.corpus.formats.shapes import Found, Request
from ner.corpus.text import MAX_EXPANDED_BYTES, MAX_LINE_CHARACTERS, FilePath, read_lines
from ner.errors import DataError

_BY_FIRST_LINES = (
    (webanno.matches, webanno.read),
    (standoff.is_pubtator, standoff.read_pubtator),
    (conllu.matches, conllu.read),
    (ontonotes.matches, ontonotes.read),
)


def read_path(source: FilePath, request: Request) -> Found:
    """A file or a folder."""
    path = Path(source)
    try:
        if files := standoff.brat_files(path):
            return standoff.read_brat(files, request)
        if pair := parallel.find_pair(path):
            return parallel.read(*pair, request)
        if path.is_dir():
            remedy = "name a file in it, or join its files into one"
            raise DataError(f"{path}: a folder with no .ann files of brat; {remedy}")
        match sheets.binary_kind(path):
            case "parquet":
                return tables.read_parquet(path, request)
            case "excel":
                return tables.read_excel(path, request)
        if path.is_file():
            unread.refuse_binary(path)
    except OSError as error:
        raise DataError(f"{request.source}: {error.strerror or error}; check the path") from None
    # Label Studio exports a whole project on one line.
    longest = MAX_EXPANDED_BYTES if request.ends_with(".json") else MAX_LINE_CHARACTERS
    lines = read_lines(source, request.encoding, newline="", bounded=True, longest=longest)
    with closing(lines):
        return _read_text(list(islice(lines, SAMPLE_LINES)), lines, request)


def read_records(items: Iterable[Any], request: Request) -> Found:
    """Records in memory, such as the rows of a data frame."""
    return tables.read_mappings(enumerate(map(cells.plain, items), 1), request, "memory")


def _read_text(start: Sequence[str], rest: Iterator[str], request: Request) -> Found:
    head = list(_without_endings(start))
    lines = chain(head, _without_endings(rest))
    if json_records.is_json(request.source, head):
        return tables.read_mappings(json_records.parse(lines, request.source), request, "jsonl")
    unread.refuse_text(head, request.source)
    for matches, read in _BY_FIRST_LINES:
        if matches(head):
            return read(head, lines, request)
    if header := headers.find_header(head, request):
        return tables.read_text(header, chain(start, rest), request)
    if any("\t" in line and all(map(cells.is_nested, line.split("\t"))) for line in head[:1]):
        return tables.read_text(headers.Header("\t"), chain(start, rest), request)
    return (inline if inline.matches(head) else conll).read(head, lines, request)


def _without_endings(lines: Iterable[str]) -> Iterator[str]:
    return map(str.rstrip, lines, repeat("\r\n"))
