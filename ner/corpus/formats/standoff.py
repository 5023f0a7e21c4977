"""Text in one place and its spans in another: brat and PubTator."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from ner.corpus.formats.counting import Draft, Mark
from ner.corpus.formats.shapes import Found, Request
from ner.corpus.formats.spans import one_side_only, place_spans
from ner.corpus.sentence import Origin
from ner.corpus.text import error_at, read_lines
from ner.errors import DataError

_BRAT_SPAN = re.compile(r"T\S*\s+(.+?)\s(\d{1,12}\s\d{1,12}(?:;\d{1,12} \d{1,12})*)(?:\s(.*))?")
_PUBTATOR_TEXT = re.compile(r"([^|\t]+)\|([ta])\|(.*)")
_PUBTATOR_SPAN = re.compile(r"([^\t]+)\t(\d{1,12})\t(\d{1,12})\t([^\t]*)\t([^\t]+)(\t.*)?")


def brat_files(path: Path) -> list[Path]:
    """The `.ann` files that a path stands for: itself, the one beside a text, or a folder's."""
    if path.is_dir():
        return sorted(file for file in path.rglob("*.ann") if not file.name.startswith("."))
    beside = path.suffix == ".txt" and path.with_suffix(".ann").is_file()
    return [path.with_suffix(".ann")] if beside or path.suffix == ".ann" else []


def read_brat(files: Sequence[Path], request: Request) -> Found:
    """In a folder, a document's number stands in for a line's."""
    drafts = []
    for number, file in enumerate(files, 1):
        text_file = file.with_suffix(".txt")
        if file.exists() and not text_file.exists():
            raise DataError(f"{file}: brat keeps the text in {text_file.name}; put it beside this")
        lines = list(read_lines(file, request.encoding, bounded=True))
        text = "".join(read_lines(text_file, request.encoding, newline="", bounded=True))
        marks = list(_brat_marks(lines, text, str(file)))
        if text_file.read_bytes().startswith(codecs.BOM_UTF8):  # brat counts it; not all tools do
            moved = [mark._replace(start=mark.start - 1, end=mark.end - 1) for mark in marks]
            marks = max(marks, moved, key=partial(_matching, text))
        drafts.append(Draft(number, text, marks, fields={"id": file.stem}, name=file.name))
    origin = Origin("brat", f"{len(files):,} .ann file(s)", ["relations and notes"])
    return _one_side(drafts, request, origin)


def _matching(text: str, marks: Iterable[Mark]) -> int:
    return sum(text[mark.start : mark.end] == mark.quoted for mark in marks)


def _brat_marks(lines: Iterable[str], text: str, source: str) -> Iterator[Mark]:
    for number, line in enumerate(lines, 1):
        if not re.match(r"T\d+\s", line):  # a relation, an event, an attribute or a note
            continue
        if not (found := _BRAT_SPAN.fullmatch(line)):
            raise error_at(
                source, number, f"{line[:60]!r} is not like 'T1\\tPER 0 3\\tAda'; mend it"
            )
        label, places, quoted = found.groups()
        edges = [int(edge) for edge in re.split(r"[\s;]", places)]
        # brat breaks a span in two at the end of a line; any other gap makes it discontinuous.
        gaps = zip(edges[1:-1:2], edges[2::2], strict=True)
        if any(end > start or text[end:start].strip() for end, start in gaps):
            yield Mark(min(edges), max(edges), label, fault="is discontinuous")
        else:
            yield Mark(edges[0], edges[-1], label, quoted or None)


def is_pubtator(head: Sequence[str]) -> bool:
    first = next((line for line in head if line.strip()), "")
    return bool(re.match(r"[^|\s]+\|t\|", first))


def read_pubtator(head: Sequence[str], lines: Iterable[str], request: Request) -> Found:
    """Offsets run on from the title into the abstract, over one character between them."""
    drafts: dict[str, Draft] = {}
    found_in_order: list[Draft] = []
    for number, line in enumerate(lines, 1):
        if found := _PUBTATOR_TEXT.fullmatch(line):
            name, part, text = found.groups()
            if part == "a" and name in drafts:
                drafts[name].text += f"\n{text}"
            else:
                drafts[name] = Draft(number, text, [], fields={"id": name}, done=True)
                found_in_order.append(drafts[name])
        elif (found := _PUBTATOR_SPAN.fullmatch(line)) and found[1] in drafts:
            drafts[found[1]].marks.append(Mark(int(found[2]), int(found[3]), found[5], found[4]))
        elif line.strip() and not re.match(r"[^\t]+\t[^\d\t][^\t]*\t", line):  # nor a relation
            problem = f"{line[:60]!r} is no title, abstract or mention of a document above; mend it"
            raise error_at(request.source, number, problem)
    origin = Origin("pubtator", "titles and abstracts", ["identifiers and relations"])
    return _one_side(found_in_order, request, origin)


def _one_side(drafts: list[Draft], request: Request, origin: Origin) -> Found:
    if request.wanted == "both":
        raise one_side_only(request)
    return [place_spans(drafts, request, origin)]
