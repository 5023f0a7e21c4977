"""Streaming word vectors from a file, whose format is told from its content.

Everything works on bytes: published files hold words, such as the no-break space, that `str`
would take for separators.
"""

import bz2
import codecs
import gzip
import logging
import lzma
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain, takewhile
from pathlib import Path
from typing import IO, Any

import numpy as np

from ner.corpus.text import error_at, read_lines
from ner.errors import DataError
from ner.features.vectors import shelf

logger = logging.getLogger(__name__)

_BLOCK = 1 << 20  # bytes read at a time, and the most that one row may take
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ": lzma}
_HEADER = re.compile(rb"\s*(\d{1,12})[ \t]+([1-9]\d{0,4})[ \t]*(?:\r\n?|\n)")  # rows, dimension
_NOT_TEXT = re.compile("[\0-\x08\x0e-\x1f\ufffd]")
_FORMATS = "expected GloVe, word2vec or fastText .vec vectors, in UTF-8 with spaces between numbers"

_Row = tuple[int, bytes, bytes]  # its place in the file, its word, its numbers as written


def read_vectors(
    path: Path, wanted: Callable[[str], bool], vocab: Path | None = None
) -> tuple[list[str], np.ndarray]:
    """The words that are `wanted` and their [words, D] table. A repeated word keeps its first row.

    `vocab` gives the words of a file that holds only numbers.
    """
    return shelf.rows((path, vocab), partial(_read, path, vocab), wanted)


def _read(path: Path, vocab: Path | None, wanted: shelf.Wanted) -> shelf.Rows:
    places: dict[str, int] = {}
    numbers = bytearray()
    undecodable = 0
    try:
        with ExitStack() as stack:
            rows, dimension, binary = _find_rows(_open(path, stack), path, vocab)
            for place, key, row in rows:
                try:
                    word = key.decode()
                except UnicodeDecodeError:  # word2vec cuts long words in mid-character
                    undecodable += 1
                    continue
                if word and word not in places and wanted(word):
                    places[word] = place
                    numbers += row if binary else _parse(row, dimension, path, place)
    except FileNotFoundError:
        raise DataError(f"{path}: no such file; check the path") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        problem = getattr(error, "strerror", None) or "damaged or cut short; copy it again"
        raise DataError(f"{path}: {problem}") from None
    if undecodable:
        logger.warning(f"{path.name}: skipped {undecodable:,} words that are not UTF-8")

    words, table = list(places), np.frombuffer(numbers, "<f4").reshape(len(places), dimension)
    if not (finite := np.isfinite(table).all(axis=1)).all():
        word = words[finite.argmin()]
        place_name = f"{'entry' if binary else 'line'} {places[word]}"
        raise DataError(f"{path}, {place_name}: {word!r} has a NaN or infinite value; remove it")
    return words, table


def _open(path: Path, stack: ExitStack) -> IO[bytes]:
    file = stack.enter_context(path.open("rb"))
    start = file.peek(8)
    if start.startswith(b"PK\x03\x04"):
        archive = stack.enter_context(zipfile.ZipFile(file))
        names = [n for n in archive.namelist() if not (n.endswith("/") or n.startswith("__MACOSX"))]
        if len(names) != 1:
            raise DataError(f"{path} holds {len(names)} files; unpack it and name the one you want")
        return stack.enter_context(archive.open(names[0]))
    for mark, library in _DECOMPRESSORS.items():
        if start.startswith(mark):
            return stack.enter_context(library.open(file))
    return file


