"""Texts to tag, as a stream of records: from plain text, JSON, CSV, Parquet or Excel files."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain, groupby
from pathlib import Path
from typing import Any, NamedTuple

from ner.corpus.exact_json import parse_json
from ner.corpus.formats.grid import DOCUMENT_START
from ner.corpus.formats.sheets import binary_kind, read_rows
from ner.corpus.text import (
    MAX_EXPANDED_BYTES,
    MAX_LINE_CHARACTERS,
    FilePath,
    ending,
    error_at,
    read_lines,
    source_name,
)
from ner.errors import DataError, SettingsError

logger = logging.getLogger(__name__)

DOCUMENTS = ("line", "paragraph", "file")

_JSON_ENDINGS = (".json", ".jsonl", ".ndjson")
_SHEET_ENDINGS = (".csv", ".tsv", ".parquet", ".xlsx")
_TOKENIZED_ENDINGS = (".conll", ".conllu")
_TEXT_ENDINGS = ("", ".txt", ".text", ".md")
# A record or an array of them; or the start of one that goes on in the next line.
_OPENS_JSON = re.compile(r'\s*(\{\s*"(.*\}|[^}]*,)|\[\s*\{\s*".*[\]},]|\[?\s*\{|\[)\s*')

TextRecord = dict[str, Any]
_Lines = Iterator[tuple[int, str]]  # each with its number and its ending


class RawText(NamedTuple):
    """A record whose text, or null, is under `key`."""

    record: TextRecord
    key: str
    line: int  # or the number of a row, or of an item in an array

    @property
    def text(self) -> str:
        return _fields(self.record, self.key)[self.key] or ""


def _fields(record: TextRecord, key: str) -> TextRecord:
    """The record; or, if it is a task of Label Studio's, the part that holds what was imported."""
    is_task = key not in record and isinstance(record.get("data"), dict)
    return record["data"] if is_task else record


def find_files(paths: Iterable[str]) -> list[str]:
    """The paths, with each folder replaced by the files of text below it, in order."""
    found = []
    for path in paths:
        if path == "-" or not Path(path).is_dir():
            found.append(path)
            continue
        visible = (file for file in Path(path).rglob("*") if not _is_hidden(file, Path(path)))
        files = sorted(str(file) for file in visible if file.is_file())
        endings = _TEXT_ENDINGS + _JSON_ENDINGS + _SHEET_ENDINGS
        texts = [file for file in files if ending(file) in endings]
        if not texts:
            raise DataError(
                f"{path} has no file ending in {', '.join(endings[1:])}; name the files"
            )
        if others := sorted(set(files).difference(texts)):
            logger.warning(f"warning: left out {len(others):,} other file(s), such as {others[0]}")
        found += texts
    return found


def read_many(
    paths: Sequence[str], column: str | None, encoding: str | None, documents: str | None
) -> Iterator[tuple[str, RawText]]:
    """The texts of several files, each after its path. A file is one text unless told otherwise."""
    kinds = [_holds_records(path, encoding) for path in paths]
    if column and not any(kinds):
        raise _needless("--column", "these files are plain text")
    if documents and all(kinds):
        raise _needless("--documents", "in these files each record is one text")
    for path, has_records in zip(paths, kinds, strict=True):
        unit = None if has_records else documents or "file"
        for text in read_raw_text(path, column if has_records else None, encoding, unit):
            place = {"file": path} | ({"line": text.line} if unit in ("line", "paragraph") else {})
            yield path, text._replace(record=place | text.record)


def read_raw_text(
    path: FilePath,
    column: str | None = None,
    encoding: str | None = None,
    documents: str | None = None,
) -> Iterator[RawText]:
    """A file's records, lazily. Of plain text, each of its `documents` (by default lines) is one.

    The file's name or its first line with content decides the format, so a pipe is not read ahead.
    """
    source = source_name(path)
    if _is_sheet(path):
        records = _with_text(read_rows(path, encoding), column, source, cells=True)
    else:
        lines = _numbered_lines(path, encoding)
        head = []
        for number, line in lines:
            if line.isspace() and documents in (None, "line") and not Path(path).is_file():
                yield from _plain_texts(iter([(number, line)]), "line", source)  # someone may wait
                continue
            head.append((number, line))
            if not line.isspace():
                break
        first, lines = "".join(line for _, line in head), chain(head, lines)
        if ending(source) in _TOKENIZED_ENDINGS or first.lstrip().startswith(DOCUMENT_START):
            raise error_at(source, len(head), "this is a tokenized file; give it with -d")
        if not _is_json(source, first):
            if column not in (None, "text"):
                raise _needless("--column", f"{source} is plain text (a table's name ends in .csv)")
            yield from _plain_texts(lines, documents or "line", source)
            return
        records = _with_text(_json_records(lines, source), column, source, cells=False)
    if documents:
        raise _needless("--documents", f"in {source} each record is one text")
    yield from records


