"""The one place that opens a user's text file, and the limits on what it may hold."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from ner.errors import DataError, SettingsError

MAX_LINE_CHARACTERS = 10_000_000
MAX_SENTENCE_TOKENS = 200_000
MAX_COLUMNS = 1000
MAX_EXPANDED_BYTES = 500_000_000  # of a compressed corpus, which is held in memory
TOO_LARGE = f"it expands to more than {MAX_EXPANDED_BYTES // 10**6} MB"
TOO_MANY_TOKENS = f"a sentence of more than {MAX_SENTENCE_TOKENS:,} tokens; split it"

NO_CHARACTER = re.compile("[\0\ud800-\udfff]")  # JSON can spell these; text files cannot

FilePath = str | os.PathLike[str]

# The decoder runs ahead, so bad bytes are escaped, and refused only when their line's turn comes.
_UNDECODED = re.compile("[\udc80-\udcff]")
_GZIP_MARK = b"\x1f\x8b"
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def source_name(path: FilePath) -> str:
    """How messages name a file."""
    return "standard input" if os.fspath(path) == "-" else os.fspath(path)


def ending(path: FilePath) -> str:
    """A file's suffix in lower case, before any `.gz`."""
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix


def error_at(source: str, number: int, problem: str, unit: str = "line") -> DataError:
    """An error that points at one line of a file."""
    return DataError(f"{source}, {unit} {number}: {problem}")


def read_lines(
    path: FilePath,
    encoding: str | None = None,
    *,
    newline: str | None = None,
    bounded: bool = False,
    longest: int = MAX_LINE_CHARACTERS,
) -> Generator[str]:
    """The lines of a file, or of standard input for "-", lazily and without their endings.

    The file may be gzipped; if `bounded`, it may expand only so far. Its byte-order mark names its
    encoding; failing that `encoding` does, and the default is UTF-8. Given a `newline`, as `open`
    takes it, lines keep their endings: with "" any ending, with "\\n" only LF ends a line.
    """
    name, number = source_name(path), 0
    try:
        with _open(path, encoding, newline, bounded) as file:
            lines = iter(partial(file.readline, longest + 2), "")
            for number, line in enumerate(lines, 1):
                if newline is None:
                    line = line.removesuffix("\n")
                if "\0" in line:
                    problem = "this is not text; save it as plain UTF-8, or pass --encoding"
                    raise error_at(name, number, problem)
                if not line.isascii() and _UNDECODED.search(line):
                    raise _not_in_encoding(name, number, encoding)
                if len(line) > longest and len(line.rstrip("\r\n")) > longest:
                    problem = f"longer than {longest:,} characters; split the line"
                    raise error_at(name, number, problem)
                yield line
    except UnicodeError:  # in UTF-16, whose stray bytes cannot be escaped
        raise _not_in_encoding(name, number + 1, encoding) from None
    except gzip.BadGzipFile, EOFError, zlib.error:
        raise DataError(f"{name}: the gzip data is damaged or cut short; copy it again") from None
    except OSError as error:
        raise DataError(f"{name}: {error.strerror or error}; check the path") from None


def _not_in_encoding(name: str, number: int, encoding: str | None) -> DataError:
    problem = (
        f"this is not {encoding or 'UTF-8'} text; if it is text, name its encoding "
        "with --encoding (such as cp1252, latin-1 or gb18030)"
    )
    return error_at(name, number, problem)


@contextmanager
def _open(
    path: FilePath, encoding: str | None, newline: str | None, bounded: bool
) -> Iterator[io.TextIOWrapper]:
    stream: Any
    piped = os.fspath(path) == "-"
    with nullcontext(sys.stdin.buffer) if piped else Path(path).open("rb") as stream:
        if stream.peek(2).startswith(_GZIP_MARK):
            stream = gzip.GzipFile(fileobj=stream)
            if bounded:  # all at once, which is far quicker than finding out line by line
                content = stream.read(MAX_EXPANDED_BYTES + 1)
                if len(content) > MAX_EXPANDED_BYTES:
                    raise DataError(f"{source_name(path)}: {TOO_LARGE}; unzip it first")
                stream = io.BufferedReader(io.BytesIO(content))
        start = stream.peek(3)
        marked = (name for mark, name in _BYTE_ORDER_MARKS.items() if start.startswith(mark))
        try:
            codec = next(marked, encoding or "utf-8")
            file = io.TextIOWrapper(stream, codec, "surrogateescape", newline)
        except LookupError:
            raise SettingsError(f"unknown --encoding {encoding!r}; try cp1252 or latin-1") from None
        try:
            yield file
        finally:
            file.detach()  # or it would close standard input
