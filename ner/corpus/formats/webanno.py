"""WebAnno TSV 3, which INCEpTION writes too: a column for each feature of each layer."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from ner.corpus.formats.grid import NEW_DOCUMENT, NEW_SENTENCE, Grid, Rows
from ner.corpus.formats.layout import same_name
from ner.corpus.formats.shapes import Found, Request
from ner.corpus.formats.spans import tag_tokens
from ner.corpus.schemes import Span
from ner.corpus.sentence import Problem
from ner.corpus.tags import is_span_tag
from ner.corpus.text import error_at
from ner.errors import DataError

_FORMAT = "#FORMAT=WebAnno TSV 3"
_ROW = re.compile(r"(\d+)-\d+(\.\d+)?\t(\d{1,12})-(\d{1,12})\t([^\t]*)\t?(.*)")
_VALUE = re.compile(r"((?:\\.|[^\\|\[])+)(?:\[(\d+)\])?")  # `PER[1]`; `|` stacks them
_ESCAPE = re.compile(r"\\(.)")
_WORD_LAYERS = ("POS", "Lemma", "Stem", "MorphologicalFeatures", "SurfaceForm", "Token")


class _Feature(NamedTuple):
    layer: str
    name: str

    def __str__(self) -> str:
        return f"{self.layer}.{self.name}".rstrip(".")


class _Row(NamedTuple):
    line: int
    sentence: tuple[int, str]  # its document, and its number there
    is_part: bool  # of the token above, where a span ends inside that
    start: int  # in UTF-16 units
    end: int
    token: str
    cells: dict[_Feature, str]

    def values(self, feature: _Feature) -> list[tuple[str, str]]:
        """Each span's value, which is `*` if it has none, and the number that its rows share."""
        cell = self.cells.get(feature, "_")
        found = [] if cell == "_" else _VALUE.findall(cell)
        return found if feature.name else [(feature.layer, number) for _, number in found]


def matches(head: Sequence[str]) -> bool:
    return any(line.startswith(_FORMAT) for line in head[:5])


def read(head: Sequence[str], lines: Iterable[str], request: Request) -> Found:
    places: dict[_Feature, int] = {}
    rows = list(_parse(lines, places, request.source))
    grid = Grid(request._replace(token_column=None, tag_column=None), "webanno")
    chosen = _choose(places, rows, request, grid)
    others = [f for f in places if f != chosen and f.layer in _WORD_LAYERS]
    grid.names = ["token", str(chosen or ""), *(feature.layer for feature in others)]
    grid.skipped |= {str(feature) for feature in places if feature not in (chosen, *others)}
    if chosen:
        grid.request = grid.request._replace(tag_column=2)
    return grid.read(_rows(rows, chosen, others, grid))


def _parse(lines: Iterable[str], places: dict[_Feature, int], source: str) -> Iterator[_Row]:
    """The rows; `places` gains the number of each span layer's columns.

    Where files were joined, each document has a header with the layers that it uses.
    """
    columns: dict[_Feature, int] = {}
    document = width = 0
    for number, line in enumerate(lines, 1):
        if line.removeprefix("\ufeff").startswith(_FORMAT):
            columns, document, width = {}, document + 1, 0
        elif line.startswith("#T_"):  # spans, chains or relations
            layer, *names = line.strip().split("|")
            for at, name in enumerate(names or [""], width):
                if line.startswith("#T_SP="):
                    feature = _Feature(re.split("[.=]", layer)[-1], name)
                    columns[feature] = at
                    places.setdefault(feature, at + 4)
            width += len(names) or 1
        elif line.strip() and line[0] != "#":
            found = _ROW.fullmatch(line)
            cells = found[6].strip(" ").split("\t") if found else []
            if not found or len(cells) <= max(columns.values(), default=0):
                raise error_at(source, number, f"{line[:60]!r} is not a row; export the file again")
            sentence, part, start, end, token = found.groups()[:5]
            own = {feature: cells[at] for feature, at in columns.items()}
            token = _unescape(token).strip(" ")
            yield _Row(number, (document, sentence), bool(part), int(start), int(end), token, own)


def _unescape(cell: str) -> str:
    return _ESCAPE.sub(lambda found: {"t": "\t", "n": "\n"}.get(found[1], found[1]), cell)


