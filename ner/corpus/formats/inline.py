"""A sentence on each line, with a tag attached to each word: `Ada/B-PER` or `Ada|NNP|B-PER`."""

import re
from collections.abc import Iterable, Sequence

from ner.corpus.formats.conll import data_lines, split_spaces
from ner.corpus.formats.grid import DOCUMENT_START, NEW_DOCUMENT, NEW_SENTENCE, Grid, Rows
from ner.corpus.formats.shapes import Found, Request
from ner.corpus.tags import is_span_tag
from ner.corpus.text import error_at

_MARKS = "|/_"
_TAG = re.compile(r"[^\W\d_][\w$+*-]{0,15}|[^\w\s]{1,3}")  # a part of speech


def matches(head: Sequence[str]) -> bool:
    return bool(_mark(_items(head)))


def read(head: Sequence[str], lines: Iterable[str], request: Request) -> Found:
    items = _items(head)
    mark = _mark(items)
    cuts = sorted(item.count(mark) for item in items)[len(items) // 10]  # words may hold more
    if mark == "_" and all(map(is_span_tag, (item.partition(mark)[2] for item in items))):
        cuts = 1  # the tags hold underscores of their own
    word_per_line = all(len(split_spaces(line)) == 1 for line in data_lines(head))
    grid = Grid(request, f"word{mark}tag")
    return grid.read(_rows(lines, mark, cuts, word_per_line, grid))


def _items(head: Sequence[str]) -> list[str]:
    return [item for line in data_lines(head)[:100] for item in split_spaces(line[:2000])[:50]]


def _mark(items: Sequence[str]) -> str:
    """The mark that nearly every word has before its tag."""
    for mark in _MARKS:
        tags = [_split(item, mark, 1)[-1] for item in items if mark in item[1:]]
        spans = 2 * sum(map(is_span_tag, tags)) > len(tags)
        others = len(tags) > 2 and all(map(_TAG.fullmatch, tags)) and _are_few(tags)
        if len(tags) > 0.9 * len(items) and (spans or others):
            return mark
    return ""


def _are_few(tags: Sequence[str]) -> bool:
    return 2 * len(set(tags)) <= len(tags) or all(tag == tag.upper() for tag in tags)


def _split(item: str, mark: str, cuts: int) -> list[str]:
    """A word may hold the mark, and so may a tag such as `B-WORK_OF_ART`."""
    if found := cuts == 1 and re.fullmatch(rf"(.+)\{mark}([BIESLU]-.*[^O]|[BIESLU]-[^/|_]+)", item):
        return list(found.groups())
    return item.rsplit(mark, cuts)


def _rows(lines: Iterable[str], mark: str, cuts: int, word_per_line: bool, grid: Grid) -> Rows:
    for number, line in enumerate(lines, 1):
        if line.startswith(DOCUMENT_START):
            yield number, NEW_DOCUMENT
            continue
        items = split_spaces(line)
        if items[:1] == ["#"]:  # as a word, it would have a tag
            grid.skipped.add("comments")
            continue
        for item in items:
            cells = _split(item, mark, cuts)
            if len(cells) <= cuts:
                problem = f"{item[:40]!r} lacks a tag; attach one with {mark}, as for the others"
                raise error_at(grid.request.source, number, problem)
            yield number, cells
        if not (items and word_per_line):
            yield number, NEW_SENTENCE
