"""What a file's offsets count. Tools differ and seldom say, so the spans must show it.

The right reading is the one under which spans match their quoted text, or the edges of words.
"""

import math
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain, islice, pairwise
from typing import Any, NamedTuple

from ner.corpus.schemes import Span

CODE_POINTS, UTF16, BYTES, TOKENS = "code points", "UTF-16 units", "UTF-8 bytes", "tokens"
CRLF_AS_ONE, LF_AS_TWO = "CRLF as one", "LF as two"

# How well a span sits: exactly; with punctuation or a space at an edge; inside a word; not at all.
EXACT, PUNCTUATED, SPACED, CUTS_A_WORD, IMPOSSIBLE = 1.0, 0.9, 0.5, 0.0, -1.0

_WIDE = {UTF16: re.compile("[\U00010000-\U0010ffff]"), BYTES: re.compile("[^\0-\x7f]")}
_LINE_BREAKS = {CRLF_AS_ONE: (re.compile("\r(?=\n)"), 0), LF_AS_TWO: (re.compile("(?<!\r)\n"), 2)}
# Thai to Myanmar, Khmer, and Chinese and Japanese: no space shows where their words end.
_UNSPACED = (
    ("\u0e00", "\u109f"),
    ("\u1780", "\u17ff"),
    ("\u2e80", "\u9fff"),
    ("\uf900", "\ufaff"),
    ("\U00020000", "\U0003ffff"),
)
# Label Studio quotes a line break as `\n`, and NCBI a quotation mark as a space.
_NOT_COMPARED = re.compile(r'[\s"]|\\[nr]|##')
_GAPS = frozenset(("", *" \n,.;:!?()"))
_SAMPLE = 200  # spans


class Mark(NamedTuple):
    """A span as its file gives it."""

    start: int
    end: int
    label: str
    quoted: str | None = None  # what the file says stands there
    denied: bool = False  # somebody said that this is no such entity
    fault: str = ""  # why it cannot be used


@dataclass
class Draft:
    """A text whose marks are not yet placed."""

    line: int
    text: str
    marks: list[Mark]
    tokens: Sequence[tuple[int, int]] = ()  # their offsets, if the file gives tokens
    fields: Mapping[str, Any] | None = None
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    name: str = ""  # of its file, if there are several
    done: bool = False  # somebody is known to have been through it, even if it has no marks
    partial: bool = False  # nothing is known outside its marks

    @cached_property
    def words(self) -> Sequence[tuple[int, int]]:
        """What token indices would count."""
        return self.tokens or [found.span() for found in re.finditer(r"\S+", self.text)]

    @cached_property
    def token_edges(self) -> set[int]:
        return set(chain.from_iterable(self.tokens))


class Counting(NamedTuple):
    """One way to read offsets."""

    unit: str = CODE_POINTS
    line_breaks: str = ""
    inclusive: bool = False
    first: int = 0

    def __str__(self) -> str:
        quirks = [self.line_breaks, "ends included" * self.inclusive, "from 1" * self.first]
        return " with ".join(filter(None, [self.unit, " and ".join(filter(None, quirks))]))

    def spans(self, draft: Draft) -> list[Span]:
        """A draft's marks in code points; those that fall outside its text stay outside."""
        shift = self.inclusive - self.first
        spans = [
            Span(mark.start - self.first, mark.end + shift, mark.label) for mark in draft.marks
        ]
        if self.unit == TOKENS:
            words = draft.words
            return [
                Span(words[a][0], words[b - 1][1], label)
                if 0 <= a < b <= len(words)
                else Span(-1, -1, label)
                for a, b, label in spans
            ]
        if spans and (widths := self._widths(draft.text)):
            edges = list(accumulate(widths, initial=0))
            return [
                Span(bisect_left(edges, a) if a >= 0 else a, bisect_left(edges, b), label)
                for a, b, label in spans
            ]
        return spans

    def _widths(self, text: str) -> list[int]:
        """How much each character counts; empty if each counts one."""
        if self.unit == CODE_POINTS and not self.line_breaks:
            return []
        odd = {}
        for found in _WIDE[self.unit].finditer(text) if self.unit in _WIDE else ():
            odd[found.start()] = 2 if self.unit == UTF16 else len(found[0].encode(errors="replace"))
        if self.line_breaks:
            pattern, width = _LINE_BREAKS[self.line_breaks]
            odd |= {found.start(): width for found in pattern.finditer(text)}
        return [odd.get(at, 1) for at in range(len(text))] if odd else []


