"""Where sentences end: at the marks of any script, and at line breaks that are not wrapping."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from unicodedata import east_asian_width

import regex

from ner.corpus.cutting.abbreviations import (
    ABBREVIATIONS,
    AFTER_ORDINALS,
    BEFORE_NUMBERS,
    BEFORE_ORDINALS,
    OPENERS,
)
from ner.corpus.cutting.tokenization import UNSPACED, Offsets, compile_pattern

ORDINAL = "0."  # stands for every short number with a period
NARROW, WIDE = 40, 160  # prose is seldom wrapped at fewer columns, and never at more

_PARTS = {
    "terminal": r"[\p{Sentence_Terminal}…།༎\u037e]",
    "closer": r"""["'\p{Pe}\p{Pf}]""",
    "indic": r"[\p{Devanagari}\p{Bengali}\p{Gurmukhi}\p{Oriya}]",
    "unspaced": UNSPACED,
}
# What people type for a mark that their keyboard lacks.
_STAND_INS = r"""
    ; (?<=\p{Greek}{2};) | : (?<=\p{Armenian}:) | \|\|? (?<=<indic>[ ]?\|\|?)
  | [:፡]{2} (?<=\p{Ethiopic}[ ]?..)
"""
_ENDING = rf"""
    (?P<marks> <terminal>++ | {_STAND_INS} )
    (?P<closers> (?:
        <closer> | \p{{Pi}}(?!\S) | [ \xa0\u202f]»(?!\w)
      | \[ [\w ,–-]{{1,20}} \] | [⁰¹²³⁴-⁹]                   # a citation
    ){{0,20}}+ )
    (?= (?P<space> \s*+ ) (?P<quote> ["“]? ) (?P<next> \w{{1,20}}+ [.'’-]? | \S? ) )
"""
_marks = compile_pattern(r"[<terminal>;:|፡]", **_PARTS).finditer
_ending_at = compile_pattern(_ENDING, **_PARTS).match
_is_unspaced = compile_pattern(UNSPACED).match
_is_thai_or_alike = regex.compile(r"\p{Line_Break=SA}").match
# The last part of ex-Gov or J.-P, if it is an initial or ends as U.S and a.m do.
_is_initial = regex.compile(
    r"(?:.*[-‐‑.])?\p{Lu}\p{M}?|.*(?<!\w)\p{L}\.\p{L}|[\p{Ll}\p{Arabic}]"
).fullmatch
_first_word = regex.compile(r"\p{L}+").search

_LINE_BREAK = re.compile("(\r\n|[\n\r\v\f\x85\u2028\u2029])")
_BULLET = re.compile(r"[-–*•·▪◦●■>#|]+\s|\d{1,2}[.)]\s")
_FULL_STOP = re.compile(r"[.!?](?!\w)")


@dataclass(frozen=True)
class Endings:
    """What a model has learnt about the ends of sentences."""

    unending: frozenset[str] = frozenset()  # words with their mark, such as Avda. or Yahoo!
    openers: frozenset[str] = frozenset()  # words that start a sentence even after those
    periods_apart: bool = False  # whether the period of an abbreviation is a token of its own
    lines_flow: bool = False  # whether entities run over any line break, as addresses do

    def sentences(self, text: str, tokens: list[Offsets], marks: list[int]) -> list[list[Offsets]]:
        """Group tokens. `marks` are the numbers of those at `possible_ends`; periods are apart."""
        breaks = () if text.isprintable() else _ending_breaks(text, self.lines_flow)
        stops = [*(bisect_left(tokens, (at,)) for at in breaks), len(tokens)]
        sentences, mark, done, passed = [], 0, 0, 0
        for stop in stops:
            sentence: list[Offsets] = []  # up to the token `done`
            while mark < len(marks) and (index := marks[mark]) < stop - 1:
                mark += 1
                start, end = tokens[index]
                if start < passed or (index <= done and not sentence):
                    continue
                if self._plainly_ends(text, tokens[index - 1][0], start):
                    sentences.append(sentence + tokens[done : index + 1])
                    sentence, done = [], index + 1
                    continue
                if not (ending := _ending_at(text, start)):
                    continue
                sentence += tokens[done:index]
                done, passed = index, ending.end()
                after = bisect_left(tokens, (passed,), index, stop)
                shortened = self._is_shortened(text, sentence, ending)
                if after == stop or self._ends(text, sentence, ending, shortened):
                    sentences.append(sentence + tokens[index:after])
                    sentence, done = [], after
                elif shortened and text[start:end] == "." and not self.periods_apart:
                    sentence[-1], done = (sentence[-1][0], end), index + 1
            if sentence := sentence + tokens[done:stop]:
                sentences.append(sentence)
            done = stop
        return sentences

    def _plainly_ends(self, text: str, start: int, mark: int) -> bool:
        """A shortcut for most sentences: a plain word, a period, a space and a capital."""
        word = text[start:mark]
        if not (text.startswith(". ", mark) and text[mark + 2].isupper() and len(word) > 1):
            return False
        is_plain = word.isalpha() and word[-1].islower() and word not in ABBREVIATIONS
        return is_plain and f"{word}." not in self.unending

    def _is_shortened(self, text: str, before: list[Offsets], ending: regex.Match[str]) -> bool:
        """Whether a mark belongs to the word before it, as that of an abbreviation or ordinal."""
        start, end = before[-1]
        word, marks = text[start:end], ending["marks"]
        if end != ending.start():
            return False
        if word + marks in self.unending:
            return True
        if marks != ".":
            return False
        if is_short_number(word):
            previous = text[slice(*before[-2])].lower() if len(before) > 1 else ""
            return (
                not previous  # it numbers the item of a list
                or ORDINAL in self.unending
                or previous in BEFORE_ORDINALS
                or ending["next"].rstrip(".") in AFTER_ORDINALS
            )
        return is_abbreviation(word) or (word in BEFORE_NUMBERS and ending["next"][:1].isdigit())

    def _ends(
        self, text: str, before: list[Offsets], ending: regex.Match[str], shortened: bool
    ) -> bool:
        marks, following, previous = ending["marks"], ending["next"], text[ending.start() - 1]
        if shortened:
            numbers_item = len(before) == 1 and previous.isdigit()
            return not numbers_item and (following in OPENERS or following in self.openers)
        if marks == "．" and previous.isalnum() and not _is_unspaced(previous):
            return not following[:1].isalnum()  # ３．５
        if not marks.isascii() and marks.strip(".…!?"):
            return not (ending["closers"] and following.startswith("と"))  # 「…。」と言った
        if not ending["space"]:
            return marks[0] in "!?" and bool(_is_unspaced(previous))
        if marks == "." and _is_thai_or_alike(previous):  # these have periods in abbreviations only
            return False
        first = (ending["quote"] or following)[:1]
        if not first.islower():
            return first not in ",;:"
        # Lower case goes on with a sentence, unless the writer or the script has no capitals.
        word = _first_word(text, before[0][0], min(before[0][0] + 50, ending.start()))
        plain = marks in (".", "!", "?", ";") and not ending["closers"] and not previous.isdigit()
        return plain and word is not None and word[0] == word[0].lower()


