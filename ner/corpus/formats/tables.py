"""Tables with a header, whatever holds them. A row is a token, or else a whole record."""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import chain, islice
from statistics import median_low
from typing import Any, NamedTuple

from ner.corpus.formats import layout, records, sheets, tools
from ner.corpus.formats.conll import data_lines, mostly, split_spaces
from ner.corpus.formats.grid import (
    DOCUMENT_START,
    NEW_DOCUMENT,
    NEW_SENTENCE,
    SEPARATORS,
    Grid,
    Rows,
    is_comment,
)
from ner.corpus.formats.layout import Column, is_name, same_name
from ner.corpus.formats.shapes import Found, Request
from ner.corpus.formats.sides import SPAN_KEYS
from ner.corpus.formats.token_lists import is_tag_string
from ner.corpus.offsets import TEXT_FORMAT
from ner.corpus.schemes import OUTSIDE, PREFIXES
from ner.corpus.sentence import Problem
from ner.corpus.tags import is_integer, is_span_tag
from ner.errors import DataError

_SAMPLE = 200  # rows
_BESIDE_TOKENS = "|".join(
    (layout.TAG_NAMES, layout.SENTENCE_NAMES, layout.DOCUMENT_NAMES, *SPAN_KEYS, "id")
)
# NumPy prints a list with no commas, and Python would read its strings as one.
_ITEM = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+"""
_NUMPY_LIST = re.compile(rf"\[\s*(?:(?:{_ITEM})\s+)+(?:{_ITEM})\s*\]")
_BARE_LIST = re.compile(r"\[[\w-]+(, ?[\w-]+)*\]")


class Header(NamedTuple):
    """How a text file's lines are a table. With no names, its data starts on the first line."""

    separator: str
    line: int = 0
    names: Sequence[str] = ()


def find_header(head: Sequence[str], request: Request) -> Header | None:
    """None for a file that is no table, or whose columns are like CoNLL's."""
    for number, line in enumerate(head[: sheets.TITLE_ROWS], 1):
        readings = {mark: _names(line[:10_000], mark) for mark in SEPARATORS}
        if line.startswith("# "):
            continue
        if any(map(_is_data, readings.values())):
            break
        for separator, names in readings.items():
            spreadsheet = separator in ",;" and request.ends_with(".csv")
            alone = spreadsheet and number == 1 and separator == ","
            if (len(names) > 1 or alone) and _is_header(names, request, spreadsheet):
                return Header(separator, number, names)
    lines = data_lines(head)
    if not lines:
        return None
    if mostly("\t", lines):
        rows = (line.split("\t") for line in lines[:100])
        sentences = sum(any(map(is_tag_string, cells)) for cells in rows)
        return Header("\t") if sentences > 0.3 * len(lines[:100]) else None
    for mark in ";,":
        tags = rf'\S{mark} ?"?(O|[BIESLU]-[\w-]+)( O| [BIESLU]-[\w-]+)*"?$'
        if mostly(mark if request.ends_with(".csv") else tags, lines):
            return Header(mark)
    return None