def _find_rows(file: IO[bytes], path: Path, vocab: Path | None) -> tuple[Iterator[_Row], int, bool]:
    """The file's rows, their dimension, and whether they are binary, judged by its first block."""
    blocks = iter(lambda: file.read(_BLOCK) + file.readline(_BLOCK), b"")  # of whole lines
    start = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
    header = _HEADER.match(start)
    text = start[:4096].decode(errors="replace")
    if len(_NOT_TEXT.findall(text)) > len(text) / 20:
        if not header:
            raise DataError(f"{path}: unknown format; {_FORMATS}")
        count, dimension = map(int, header.groups())
        return _binary_rows(start[header.end() :], file, count, dimension), dimension, True

    lines = chain.from_iterable(map(bytes.splitlines, chain([start], blocks)))
    filled = ((place, line) for place, line in enumerate(map(bytes.rstrip, lines), 1) if line)
    sample = [fields for line in start.splitlines()[:200] if (fields := line.split())]
    if not sample:
        raise DataError(f"{path} is empty; {_FORMATS}")
    only_numbers = all(_is_number(fields[0]) for fields in sample)
    if header and not (only_numbers and len(sample[-1]) == 2):  # else the first of 2-d rows
        next(filled)
        return _text_rows(filled, int(header[2]), path), int(header[2]), False
    dimension = _usual_width(sample if only_numbers else [fields[1:] for fields in sample])
    if not dimension:
        raise DataError(f"{path}: its lines do not end in numbers; {_FORMATS}")
    if not only_numbers:
        return _text_rows(filled, dimension, path), dimension, False
    if vocab is None:
        raise DataError(f"{path} holds only numbers; name the file of its words with --vocab")
    return _paired_rows(filled, dimension, path, vocab), dimension, False


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _usual_width(rows: list[list[bytes]]) -> int:
    """How many numbers most rows end in; one row may be short, or its word "Windows 7"."""
    widths = Counter(len(list(takewhile(_is_number, reversed(row)))) for row in rows)
    return max(widths, key=lambda width: (widths[width], width))


def _binary_rows(block: bytes, file: IO[bytes], count: int, dimension: int) -> Iterator[_Row]:
    """word2vec's layout: a word, a space, float32 numbers, and from some writers a newline."""
    size, start = 4 * dimension, 0
    for place in range(1, count + 1):
        if len(block) - start < _BLOCK // 2:
            block, start = block[start:] + file.read(_BLOCK), 0
        numbers = block.find(b" ", start) + 1
        if not numbers or numbers + size > len(block):
            raise EOFError
        yield place, block[start : numbers - 1].lstrip(b"\n"), block[numbers : numbers + size]
        start = numbers + size
    if block[start:].strip():  # the header was wrong, so the rows may have been too
        raise EOFError


def _text_rows(lines: Iterator[tuple[int, bytes]], dimension: int, path: Path) -> Iterator[_Row]:
    for place, line in lines:
        if line.count(b" ") == dimension and b"\t" not in line:  # no need to split the numbers
            word, _, numbers = line.partition(b" ")
        else:
            word, *fields = line.rsplit(None, dimension)
            _check_width(fields, dimension, path, place)
            numbers = b" ".join(fields)
        yield place, word.strip(), numbers


def _paired_rows(
    lines: Iterator[tuple[int, bytes]], dimension: int, path: Path, vocab: Path
) -> Iterator[_Row]:
    words = [word for line in read_lines(vocab) if (word := line.encode().strip())]
    rows = 0
    for rows, (place, line) in enumerate(lines, 1):
        _check_width(line.split(), dimension, path, place)
        if rows <= len(words):
            yield place, words[rows - 1], line
    if rows != len(words):
        raise DataError(
            f"{vocab} has {len(words):,} words but {path} has {rows:,} rows; "
            "give the two files that belong together"
        )


def _check_width(fields: list[bytes], dimension: int, path: Path, line: int) -> None:
    if len(fields) != dimension:
        problem = f"{len(fields)} numbers where {dimension} are expected; mend or remove the line"
        raise error_at(str(path), line, problem)


def _parse(numbers: bytes, dimension: int, path: Path, line: int) -> bytes:
    fields = numbers.split()
    _check_width(fields, dimension, path, line)
    try:
        with np.errstate(over="ignore"):  # the infinity is reported with all others
            return np.array(list(map(float, fields)), "<f4").tobytes()
    except ValueError:
        field = next(field for field in fields if not _is_number(field))
        problem = f"{field[:30].decode(errors='replace')!r} is no number; mend or remove the line"
        raise error_at(str(path), line, problem) from None