def _choose(
    features: Mapping[_Feature, int], rows: Sequence[_Row], request: Request, grid: Grid
) -> _Feature | None:
    """The feature that a flag names; else the named entities' value, else the only one in use."""
    used = [f for f in features if any(v != "*" for row in rows for v, _ in row.values(f))]
    used = [f for f in used if f.name != "identifier" and not f.name.startswith(("ROLE_", "web"))]
    if request.tag_column is not None:
        for feature in [*used, *features]:
            named = any(same_name(n, request.tag_column) for n in (*feature, str(feature)))
            if named or str(request.tag_column) == str(features[feature]):
                return feature
        if request.wanted != "guess":
            shown = ", ".join(map(str, features))
            raise DataError(
                f"{request.source}: no --tag-column {request.tag_column}; it has {shown}"
            )
    spans = [feature for feature in used if feature.layer not in _WORD_LAYERS]
    if not spans:
        unused = [f for f in features if f.layer not in _WORD_LAYERS]
        return next(iter([f for f in used if f.layer == "POS"] or unused[-1:]), None)
    chosen, *rivals = [feature for feature in spans if feature.layer == "NamedEntity"] or spans
    if rivals and chosen.layer != "NamedEntity":
        shown = " or ".join(map(str, spans))
        raise DataError(f"{request.source}: the tags could be in {shown}; choose with --tag-column")
    for feature in spans:
        if feature.layer != chosen.layer:
            detail = f"{feature} is not read; choose it with --tag-column"
            grid.losses.append(Problem("passed-over label", rows[0].line, detail))
    return chosen


def _rows(
    rows: Sequence[_Row], chosen: _Feature | None, others: Sequence[_Feature], grid: Grid
) -> Rows:
    values = {value for row in rows for value, _ in row.values(chosen)} if chosen else set()
    are_tags = all(map(is_span_tag, values - {"*"})) and any(v[:2] == "I-" for v in values)
    document = 1
    for sentence in _sentences(rows, chosen):
        spans = _spans(sentence, chosen) if chosen else []
        edges = sorted({edge for span in spans for edge in span[:2]})
        pieces = [piece for row in sentence if not row.is_part for piece in _cut(row, edges)]
        if chosen and chosen.layer in _WORD_LAYERS:
            tags = [_unescape(piece.cells.get(chosen, "_")) for piece in pieces]
        else:
            tags = _tags(pieces, spans, grid)
            tags = list(map(_own_tag, tags)) if are_tags else tags
        if document != sentence[0].sentence[0]:
            document = sentence[0].sentence[0]
            yield sentence[0].line, NEW_DOCUMENT
        for piece, tag in zip(pieces, tags, strict=True):
            features = (_unescape(piece.cells.get(feature, "_")) for feature in others)
            yield piece.line, [piece.token, tag if chosen else "_", *features]
        yield sentence[-1].line, NEW_SENTENCE


def _sentences(rows: Sequence[_Row], chosen: _Feature | None) -> list[list[_Row]]:
    """Where a span runs on into the next sentence, as after `St.`, the two are one."""
    sentences: list[list[_Row]] = []
    before: set[tuple[int, str]] = set()
    for (document, _), group in groupby(rows, lambda row: row.sentence):
        own = list(group)
        numbers = {(document, n) for row in own if chosen for _, n in row.values(chosen) if n}
        opening = {(document, n) for _, n in own[0].values(chosen)} if chosen else set()
        if opening & before:
            sentences[-1] += own
        else:
            sentences.append(own)
        before = numbers
    return sentences


def _own_tag(tag: str) -> str:
    """Where people chose tags for values, `B-I-PER` is their `I-PER`."""
    if tag[:4] == "I-B-":
        return f"I-{tag[4:]}"
    return tag[2:] or tag


def _spans(sentence: Sequence[_Row], chosen: _Feature) -> list[Span]:
    """In the file's offsets. A span over one row needs no number."""
    spans: dict[object, Span] = {}
    for row in sentence:
        for label, number in row.values(chosen):
            key = number or (row.line, label)
            start, end, _ = spans.get(key, (row.start, row.end, ""))
            spans[key] = Span(min(start, row.start), max(end, row.end), _unescape(label))
    return list(spans.values())


def _cut(row: _Row, edges: Sequence[int]) -> list[_Row]:
    """A token, split where spans begin or end in it."""
    inside = [edge for edge in edges if row.start < edge < row.end]
    if not inside:
        return [row]
    units = row.token.encode("utf-16-le")
    pieces = []
    for start, end in pairwise([row.start, *inside, row.end]):
        token = units[2 * (start - row.start) : 2 * (end - row.start)].decode(
            "utf-16-le", "replace"
        )
        pieces.append(row._replace(start=start, end=end, token=token))
    return pieces


def _tags(pieces: Sequence[_Row], spans: Sequence[Span], grid: Grid) -> list[str]:
    placed, untyped = [], []
    for start, end, label in spans:
        covered = [i for i, piece in enumerate(pieces) if start < piece.end and piece.start < end]
        if covered and label == "*":
            untyped += covered
            detail = f"the span at {start}-{end} has no value, so its tokens count as unlabelled"
            grid.losses.append(Problem("passed-over label", pieces[covered[0]].line, detail))
        elif covered:
            placed.append(Span(covered[0], covered[-1] + 1, label))
    words, line = [piece.token for piece in pieces], pieces[0].line if pieces else 0
    return tag_tokens(words, placed, untyped, line, grid.losses)
