"""CoNLL-U and CoNLL-U Plus. Entity tags may stand in MISC, under any key."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ner.corpus.formats.conll import data_lines
from ner.corpus.formats.grid import NEW_SENTENCE, Grid, Row, Rows
from ner.corpus.formats.layout import same_name
from ner.corpus.formats.shapes import Found, Request
from ner.corpus.schemes import OUTSIDE, PREFIXES
from ner.corpus.sentence import Problem
from ner.corpus.tags import is_span_tag

_NAMES = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_ENTITY_KEY = re.compile("NER?|name", re.IGNORECASE)
_TYPE_KEY = re.compile("(NER?|(named_?)?ent(ity)?)[_-]?(type|tag|label|class)?", re.IGNORECASE)
_HAS_ENTITY = re.compile(rf"=B-|\b(?i:{_TYPE_KEY.pattern})=[A-Z]{{2}}")
_USUAL_TYPES = {"PER", "PERSON", "LOC", "LOCATION", "ORG", "ORGANIZATION", "GPE"}
_ID = re.compile(r"\d+([-.]\d+)?\t")
_NUMBERED = re.compile(r"((\w+)_\d+)(-.*)?")  # NameTag's `ORG_1-LOC_2`, the outermost first
_FIRST = {"S": "B", "U": "B", "B": "B"}  # the prefixes of a range's first and last word
_LAST = {"S": "E", "E": "E", "U": "L", "L": "L"}


def matches(head: Sequence[str]) -> bool:
    lines = data_lines(head)
    numbered = [line for line in lines if _ID.match(line) and line.count("\t") >= len(_NAMES) - 1]
    return (
        bool(lines)
        and "\t" in lines[0]
        and (bool(_declared(head)) or len(numbered) > len(lines) / 2)
    )


def read(head: Sequence[str], lines: Iterable[str], request: Request) -> Found:
    names = _declared(head) or list(_NAMES)
    width = max(len(names), data_lines(head)[0].rstrip().count("\t") + 1)
    names += [""] * (width - len(names))
    misc = names.index("MISC") if "MISC" in names else width - 1
    grid = Grid(request, "conllu", "\t")
    grid.check_width(width)
    keys = _tag_keys(head, misc, grid)
    grid.names = [*names, *(_column_name(key, len(keys) == 1, request) for key in keys)]
    return grid.read(_rows(lines, width, misc, keys, grid))


def _column_name(key: str, is_alone: bool, request: Request) -> str:
    """`NER` is chosen over any other column, unless a flag asks for the key as the file has it."""
    if same_name(key, request.tag_column):
        return key
    return "NER" if is_alone or _ENTITY_KEY.fullmatch(key) else key


def _declared(head: Sequence[str]) -> list[str]:
    line = next((line for line in head[:5] if line.startswith("# global.columns")), "")
    return line.partition("=")[2].split()


def _tag_keys(head: Sequence[str], misc: int, grid: Grid) -> list[str]:
    """The keys in MISC whose values are tags of spans, or else bare types, as in `NEType=PER`."""
    values: dict[str, set[str]] = defaultdict(set)
    for number, line in enumerate(head, 1):
        if line[:1] != "#" and len(cells := line.split("\t")) > misc and cells[misc] != "_":
            for key, value in _pairs(cells[misc]).items():
                if key == "Entity" and value.startswith("(") and key not in values:
                    detail = "mentions in brackets, under Entity in MISC, are not read"
                    grid.losses.append(Problem("passed-over label", number, detail))
                values[key].add(value.strip())
    asked = [key for key in values if same_name(key, grid.request.tag_column)]
    tags = [
        key
        for key, found in values.items()
        if _ENTITY_KEY.fullmatch(key) or 2 * sum(map(is_span_tag, found)) > len(found)
    ]
    types = [
        key
        for key, found in values.items()
        if (_TYPE_KEY.fullmatch(key) or len(found & _USUAL_TYPES) > 1)
        and not any("(" in value or ")" in value for value in found)
    ]
    return list(dict.fromkeys([*(tags or types), *asked]))


def _pairs(misc: str) -> dict[str, str]:
    """A tag may also stand there with no key."""
    parts = (f"NER={part}" if is_span_tag(part) else part for part in misc.split("|"))
    return dict(part.partition("=")[::2] for part in parts)


def _rows(lines: Iterable[str], width: int, misc: int, keys: Sequence[str], grid: Grid) -> Rows:
    shared: dict[str, str] = {}  # most cells recur, and can share their strings
    ranged: dict[str, Row] = {}  # what each word inherits from the multiword token above it
    opened: set[str] = set()  # the sentence's numbered entities so far
    for number, line in enumerate(lines, 1):
        if not line.strip():
            ranged, opened = {}, set()
            yield number, NEW_SENTENCE
            continue
        if line[0] == "#" and (line[1:2] == " " or line.count("\t") < width - 1):
            if (boundary := grid.comment(line)) is not None:
                yield number, boundary
            continue
        cells = line.split("\t")
        if len(cells) < width or any(map(str.strip, cells[width:])):
            raise grid.ragged(number, line, width)
        cells = cells[:width]
        if " " in line:
            cells = [cell.strip(" ") or cell for cell in cells]
        if keys:
            pairs = _pairs(cells[misc])
            if found := _NUMBERED.fullmatch(pairs.get("NE", "")):
                pairs["NE"] = f"{'I' if found[1] in opened else 'B'}-{found[2]}"
                opened.add(found[1] if "-" not in cells[0] else "")  # a range's words repeat it
                if found[3] and not grid.losses:
                    detail = "of nested entities, only the outermost are read"
                    grid.losses.append(Problem("passed-over label", number, detail))
            cells += [pairs.pop(key, "_") for key in keys]
            cells[misc] = "|".join(map("=".join, pairs.items())) if "_" not in pairs else "_"
        elif not grid.losses and _HAS_ENTITY.search(cells[misc]):
            detail = f"{cells[misc][:40]!r} is not read; move a sentence with entities to the top"
            grid.losses.append(Problem("passed-over label", number, detail))
        if ("-" in cells[0] or "." in cells[0]) and _ID.match(line):
            grid.skipped.add("multiword tokens and empty nodes")
            ranged |= _spread(cells)
            continue
        if above := ranged.get(cells[0]):
            cells = [old if old != "_" else new for old, new in zip(cells, above, strict=True)]
        if keys:
            cells[width:] = [OUTSIDE if tag == "_" else tag for tag in cells[width:]]
        yield number, list(map(shared.setdefault, cells, cells, strict=True))


def _spread(cells: Row) -> dict[str, Row]:
    """The tags of a range such as `3-4`, shared out among its words."""
    start, _, end = cells[0].partition("-")
    words = range(int(start), int(end) + 1)[:100] if end and len(cells[0]) < 20 else range(0)

    def part(tag: str, word: int) -> str:
        if tag[:2] not in PREFIXES:
            return OUTSIDE if tag == OUTSIDE else "_"
        prefixes = _FIRST if word == words[0] else _LAST if word == words[-1] else {}
        return prefixes.get(tag[0], "I") + tag[1:]

    return {str(word): ["_", "_", *(part(cell, word) for cell in cells[2:])] for word in words}