def _names(line: str, separator: str) -> list[str]:
    cells = (
        split_spaces(line) if separator == " " else next(sheets.split_rows([line], separator))[1]
    )
    names = [cell.strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _is_data(cells: Sequence[str]) -> bool:
    return any(cell == OUTSIDE or cell[:2] in PREFIXES for cell in cells)


def _is_header(names: Sequence[str], request: Request, spreadsheet: bool) -> bool:
    flags = (request.token_column, request.tag_column)
    if any(same_name(name, flag) for name in names for flag in flags):
        return len(names) > 1
    tokens = [name for name in names if is_name(name, layout.TOKEN_NAMES)]
    if tokens and spreadsheet:
        return True
    tokens = tokens or [name for name in names if is_name(name, layout.TEXT_NAMES)][:1]
    return bool(tokens) and any(is_name(n, _BESIDE_TOKENS) for n in names if n not in tokens)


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


def read_excel(path: Any, request: Request) -> Found:
    rows, other_sheets = sheets.excel_rows(path)
    head = list(islice(rows, sheets.TITLE_ROWS))
    grid = Grid(request, "excel")
    for at, (_, cells) in enumerate(head):
        names = [_text(cell).strip() for cell in cells]
        if _is_data(names):
            break
        if _is_header(names, request, spreadsheet=True):
            grid.names, head = names, head[at + 1 :]
            break
    found = read_rows(chain(head, rows), grid)
    if not other_sheets:
        return found
    detail = f"only the first sheet is read; save each of {other_sheets} as a file of its own"
    loss = Problem("passed-over sheet", 1, detail)
    return [f._replace(origin=replace(f.origin, losses=[loss, *f.origin.losses])) for f in found]


def read_parquet(path: Any, request: Request) -> Found:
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
        if kind != "jsonl":  # whose lists are lists already
            rows, request = _parsed(rows), _by_name(names, request)
        return _called(kind, records.read(rows, request))
    grid = Grid(request, kind, names=names)
    cells = ((line, [*map(row.get, names)]) for line, row in tools.unwrap(rows, request.source))
    return grid.read(_token_rows(cells, grid))


def read_rows(rows: sheets.Rows, grid: Grid) -> Found:
    """The rows below a header, or those of a table that has none."""
    request = grid.request
    head = list(islice(rows, _SAMPLE))
    rows = chain(head, rows)
    filled = [cells for _, cells in head if any(map(_text, cells))]
    if not filled:
        return grid.read(iter(()))
    width = len(grid.names) or median_low(map(len, filled))
    grid.check_width(width)
    if not grid.names:
        first = [_text(cell).strip() for cell in filled[0]]
        numbered = all(is_integer(str(flag)) for flag in (request.token_column, request.tag_column))
        if not (numbered or any(is_span_tag(cell) or is_tag_string(cell) for cell in first)):
            remedy = "start with a header that names them `token` and `tag`"
            flags = "or pass its names as --token-column and --tag-column"
            raise DataError(f"{request.source}: unknown columns {first[:8]}; {remedy}, {flags}")
    names = grid.names or [""] * width
    if _holds_records(_columns(names, filled), request):
        named = sheets.as_records(names, rows, request.source)
        named = (row for row in named if list(row[1].values()) != names)  # of joined files
        return _called(grid.format, records.read(_parsed(named), _by_name(names, request)))
    return grid.read(_token_rows(rows, grid, width))


def _columns(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[Column]:
    """The filled cells of each column, with `[]` for any list or object."""
    columns = []
    for at, name in enumerate(names):
        cells = [row[at] for row in rows if at < len(row)]
        values = ["[]" if isinstance(c, list | dict) else _text(c).strip() for c in cells]
        columns.append(Column(list(filter(None, values)), name, at + 1))
    return columns


def _holds_records(columns: Sequence[Column], request: Request) -> bool:
    """Whether a row is a sentence or a text, and not a token."""

    def holds_words(column: Column) -> bool:
        return column.share(lambda c: len(c) < 20 and " " not in c and not _is_nested(c)) > 0.5

    if any(column.share(is_tag_string) > 0.3 for column in columns):
        return True
    if any(column.named(layout.WORD_NAMES) and holds_words(column) for column in columns):
        return False
    if any(column.share(_is_nested) > 0.5 for column in columns):
        return True
    if any(column.spans and OUTSIDE in column.counts for column in columns):
        return False
    texts = [c for c in columns if same_name(c.name, request.token_column)]
    for names in (layout.TOKEN_NAMES, layout.TEXT_NAMES):
        texts = texts or [column for column in columns if column.values and column.named(names)]
    return bool(texts) and not any(map(holds_words, texts))


def _is_nested(cell: str) -> bool:
    return cell[:1] + cell[-1:] in ("[]", "{}") and len(cell) > 1


def _by_name(names: Sequence[str], request: Request) -> Request:
    """Records have keys, so flags that number columns come to name them."""
    keys = {str(at): name or f"column {at}" for at, name in enumerate(names, 1)}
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


def _parsed(rows: Iterable[tuple[int, Mapping[Any, Any]]]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Records whose cells are lists again. A text that looks like one stays as it is."""
    for number, row in rows:
        record = {}
        for key, cell in row.items():
            key = f"column {key}" if is_integer(str(key)) else str(key)
            value = (
                _parse(cell.strip()) if isinstance(cell, str) and _is_nested(cell.strip()) else cell
            )
            words = isinstance(value, list) and len(value) > 1 and isinstance(value[0], str)
            keep = value is None or (is_name(key, layout.TEXT_NAMES) and not words)
            record[key] = cell if keep and isinstance(cell, str) else value
        yield number, record


def _parse(cell: str) -> Any:
    """The list or object in a cell, as JSON, Python or NumPy writes it; else None."""
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    if _NUMPY_LIST.fullmatch(cell):
        cell = f"[{','.join(re.findall(_ITEM, cell))}]"
    with suppress(ValueError, SyntaxError, TypeError, RecursionError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about escapes, which are data here
        return plain(ast.literal_eval(cell))
    return re.findall(r"[\w-]+", cell) if _BARE_LIST.fullmatch(cell) else None


def plain(value: Any) -> Any:
    """A value as JSON would hold it: arrays and tuples become lists, and NaN becomes None."""
    if type(value) in (str, int):
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if str(value) in ("nan", "<NA>", "NaT") and not isinstance(value, str) else value


def _text(cell: Any) -> str:
    """A cell as a spreadsheet shows it."""
    if isinstance(cell, float | Decimal) and abs(cell) < 1e15 and cell == int(cell):
        cell = int(cell)
    return "" if cell is None else str(cell)


def _token_rows(rows: sheets.Rows, grid: Grid, width: int = 0) -> Rows:
    names, width = list(grid.names), width or len(grid.names)
    typed = not grid.separator  # cells may be numbers, and not only strings
    shared: dict[str, str] = {}  # most cells recur, and can share their strings
    row: Sequence[str] = NEW_SENTENCE
    for number, raw in rows:
        cells = [cell.strip(" \t") for cell in (map(_text, raw) if typed else raw)]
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
            row = list(map(shared.setdefault, cells, cells))
        yield number, row


def _is_comment(cells: list[str], separator: str, width: int, opens_sentence: bool) -> bool:
    filled = cells[: max(at for at, cell in enumerate(cells) if cell) + 1]
    shape = filled if len(filled) == 1 else cells
    return is_comment((separator or "\t").join(filled), shape, width, opens_sentence)