class Placed(NamedTuple):
    """A draft's spans under one reading, and how well each sits."""

    counting: Counting
    spans: list[Span]
    fits: list[float]


def settle(drafts: Sequence[Draft], likely: Counting) -> list[Placed]:
    """Place the marks. What is `likely` for the format holds, unless they show otherwise."""
    base = _settle_ends(list(_sample(drafts)), likely)
    if base.unit == TOKENS:
        return [_place(draft, base) for draft in drafts]
    readings = {base: [_place(draft, base) for draft in drafts]}
    pairs = zip(drafts, readings[base], strict=True)
    unsure = [(draft, placed) for draft, placed in pairs if sum(placed.fits) < len(placed.fits)]
    unsure.sort(key=lambda pair: min(pair[1].fits))
    for rival in _units(base, [draft for draft, _ in unsure]):
        moved = (pair for pair in unsure if rival.spans(pair[0]) != pair[1].spans)
        if rival != base and any(_gain(_place(d, rival), p) > 0 for d, p in islice(moved, 50)):
            readings[rival] = [_place(draft, rival) for draft in drafts]

    def merit(counting: Counting) -> float:
        gain = sum(map(_gain, readings[counting], readings[base], strict=True))
        convincing = gain > 2 and all(map(_is_clean, readings[counting][:10]))
        return gain if convincing or not _is_rare(counting) else -1

    if len(readings) == 1:
        return readings[base]
    chosen = readings[max(readings, key=merit)]
    # One file may hold both imported spans and those drawn in a browser, each counted its own way.
    common = [placed for counting, placed in readings.items() if not _is_rare(counting)]
    return [
        own if _is_clean(own) else next(filter(_is_clean, others), own)
        for own, *others in zip(chosen, *common, strict=True)
    ]


def counts_tokens(drafts: Sequence[Draft], likely: Counting) -> bool:
    """Whether the marks are indices of tokens."""
    return _settle_ends(list(_sample(drafts)), likely).unit == TOKENS


def _is_rare(counting: Counting) -> bool:
    return counting.unit == BYTES or counting.line_breaks == LF_AS_TWO


def _is_clean(placed: Placed) -> bool:
    return all(fit > CUTS_A_WORD for fit in placed.fits)


def _gain(new: Placed, old: Placed) -> float:
    return round(sum(new.fits) - sum(old.fits), 6)


def _sample(drafts: Sequence[Draft]) -> Iterator[Draft]:
    count = 0
    for draft in drafts:
        if draft.marks and draft.text and count < _SAMPLE:
            count += len(draft.marks)
            yield draft


