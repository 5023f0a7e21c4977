"""Tables with a header, whatever holds them. A row is a token, or else a whole record."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from statistics import median_low
from typing import Any

from ner.corpus.formats import layout, records, sheets, tools
from ner.corpus.formats.cells import as_text, hides_labels, is_nested, with_lists
from ner.corpus.formats.conll import split_spaces
from ner.corpus.formats.grid import (
    DOCUMENT_START,
    NEW_DOCUMENT,
    NEW_SENTENCE,
    Grid,
    Rows,
    is_comment,
)
from ner.corpus.formats.headers import Header, is_data, is_header
from ner.corpus.formats.layout import Column, same_name
from ner.corpus.formats.shapes import Found, Request
from ner.corpus.formats.token_lists import is_tag_string
from ner.corpus.offsets import TEXT_FORMAT
from ner.corpus.schemes import OUTSIDE
from ner.corpus.sentence import Problem
from ner.corpus.tags import is_integer, is_span_tag
from ner.corpus.text import FilePath
from ner.errors import DataError

_SAMPLE = 100  # rows


def read_text(header: Header, lines: Iterable[str], request: Request) -> Found:
    """CSV, TSV or the like, from lines that have their endings."""
    separator = header.separator
    if separator == " ":
        rows: sheets.Rows = enumerate((split_spaces(line.rstrip("\r\n")) for line in lines), 1)
    else:
        rows = sheets.split_rows(lines, separator)
    rows = (row for row in rows if row[0] > header.line)
    kind = "csv" if separator in ",;" else "tsv"
    return read_rows(rows, Grid(request, kind, separator, header.names))


def read_excel(path: FilePath, request: Request) -> Found:
    """The first sheet that has a header, as a page of notes may come before it."""
    book = sheets.excel_sheets(path)
    headers = {title: _header_row(rows, request) for title, rows in book.items()}
    title = next((title for title, line in headers.items() if line), next(iter(book), ""))
    rows, line = book.get(title, []), headers.get(title, 0)
    names = [as_text(cell).strip() for cell in rows[line - 1]] if line else []
    found = read_rows(enumerate(rows[line:], line + 1), Grid(request, "excel", names=names))
    if not (others := [other for other in book if other != title]):
        return found
    detail = f"only {title!r} is read; save each of {others} that holds labels as a file of its own"
    loss = Problem("passed-over sheet", 1, detail)
    return [f._replace(origin=replace(f.origin, losses=[loss, *f.origin.losses])) for f in found]


def _header_row(rows: Sequence[Sequence[Any]], request: Request) -> int:
    """Its number from 1, or 0."""
    for number, cells in enumerate(rows[: sheets.TITLE_ROWS], 1):
        names = [as_text(cell).strip() for cell in cells]
        if is_data(names):
            break
        if is_header(names, request, spreadsheet=True):
            return number
    return 0


def read_parquet(path: FilePath, request: Request) -> Found:
    classes = {} if request.tag_names else sheets.parquet_classes(path)

    def named(record: dict[str, Any]) -> dict[str, Any]:
        for key, names in classes.items():
            if isinstance(record.get(key), list):  # `datasets` has -1 for a missing label
                record[key] = [dict(enumerate(names)).get(number) for number in record[key]]
        return record

    return read_mappings(
        ((n, named(r)) for n, r in sheets.parquet_records(path)), request, "parquet"
    )


def read_mappings(rows: Iterator[tuple[int, Any]], request: Request, kind: str) -> Found:
    """Rows that name their own cells, as those of JSON, Parquet or a data frame do."""
    head = list(islice(rows, _SAMPLE))
    rows = chain(head, rows)
    if not all(isinstance(row, dict) for _, row in head):
        return _called(kind, records.read(rows, request))
    names = list({key: None for _, row in head for key in row})
    columns = _columns(names, [[*map(row.get, names)] for _, row in head])
    tabular = f"{layout.WORD_NAMES}|{layout.TAG_NAMES}"
    if _holds_records(columns, request) or not any(c.named(tabular) or c.spans for c in columns):
        if kind != "jsonl":  # whose keys have no order
            request = _by_name(names, request)
        if kind != "jsonl" or hides_labels(row for _, row in head):
            rows = with_lists(rows)
        return _called(kind, records.read(rows, request))
    grid = Grid(request, kind, names=names)
    cells = ((line, [*map(row.get, names)]) for line, row in tools.unwrap(rows, request.source))
    return grid.read(_token_rows(cells, grid))


def read_rows(rows: sheets.Rows, grid: Grid) -> Found:
    """The rows below a header, or those of a table that has none."""
    request = grid.request
    head = list(islice(rows, _SAMPLE))
    rows = chain(head, rows)
    filled = [cells for _, cells in head if any(map(as_text, cells))]
    if not filled:
        return grid.read(iter(()))
    width = len(grid.names) or median_low(map(len, filled))
    grid.check_width(width)
    if not grid.names:
        first = [as_text(cell).strip() for cell in filled[0]]
        numbered = all(is_integer(str(flag)) for flag in (request.token_column, request.tag_column))
        if not (numbered or any(is_span_tag(c) or is_tag_string(c) or is_nested(c) for c in first)):
            remedy = "start with a header that names them `token` and `tag`"
            flags = "or pass its names as --token-column and --tag-column"
            raise DataError(f"{request.source}: unknown columns {first[:8]}; {remedy}, {flags}")
    names = grid.names or [""] * width
    if _holds_records(_columns(names, filled), request):
        names = [name or f"column {at}" for at, name in enumerate(names, 1)]
        named = sheets.as_records(names, rows, request.source)
        named = (row for row in named if list(row[1].values()) != names)  # of joined files
        return _called(grid.format, records.read(with_lists(named), _by_name(names, request)))
    return grid.read(_token_rows(rows, grid, width))


def _columns(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[Column]:
    """The filled cells of each column, with `[]` for any list or object."""
    columns = []
    for at, name in enumerate(names):
        cells = [row[at] for row in rows if at < len(row)]
        values = ["[]" if isinstance(c, list | dict) else as_text(c).strip() for c in cells]
        columns.append(Column(list(filter(None, values)), name, at + 1))
    return columns


def _holds_records(columns: Sequence[Column], request: Request) -> bool:
    """Whether a row is a sentence or a text, and not a token."""

    def holds_words(column: Column) -> bool:
        return column.share(lambda c: len(c) < 20 and " " not in c and not is_nested(c)) > 0.5

    if any(column.share(is_tag_string) > 0.3 for column in columns):
        return True
    if any(column.named(layout.WORD_NAMES) and holds_words(column) for column in columns):
        return False
    if any(column.share(is_nested) > 0.5 for column in columns):
        return True
    if any(column.spans and OUTSIDE in column.counts for column in columns):
        return False
    texts = [c for c in columns if same_name(c.name, request.token_column)]
    for names in (layout.TOKEN_NAMES, layout.TEXT_NAMES):
        texts = texts or [column for column in columns if column.values and column.named(names)]
    return bool(texts) and not any(map(holds_words, texts))


def _by_name(names: Sequence[str], request: Request) -> Request:
    """Records have keys, so flags that number columns come to name them."""
    keys = {str(at): name for at, name in enumerate(names, 1)}
    return request._replace(
        token_column=keys.get(str(request.token_column), request.token_column),
        tag_column=keys.get(str(request.tag_column), request.tag_column),
    )


def _called(kind: str, found: Found) -> Found:
    return [
        side._replace(origin=replace(side.origin, format=kind))
        if side.origin.format != TEXT_FORMAT
        else side
        for side in found
    ]


def _token_rows(rows: sheets.Rows, grid: Grid, width: int = 0) -> Rows:
    names, width = list(grid.names), width or len(grid.names)
    typed = not grid.separator  # cells may be numbers, and not only strings
    shared: dict[str, str] = {}  # most cells recur, and can share their strings
    row: Sequence[str] = NEW_SENTENCE
    for number, raw in rows:
        cells = [cell.strip(" \t") for cell in (map(as_text, raw) if typed else raw)]
        if len(cells) == 1 < width and grid.separator == "\t" and cells[0][:1] != "#":
            typed_in = split_spaces(cells[0])
            cells = typed_in if len(typed_in) == width and is_span_tag(typed_in[-1]) else cells
        if not any(cells):
            row = NEW_SENTENCE
        elif DOCUMENT_START in cells or cells[0].startswith(f"{DOCUMENT_START} "):
            row = NEW_DOCUMENT
        elif cells[0][:1] == "#" and _is_comment(cells, grid.separator, width, not row):
            if (boundary := grid.comment(cells[0])) is None:
                continue
            row = boundary
        elif len(cells) != width and (any(cells[width:]) or not (names or len(cells) > width)):
            raise grid.ragged(number, (grid.separator or " ").join(cells), width)
        else:
            if len(cells) != width:  # spreadsheets drop empty cells at the end, or add some
                cells = (cells + [""] * width)[:width]
            if cells == names:  # where two files were joined
                continue
            row = list(map(shared.setdefault, cells, cells, strict=True))
        yield number, row


def _is_comment(cells: list[str], separator: str, width: int, opens_sentence: bool) -> bool:
    filled = cells[: max(at for at, cell in enumerate(cells) if cell) + 1]
    shape = filled if len(filled) == 1 else cells
    return is_comment((separator or "\t").join(filled), shape, width, opens_sentence)
