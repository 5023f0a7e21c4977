"""CoNLL columns: a token on each line, its cells separated by tabs or spaces."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice

from ner.corpus.formats.grid import (
    DOCUMENT_START,
    NEW_DOCUMENT,
    NEW_SENTENCE,
    Grid,
    Row,
    Rows,
    is_comment,
)
from ner.corpus.formats.shapes import Found, Request
from ner.corpus.schemes import OUTSIDE
from ner.corpus.sentence import Problem
from ner.corpus.tags import is_span_tag

_LABEL_STUDIO_ROW = re.compile(r"(.*) (-X-) (_) (\S.*?) *")  # token and label may hold spaces
split_spaces = re.compile(r"[^ \t]+").findall  # `str.split` would also cut at no-break spaces


def data_lines(head: Sequence[str]) -> list[str]:
    """The first lines that are neither empty nor boundaries, and no comments if that leaves any."""

    def filled() -> Iterator[str]:
        return (line for line in head if line.strip(" \t") and DOCUMENT_START not in line)

    return list(islice((line for line in filled() if line[0] != "#"), 1000)) or list(filled())


def mostly(pattern: str, lines: Sequence[str]) -> bool:
    """Whether at least half of some lines hold a pattern."""
    search = re.compile(pattern).search
    return 2 * sum(bool(search(line[:1000].strip())) for line in lines) >= len(lines)


def read(head: Sequence[str], lines: Iterable[str], request: Request) -> Found:
    """Read all the `lines`, of which `head` is the sample."""
    sample = data_lines(head)
    grid = Grid(request, "columns", "\t" if mostly("\t", sample) else " ")
    split = _splitter(grid.separator, sample)
    rows = [row for row in map(split, sample) if any(row)]
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 1
    if grid.separator == "\t" and len({line.count("\t") for line in sample}) == 1:
        width = max([width, *map(len, rows)])  # the last cell may be mostly empty
    grid.check_width(width)
    return grid.read(_rows(lines, split, width, grid, [row for row in rows if len(row) == width]))


def _rows(
    lines: Iterable[str], split: Callable[[str], Row], width: int, grid: Grid, usual: Sequence[Row]
) -> Rows:
    @lru_cache(2**16)  # most lines recur, and can then share their strings
    def ordinary(line: str) -> Row:
        """The cells of a line that is plainly a row; else none."""
        cells = split(line)
        plain = len(cells) == width and any(cells) and line[0] != "#"
        return cells if plain and DOCUMENT_START not in line else ()

    mend = _Mender(usual, grid)
    row = NEW_SENTENCE
    for number, line in enumerate(lines, 1):
        if cells := ordinary(line):
            row = cells
            yield number, row
            continue
        cells = split(line) if line else ()
        if len(cells) < width and grid.separator == "\t" and line.count("\t") >= width - 1:
            cells = [*cells, *[""] * (width - len(cells))]  # empty ones at the end
        if not any(cells):
            row = NEW_SENTENCE
        elif DOCUMENT_START in line and DOCUMENT_START in (*cells, line.split()[0]):
            row = NEW_DOCUMENT
        elif line[0] == "#" and is_comment(line, cells, width, opens_sentence=not row):
            if (boundary := grid.comment(line)) is None:
                continue
            row = boundary
        elif len(cells) == width:
            row = cells
        elif not (row := mend(number, line, cells)):
            raise grid.ragged(number, line, width)
        yield number, row


class _Mender:
    """Where spaces separate the cells, a token may be a space, and a token or label hold some."""

    def __init__(self, usual: Sequence[Row], grid: Grid) -> None:
        self.grid = grid
        columns = list(zip(*usual, strict=True))
        spaced = grid.separator == " " and len(columns) > 1
        self.tag_first, self.tag_last = (spaced and _are_tags(columns[at]) for at in (0, -1))
        self.width = len(columns)
        self.token_at = int(self.width > 2 and all(map(str.isdecimal, columns[0])))
        self.tags = set(columns[-1]) if columns else set()

    def __call__(self, number: int, line: str, cells: Row) -> Row:
        """The row that a line of another width stands for; empty if that is not clear."""
        if self.tag_first and self.width == 2 and not self.tag_last and len(cells) > 2:
            return self._joined(number, cells, 1) if is_span_tag(cells[0]) else ()
        if not self.tag_last:
            return ()
        at, last, extra = self.token_at, self.width - 1, len(cells) - self.width
        if extra == -1 and is_span_tag(cells[-1]) and (line[0] == " " or self.width == 2):
            return [*cells[:at], "", *cells[at:]]
        if extra < 0:
            return ()
        if not any(map(is_span_tag, cells[last + 1 :])):
            known = cells[last] in self.tags or cells[last] == OUTSIDE  # then the rest is stray
            fits = is_span_tag(cells[last]) and not known
            return [*cells[:last], " ".join(cells[last:])] if fits else ()
        return self._joined(number, cells, at) if is_span_tag(cells[-1]) else ()

    def _joined(self, number: int, cells: Row, at: int) -> Row:
        extra = len(cells) - self.width
        words = cells[at : at + extra + 1]
        if any(map(is_span_tag, words[1:])):
            return ()
        token = " ".join(words)
        self.grid.losses.append(Problem("spaced token", number, f"{token[:40]!r} is one token"))
        return [*cells[:at], token, *cells[at + extra + 1 :]]


def _are_tags(column: Sequence[str]) -> bool:
    return 2 * sum(map(is_span_tag, column[:200])) > len(column[:200])


def _splitter(separator: str, lines: Sequence[str]) -> Callable[[str], Row]:
    if separator == " ":
        return _split_label_studio if mostly(" -X- _ ", lines) else split_spaces
    # Quotes are mostly tokens; they wrap cells only in what a spreadsheet or the like wrote.
    quoted = all(re.fullmatch(r'"[^\t]+"\t.*"', line) for line in lines)
    gaps = (re.compile(gap).split for gap in ("\t", "\t+"))
    exact, aligned = (partial(_split_tabs, cut=cut, quoted=quoted) for cut in gaps)
    if not any("\t\t" in line for line in lines):
        return exact
    return min(exact, aligned, key=lambda split: len({len(split(line)) for line in lines}))


def _split_label_studio(line: str) -> Row:
    found = _LABEL_STUDIO_ROW.fullmatch(line)
    return [cell.strip(" ") for cell in found.groups()] if found else split_spaces(line)


def _split_tabs(line: str, cut: Callable[[str], list[str]], quoted: bool) -> Row:
    line = line.rstrip(" \t")
    if "\t" not in line and is_span_tag(line.rpartition(" ")[2]):  # a line typed in by hand
        return split_spaces(line)
    cells = [cell.strip(" ") or cell for cell in cut(line)]
    if quoted:
        return [c[1:-1].replace('""', '"') if re.fullmatch('".*"', c) else c for c in cells]
    return cells
