"""Rows of cells, from CSV and TSV as RFC 4180 has them, and from Parquet and Excel."""

import csv
import importlib
import json
import logging
import re
import zipfile
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from types import ModuleType
from typing import Any

from ner.corpus.tags import is_span_tag
from ner.corpus.text import (
    MAX_EXPANDED_BYTES,
    MAX_LINE_CHARACTERS,
    TOO_LARGE,
    FilePath,
    error_at,
    read_lines,
    source_name,
)
from ner.errors import DataError

logger = logging.getLogger(__name__)

TITLE_ROWS = 10  # a header is looked for among this many

Rows = Iterator[tuple[int, list[Any]]]  # each with the line where it starts

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))  # a cell may be a document


def read_rows(path: FilePath, encoding: str | None = None) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row's number and its cells by the header's names. Titles and empty rows are skipped."""
    source = source_name(path)
    match binary_kind(path):
        case "parquet":
            yield from parquet_records(path)
        case "excel":
            book = excel_sheets(path)
            if others := list(book)[1:]:
                logger.warning(f"{source}: only the first sheet is read, not {others}")
            first = next(iter(book.values()), [])
            yield from as_records(*below_header(enumerate(first, 1)), source)
        case _:
            with closing(read_lines(path, encoding, newline="")) as lines:
                head = list(islice(lines, 5 * TITLE_ROWS))
                rows = split_rows(chain(head, lines), _find_separator(head, source))
                yield from as_records(*below_header(rows), source)


def binary_kind(path: FilePath) -> str:
    """By a file's first bytes, "parquet", "excel" or nothing. A pipe is left unread."""
    if not Path(path).is_file():
        return ""
    with _damage_named(path, "a zipped"), Path(path).open("rb") as file:
        start = file.read(4)
        if start == b"PK\3\4" and "xl/workbook.xml" in zipfile.ZipFile(file).namelist():
            return "excel"
    return "parquet" if start == b"PAR1" else ""


def below_header(rows: Rows) -> tuple[list[str], Rows]:
    """The names in the first row that is not a title, which is narrower; and the rows below."""
    head = list(islice(rows, 5 * TITLE_ROWS))
    widths = [sum(cell not in ("", None) for cell in cells) for _, cells in head]
    filled = sorted(filter(None, widths))
    if not filled:
        return [], rows
    usual = filled[len(filled) // 2]
    at = next(i for i, width in enumerate(widths) if width >= max(usual - 1, min(usual, 2)))
    names = ["" if cell is None else str(cell).strip() for cell in head[at][1]]
    return names, chain(head[at + 1 :], rows)


def as_records(
    names: Sequence[str], rows: Rows, source: str
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Rows by name. A column with no name, or with an earlier one's, goes by its number."""
    keys = [name if name and name not in names[:i] else str(i + 1) for i, name in enumerate(names)]
    for number, cells in rows:
        if any(cell not in ("", None) for cell in cells[len(keys) :]):
            problem = f"more cells than the header's {len(keys)}; put quotes around each text"
            raise error_at(source, number, problem)
        if any(cell is not None and str(cell).strip() for cell in cells):
            yield number, dict(zip(keys, chain(cells, [""] * len(keys)), strict=False))


def split_rows(lines: Iterable[str], separator: str) -> Rows:
    """The cells of lines that still have their endings, since a quoted cell may hold some."""
    numbered = enumerate(lines, 1)
    ahead: deque[tuple[int, str]] = deque()  # read for a quote that never closed

    def following(taken: list[tuple[int, str]]) -> Iterator[str]:
        while item := (ahead.popleft() if ahead else next(numbered, None)):
            taken.append(item)
            yield item[1]

    while item := (ahead.popleft() if ahead else next(numbered, None)):
        number, line = item
        cells = line.rstrip("\r\n").split(separator)
        if '"' in line and not _has_bare_quote(cells):
            taken: list[tuple[int, str]] = []
            padded = f'{separator} "' in line and f'{separator} ""' not in line
            source = chain([line], following(taken))
            try:
                cells = next(
                    csv.reader(source, delimiter=separator, skipinitialspace=padded, strict=True)
                )
            except csv.Error:
                ahead.extendleft(reversed(taken))
        yield number, cells


def _has_bare_quote(cells: Sequence[str]) -> bool:
    """Whether a row's only quote is in a token that nobody escaped, as its tag then follows."""
    at, *others = (i for i, cell in enumerate(cells) for _ in range(cell.count('"')))
    after = cells[at + 1 :]
    if others or not after:
        return False
    return any(map(is_span_tag, after)) or (cells[at] == '"' and " " not in "".join(after))


def _find_separator(head: Sequence[str], source: str) -> str:
    """The mark that cuts the most rows into as many cells as some header has."""

    def agreeing(separator: str) -> int:
        names, rows = below_header(split_rows(head, separator))
        return (len(names) > 1) * (1 + sum(len(cells) == len(names) for _, cells in rows))

    return max("\t,;" if ".tsv" in source.lower() else ",;\t", key=agreeing)


def parquet_records(path: FilePath) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row of a Parquet file, with its number."""
    parquet = _library("pyarrow.parquet", path)
    with _damage_named(path, "a Parquet"), parquet.ParquetFile(path) as file:
        rows = chain.from_iterable(batch.to_pylist() for batch in file.iter_batches(1024))
        yield from enumerate(rows, 1)


def parquet_classes(path: FilePath) -> dict[str, list[str]]:
    """The names of each column's integer labels, where the library `datasets` has stored them."""
    parquet = _library("pyarrow.parquet", path)
    with _damage_named(path, "a Parquet"):
        stored = (parquet.read_schema(path).metadata or {}).get(b"huggingface", "{}")
        classes = {}
        for key, feature in json.loads(stored).get("info", {}).get("features", {}).items():
            inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if isinstance(inner.get("names"), list):
                classes[key] = inner["names"]
        return classes


def excel_sheets(path: FilePath) -> dict[str, list[list[Any]]]:
    """The rows of each sheet that has any, by its title."""
    openpyxl = _library("openpyxl", path)
    with _damage_named(path, "an Excel"), Path(path).open("rb") as file:
        if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_EXPANDED_BYTES:
            raise DataError(f"{path}: {TOO_LARGE}; save it as CSV")
        filled = {}
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # some programs state them wrongly
            rows = [[*map(_excel_value, row)] for row in sheet.iter_rows(values_only=True)]
            if any(map(any, rows)):
                filled[sheet.title] = rows
    return filled


def _excel_value(cell: Any) -> Any:
    """Excel spells a carriage return `_x000D_`."""
    return re.sub("_x000[Dd]_", "\r", cell) if isinstance(cell, str) else cell


def _library(name: str, path: FilePath) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError:
        package = name.partition(".")[0]
        remedy = f"pip install {package}, or install the extra `tables`"
        raise DataError(f"{path}: reading this needs {package}; {remedy}") from None


@contextmanager
def _damage_named(path: FilePath, kind: str) -> Iterator[None]:
    """These libraries raise errors of every class for a broken file."""
    try:
        yield
    except DataError, MemoryError:
        raise
    except PermissionError as error:
        raise DataError(f"{path}: {error.strerror}; check the path") from None
    except Exception as error:
        reason = " ".join(str(error).split())[:80]
        raise DataError(f"{path}: not readable as {kind} file ({reason}); save it again") from None