def possible_ends(text: str, tokens: list[Offsets]) -> list[int]:
    """The numbers of the tokens at which a sentence could end."""
    if len(tokens) == 1 and text[tokens[0][1] - 1].isalnum():
        return []
    numbers = []
    for mark in _marks(text, tokens[0][0], tokens[-1][1]) if tokens else ():
        start, end = tokens[number := bisect_left(tokens, (mark.end(),)) - 1]
        if start == mark.start() and not text[end - 1].isalnum():  # as .5 is
            numbers.append(number)
    return numbers


def is_short_number(word: str) -> bool:
    """Whether a period could make an ordinal of this."""
    return len(word) <= 3 and word.isdecimal()


def with_mark(word: str, mark: str) -> str:
    """As `Endings.unending` lists them."""
    return ORDINAL if mark == "." and is_short_number(word) else word + mark


def is_abbreviation(word: str) -> bool:
    """Whether every model takes a period after this word as part of it."""
    if word.isalpha() and len(word) > 1:
        return word in ABBREVIATIONS
    return word.rpartition("-")[2] in ABBREVIATIONS or bool(_is_initial(word[-20:]))


def _ending_breaks(text: str, lines_flow: bool) -> Iterator[int]:
    """The places of the line breaks that end a sentence."""
    parts = _LINE_BREAK.split(text)
    lines = [line.strip() for line in parts[::2]]
    at, flows = 0, False
    for number, (line, following) in enumerate(pairwise(lines)):
        line_break = parts[2 * number + 1]
        at += len(parts[2 * number]) + len(line_break)
        if not line:
            continue  # the break before it has ended the sentence
        if not following or line_break == "\u2029":
            flows = False
        else:
            margin = max(map(_width, lines[max(0, number - 1) : number + 2]))
            flows = lines_flow or _is_wrapped(line, following, margin, in_prose=flows)
        if not flows:
            yield at


def _is_wrapped(line: str, following: str, margin: int, in_prose: bool) -> bool:
    """Whether a line is prose that goes on in the next, and no heading or item of a list."""
    width = _width(line)
    if width > WIDE or line.endswith(":"):
        return following[0].islower()
    if _BULLET.match(following) and _BULLET.match(line):
        return False
    words, more = line.split(), following.split(maxsplit=20)
    if following[0].islower() and (len(words) > 2 or not line.islower()):
        return True
    needed = width + 1 + min(len(more[0]), 20)  # had the next word stayed on this line
    if needed < 0.75 * min(margin, 100):
        return False
    has_stop = bool(_FULL_STOP.search(following))
    if has_stop and (needed >= NARROW or (len(words) > 2 and any(map(str.islower, words)))):
        return True
    if line.upper() == line or line.lower() == line:  # no capitals tell names from other words
        return needed >= NARROW or len(words) > 4
    # Names hold short words in lower case too, such as "of" and "van".
    has_plain_word = any(len(word) > 3 and word.islower() for word in words + more)
    return margin >= NARROW // 2 and len(words) > 1 and (in_prose or has_plain_word)


def _width(line: str) -> int:
    """In columns, of which a Chinese character takes two."""
    return len(line) * (2 if line and east_asian_width(line[len(line) // 2]) in "WF" else 1)
