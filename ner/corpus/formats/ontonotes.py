"""OntoNotes as CoNLL-2012 has it: entities in brackets, as in `(PERSON*`, `*` and `*)`."""

import re
from collections.abc import Iterable, Sequence

from ner.corpus.formats.conll import data_lines, split_spaces
from ner.corpus.formats.grid import NEW_SENTENCE, Grid, Rows
from ner.corpus.formats.shapes import Found, Request
from ner.corpus.schemes import OUTSIDE
from ner.corpus.text import error_at

# A column for each predicate and one for coreference follow these, so the width varies.
_NAMES = (
    "file",
    "part",
    "index",
    "word",
    "pos",
    "parse",
    "lemma",
    "frame",
    "sense",
    "speaker",
    "ner",
)
_BRACKETS = re.compile(r"(?:\(([^()*]+))?\*?(\))?")
_ROW = re.compile(r"\S+\s+\d+\s+\d+(\s+\S+){7}\s+(\*\)?|\([^()*\s]+[*)])\s")


def matches(head: Sequence[str]) -> bool:
    lines = data_lines(head)[:20]
    return bool(lines) and all(_ROW.match(line + " ") for line in lines)


def read(head: Sequence[str], lines: Iterable[str], request: Request) -> Found:
    grid = Grid(request, "ontonotes", " ", _NAMES, {"predicates and coreference"})
    return grid.read(_rows(lines, grid))


def _rows(lines: Iterable[str], grid: Grid) -> Rows:
    inside = ""
    for number, line in enumerate(lines, 1):
        cells = split_spaces(line)[: len(_NAMES)]
        if not cells or line[0] == "#":
            inside, boundary = "", grid.comment(line) if cells else None
            yield number, NEW_SENTENCE if boundary is None else boundary
            continue
        if len(cells) < len(_NAMES):
            raise grid.ragged(number, line, len(_NAMES))
        if not (found := _BRACKETS.fullmatch(cells[-1])):
            problem = f"{cells[-1][:40]!r} in column 11 should be like (PER*, *, *) or (PER)"
            raise error_at(grid.request.source, number, problem)
        opened, closed = found.groups()
        cells[-1] = f"B-{opened}" if opened else f"I-{inside}" if inside else OUTSIDE
        inside = "" if closed else opened or inside
        yield number, cells