def _needless(flag: str, reason: str) -> SettingsError:
    return SettingsError(f"{flag} would do nothing, as {reason}; leave it out")


def _is_hidden(file: Path, folder: Path) -> bool:
    """Excel's lock files start with ~$."""
    return any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)


def _is_sheet(path: FilePath) -> bool:
    return ending(source_name(path)) in _SHEET_ENDINGS or bool(binary_kind(path))


def _is_json(name: str, first_line: str) -> bool:
    return ending(name) in _JSON_ENDINGS or bool(_OPENS_JSON.fullmatch(first_line))


def _holds_records(path: str, encoding: str | None) -> bool:
    if path == "-" or (Path(path).exists() and not Path(path).is_file()):
        raise SettingsError(f"{source_name(path)} is a pipe; tag it alone, or save it as a file")
    if _is_sheet(path):
        return True
    with closing(read_lines(path, encoding)) as lines:
        return _is_json(path, next(filter(str.strip, lines), ""))


def _numbered_lines(path: FilePath, encoding: str | None) -> _Lines:
    """Lines as `wc -l` counts them; only in a file with no line feed does a lone CR end one."""
    for number, line in enumerate(read_lines(path, encoding, newline="\n"), 1):
        if number == 1 and not line.endswith("\n"):
            yield from enumerate(re.findall("[^\r]*\r|[^\r]+", line), 1)
        else:
            yield number, line


def _plain_texts(lines: _Lines, documents: str, source: str) -> Iterator[RawText]:
    if documents == "file":
        yield RawText({"text": _joined(lines, source)[1]}, "text", 1)
        return
    if documents == "paragraph":
        runs = groupby(lines, lambda numbered: numbered[1].isspace())
        lines = (_joined(run, source) for is_empty, run in runs if not is_empty)
    for number, text in lines:
        yield RawText({"text": text.removesuffix("\n").removesuffix("\r")}, "text", number)


def _joined(lines: _Lines, source: str, most: int = MAX_LINE_CHARACTERS) -> tuple[int, str]:
    """The number of the first line, and the text of all."""
    parts, size, number = [], 0, 0
    for number, line in lines:
        parts.append(line)
        if (size := size + len(line)) > most:
            remedy = "split it, or choose smaller --documents"
            raise error_at(source, number, f"a text of more than {most:,} characters; {remedy}")
    return number - len(parts) + 1, "".join(parts)


def _json_records(lines: _Lines, source: str) -> Iterator[tuple[int, Any]]:
    """A record on each line or, failing that in the first, one array or record over all lines."""
    is_first = True
    for number, line in lines:
        if line.isspace():
            continue
        value = _parsed(line)
        if value is None and is_first and not line.rstrip().endswith("}"):
            value = _parsed(line + _joined(lines, source, MAX_EXPANDED_BYTES)[1])
        if isinstance(value, list) and is_first:
            yield from enumerate(value, 1)
        else:
            yield number, value
        is_first = False


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return parse_json(text)
    return None


def _with_text(
    records: Iterable[tuple[int, Any]], column: str | None, source: str, cells: bool
) -> Iterator[RawText]:
    """Find each record's text. In a table, a column has a number too, and any cell is a text."""
    wanted = column or "text"
    for number, record in records:
        if not isinstance(record, dict):
            raise error_at(
                source, number, "not valid JSON Lines; put one whole record on each line"
            )
        fields = record if _key_like(wanted, record, cells) else _fields(record, wanted)
        key = _key_like(wanted, fields, cells)
        if cells and key is not None and isinstance(fields[key], int | float):
            fields[key] = str(fields[key])
        if key is None or not isinstance(fields[key], str | None):
            problem = f"no text under {wanted!r}; name it with --column, among {list(fields)[:12]}"
            raise error_at(source, number, problem + cells * " (give a tokenized file with -d)")
        yield RawText(record, key, number)


def _key_like(wanted: str, fields: TextRecord, cells: bool) -> str | None:
    if wanted in fields:
        return wanted
    for number, key in enumerate(fields, 1):
        if key.casefold() == wanted.strip().casefold() or (cells and wanted == str(number)):
            return key
    return None