def _settle_ends(sample: Sequence[Draft], likely: Counting) -> Counting:
    """Whether ends are included, where counting starts, and whether it counts tokens.

    These move every span, so one span that ends inside a word is not evidence enough.
    """

    def fits(counting: Counting, spare: float = math.inf) -> list[float]:
        """Under whichever unit suits each text; none once more is lost than there is to spare."""
        found: list[float] = []
        for draft in sample:
            placed = _place(draft, counting)
            if counting.unit != TOKENS and not _is_clean(placed):
                others = (_place(draft, unit) for unit in _units(counting, [draft]))
                placed = max([placed, *others], key=lambda placed: sum(placed.fits))
            found += placed.fits
            if (spare := spare + sum(placed.fits) - len(placed.fits)) < 0:
                return []
        return found

    def overlaps(counting: Counting) -> int:
        """Spans that touch are evidence too, unless their quoted words speak for them."""
        unquoted = (draft for draft in sample if not draft.marks[0].quoted and not draft.tokens)
        pairs = (pair for draft in unquoted for pair in pairwise(sorted(counting.spans(draft))))
        return sum(one.start < other.start == one.end - 1 for one, other in pairs)

    usual = fits(likely)
    if all(fit > CUTS_A_WORD for fit in usual):
        return likely
    best, to_beat = likely, sum(usual) + 1.1
    characters = CODE_POINTS if likely.unit == TOKENS else likely.unit
    for unit in dict.fromkeys((likely.unit, characters, TOKENS)):
        for first, inclusive in ((0, False), (0, True), (1, True), (1, False)):
            rival = Counting(unit, "", inclusive, first)
            if rival == likely or not (found := fits(rival, len(usual) - to_beat)):
                continue
            # Any small numbers pass for indices of words, so these must not fail once.
            guessed = unit == TOKENS and not all(draft.tokens for draft in sample)
            share = sum(max(fit, 0) for fit in found) / len(found)
            enough = min(found) > CUTS_A_WORD if guessed else share >= 0.7
            merit = sum(found) - 2 * first  # few files count from 1
            if enough and merit > to_beat and overlaps(rival) <= overlaps(likely):
                best, to_beat = rival, merit + 0.1 * len(found)
    return best


def _units(base: Counting, drafts: Sequence[Draft]) -> list[Counting]:
    """The readings of characters that could make a difference to these texts."""
    text = "\0".join(draft.text for draft in drafts)
    units = [CODE_POINTS, *(unit for unit, wide in _WIDE.items() if wide.search(text))]
    breaks = ["", *(name for name, (pattern, _) in _LINE_BREAKS.items() if pattern.search(text))]
    return [base._replace(unit=unit, line_breaks=name) for unit in units for name in breaks]


def _place(draft: Draft, counting: Counting) -> Placed:
    if not draft.marks:
        return Placed(counting, [], [])
    spans = counting.spans(draft)
    fits = [_fit(draft, span, mark.quoted) for span, mark in zip(spans, draft.marks, strict=True)]
    return Placed(counting, spans, fits)


def _fit(draft: Draft, span: Span, quoted: str | None) -> float:
    text, start, end = draft.text, span.start, span.end
    if not 0 <= start < end <= len(text) or not (words := text[start:end]).strip():
        return IMPOSSIBLE
    if quoted is not None:
        return EXACT if quoted == words else PUNCTUATED if _same(quoted, words) else IMPOSSIBLE
    apart = text[start - 1 : start] in _GAPS and text[end : end + 1] in _GAPS
    if apart and words[0].isalnum() and words[-1].isalnum() and not draft.tokens:
        return EXACT  # as nearly all are, so this is decided first
    start, end = end - len(words.lstrip()), start + len(words.rstrip())
    if draft.tokens:
        whole = start in draft.token_edges and end in draft.token_edges
    else:
        particle = "\uac00" <= text[end : end + 1] <= "\ud7af"  # in Korean, no space comes first
        whole = not cuts_word(text, start) and (particle or not cuts_word(text, end))
    if not whole:
        return CUTS_A_WORD
    if end - start < len(words):
        return SPACED
    return EXACT if _is_letter(words[0]) and _is_letter(words[-1]) else PUNCTUATED


def _same(quoted: str, words: str) -> bool:
    one, other = (unicodedata.normalize("NFC", _NOT_COMPARED.sub("", s)) for s in (quoted, words))
    return one.casefold() == other.casefold()


def cuts_word(text: str, at: int) -> bool:
    """Whether a place lies between two letters of a script that has spaces between words."""
    pair = text[at - 1 : at + 1] if at else ""
    return len(pair) == 2 and all(map(_is_letter, pair)) and not any(map(is_unspaced, pair))


def is_unspaced(character: str) -> bool:
    """Whether a character's script is written without spaces between words."""
    return any(first <= character <= last for first, last in _UNSPACED)


def _is_letter(character: str) -> bool:
    return character.isalnum() or unicodedata.category(character) in ("Mn", "Mc")
