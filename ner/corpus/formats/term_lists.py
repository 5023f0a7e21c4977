"""Lists of terms: one on each line, with or without its type."""

from collections import Counter
from pathlib import Path

from ner.corpus.formats.sheets import split_rows
from ner.corpus.text import FilePath, ending, error_at, read_lines
from ner.errors import DataError

MAX_TERM_CHARACTERS = 1000


def read_terms(path: FilePath, encoding: str | None = None) -> list[tuple[str, str]]:
    """Each term and its type, which by default is the file's name."""
    name, lines = Path(path).name, list(read_lines(path, encoding))
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_TERM_CHARACTERS:
            problem = f"over {MAX_TERM_CHARACTERS:,} characters; put one term on each line"
            raise error_at(str(path), number, problem)
    if ending(path) == ".csv":
        separator = max("\t,;", key=lambda mark: sum(mark in line for line in lines[:100]))
        rows = [cells for _, cells in split_rows((f"{line}\n" for line in lines), separator)]
    else:
        rows = [line.split("\t") for line in lines]
    rows = [filled for row in rows if (filled := [cell for cell in map(str.strip, row) if cell])]
    if not rows:
        raise DataError(f"{path} has no terms; put one on each line")
    firsts, seconds = (Counter(row[n] for row in rows if len(row) > 1) for n in (0, 1))
    type_first = 2 * len(firsts) < len(seconds)  # there are far fewer types than terms
    return [(row[type_first], row[not type_first]) if row[1:] else (row[0], name) for row in rows]
