"""Whether a file is a table, what separates its cells, and which row names them."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from ner.corpus.formats import layout, sheets
from ner.corpus.formats.conll import data_lines, mostly, split_spaces
from ner.corpus.formats.grid import SEPARATORS
from ner.corpus.formats.layout import is_name, same_name
from ner.corpus.formats.shapes import Request
from ner.corpus.formats.sides import SPAN_KEYS
from ner.corpus.formats.token_lists import is_tag_string
from ner.corpus.schemes import OUTSIDE, PREFIXES

_BESIDE_TOKENS = "|".join(
    (layout.TAG_NAMES, layout.SENTENCE_NAMES, layout.DOCUMENT_NAMES, *SPAN_KEYS, "id")
)


class Header(NamedTuple):
    """How a text file's lines are a table. Its data starts below `line`, with or without names."""

    separator: str
    line: int = 0
    names: Sequence[str] = ()


def find_header(head: Sequence[str], request: Request) -> Header | None:
    """None for a file that is no table, or whose columns are like CoNLL's."""
    for number, line in enumerate(head[: sheets.TITLE_ROWS], 1):
        readings = {mark: _names(line[:10_000], mark) for mark in SEPARATORS}
        if line.startswith("# "):
            continue
        if any(map(is_data, readings.values())):
            break
        for separator, names in readings.items():
            spreadsheet = separator in ",;" and request.ends_with(".csv")
            own_names = separator == "\t" and _only_names(names, head[number : number + 1000])
            alone = spreadsheet and number == 1 and separator == ","
            if (len(names) > 1 or alone) and is_header(names, request, spreadsheet or own_names):
                return Header(separator, number, names)
    lines = data_lines(head)
    if not lines:
        return None
    if mostly("\t", lines):
        rows = (line.split("\t") for line in lines[:100])
        sentences = sum(any(map(is_tag_string, cells)) for cells in rows)
        comments = sum(1 for _ in takewhile(lambda s: s[:1] in "#" and "\t" not in s, head))
        return Header("\t", comments) if sentences > 0.3 * len(lines[:100]) else None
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


def _only_names(cells: Sequence[str], below: Sequence[str]) -> bool:
    """Whether several cells never come again in the tagged rows below them, as values would."""
    if len(cells) < 3 or not any(is_name(cell, layout.WORD_NAMES) for cell in cells):
        return False
    values = {value for line in below for value in line.split("\t")}
    return OUTSIDE in values and len(values.intersection(cells)) <= 1


def is_data(cells: Sequence[str]) -> bool:
    return any(cell == OUTSIDE or cell[:2] in PREFIXES for cell in cells)


def is_header(names: Sequence[str], request: Request, spreadsheet: bool) -> bool:
    flags = (request.token_column, request.tag_column)
    if any(same_name(name, flag) for name in names for flag in flags):
        return len(names) > 1
    tokens = [name for name in names if is_name(name, layout.TOKEN_NAMES)]
    if tokens and spreadsheet:
        return True
    tokens = tokens or [name for name in names if is_name(name, layout.TEXT_NAMES)][:1]
    return bool(tokens) and any(is_name(n, _BESIDE_TOKENS) for n in names if n not in tokens)
