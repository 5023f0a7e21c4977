"""Which column of a file holds the tokens, and which the tags. A JSON key is a column too."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from ner.corpus.formats.shapes import Request
from ner.corpus.schemes import OUTSIDE
from ner.corpus.sentence import Problem
from ner.corpus.tags import PLACEHOLDERS, is_integer, is_span_tag
from ner.errors import DataError

# Patterns for names, less their case, spaces and punctuation.
WORD_NAMES = "(token|word|form)s?|tokenizedtext|orth"
TOKEN_NAMES = f"{WORD_NAMES}|text"
TEXT_NAMES = "text|data|content|sentences?"
ENTITY_NAMES = "(ner?|entity|entities|bio|iob2?|gold|true)(tag|label)?s?"
_PLAIN_NAMES = "(word|token)?(tag|label|class|target)s?"
GUESS_NAMES = "(guess(es)?|pred|predicted|predictions?)(ner|entities|span)?(tag|label)?s?"
TAG_NAMES = f"{ENTITY_NAMES}|{_PLAIN_NAMES}|{GUESS_NAMES}|[ux]?pos(tags?)?"
SENTENCE_NAMES = "sent(ence)?(id|idx|index|no|nr|num|number)?"
DOCUMENT_NAMES = "doc(ument)?(id|idx|index|no|nr|num|number)?"
_OTHER_NAMES = "(token|word)?(id|index)s?|lemmas?|feats|head|deprel|deps|misc|start|end|spaces"

_CHUNK_TYPES = frozenset(("NP", "VP", "PP", "ADVP", "ADJP", "SBAR", "PRT"))


@lru_cache(2**12)  # records repeat their keys
def is_name(name: str, pattern: str) -> bool:
    """Whether a header's name fits a pattern."""
    return bool(re.fullmatch(pattern, _plain(name)))


def same_name(name: str, flag: int | str | None) -> bool:
    """Whether a flag asks for this name."""
    return not is_integer(str(flag or 0)) and name.casefold() == str(flag).strip().casefold()


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


@dataclass(eq=False)
class Column:
    """The first values of a column, and what they say about it."""

    values: Sequence[str]
    name: str = ""
    number: int = 0  # from 1; a JSON key has none

    def __str__(self) -> str:
        if not self.number:
            return f"key {self.name!r}"
        return f"column {self.number}" + (f" ({self.name})" if self.name else "")

    @property
    def keys(self) -> list[str]:
        """What `Sentence.columns` and `--feature-column` call it."""
        return [key for key in (str(self.number or ""), self.name.casefold()) if key]

    def named(self, pattern: str) -> bool:
        return is_name(self.name, pattern)

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.values)

    def share(self, test: Callable[[str], object]) -> float:
        """The fraction of the values that pass a test."""
        return sum(n for value, n in self.counts.items() if test(value)) / (len(self.values) or 1)

    @property
    def blank(self) -> bool:
        return all(value in PLACEHOLDERS for value in self.counts)

    @property
    def numeric(self) -> bool:
        return all(re.fullmatch(r"[-\d.]*", value) for value in self.counts) and not self.blank

    @property
    def counting(self) -> bool:
        """Whether it counts up, as an index or an offset does."""
        if not all(map(is_integer, self.counts)):
            return False
        steps = [(a, b) for a, b in pairwise(map(int, self.values)) if b > 1]
        return (
            len(self.counts) > 1
            and all(a < b for a, b in steps)
            and 2 * len(steps) >= len(self.values)
        )

    @property
    def steady(self) -> bool:
        """Whether it seldom changes from row to row, as a sentence's id does."""
        return 2 * sum(a != b for a, b in pairwise(self.values)) + 2 < len(self.values)

    @cached_property
    def spans(self) -> bool:
        """Whether it holds tags that mark spans."""
        outside = self.counts[OUTSIDE]
        usual = outside > max(1, len(self.values) / 4) and outside == max(self.counts.values())
        return usual or self.share(is_span_tag) > 0.5

    @property
    def chunks(self) -> bool:
        """Whether those spans are phrases, which CoNLL-2003 lists beside its entities."""
        phrases = self.share(lambda tag: tag[2:] in _CHUNK_TYPES)
        return 2 * phrases > 1 - self.share(OUTSIDE.__eq__)

    def holds(self, other: Column) -> bool:
        """Whether another column has a few spans nested in this one's, as GermEval's last has."""
        pairs = zip(self.values, other.values, strict=False)
        around = [own for own, inner in pairs if inner != OUTSIDE]
        few = 2 * len(around) <= len(self.values) - self.counts[OUTSIDE]
        return OUTSIDE in self.counts and few and 10 * around.count(OUTSIDE) <= len(around)


class Layout(NamedTuple):
    """The columns to read. Where the tags are in doubt there are none, and `doubt` says why."""

    tokens: Column
    tags: Sequence[Column] = ()
    doubt: str = ""
    passed_over: Sequence[Column] = ()  # other entities, which only their name ruled out

    def problems(self, line: int) -> list[Problem]:
        remedy = "is not read; choose it with --tag-column"
        details = (f"{_show([column], '')} {remedy}" for column in self.passed_over)
        return [Problem("passed-over label", line, detail) for detail in details]

    def __str__(self) -> str:
        tags = " and ".join(map(str, self.tags))
        return f"tokens in {self.tokens}, " + (f"tags in {tags}" if tags else "no tags")


def find_layout(columns: Sequence[Column], request: Request) -> Layout:
    """Choose by the flags, else by the names, else by the content."""
    tokens = _flagged(columns, "--token-column", request.token_column, request)
    tags = _flagged(columns, "--tag-column", request.tag_column, request)
    features = {str(name).strip().casefold() for name in request.feature_columns or ()}
    columns = [column for column in columns if features.isdisjoint(column.keys)] or columns
    if request.wanted == "guess" and tags and not tags.named(GUESS_NAMES):
        # The flag names the gold tags, which this file repeats beside its guesses.
        tags = next((c for c in columns if c.named(GUESS_NAMES) and not c.numeric), tags)
    others = [column for column in columns if column is not tags]
    if not others or (tags and tags is tokens):
        raise DataError(f"{request.source}: {tags} cannot hold both the tokens and the tags")
    tokens = tokens or _find_tokens(others, any_spans=any(c.spans for c in columns) or bool(tags))
    if tags and request.wanted != "both":
        return Layout(tokens, [tags])

    found: Sequence[Column] = [
        column
        for column in others
        if column is not tokens
        and not column.blank
        and (column.spans or not (column.counting or column.named(_OTHER_NAMES)))
        and not (column.numeric and column.number < tokens.number and not column.named(TAG_NAMES))
    ]
    if request.wanted == "both":
        return Layout(tokens, _gold_and_guess(found, tags, request))
    if request.wanted == "guess":
        found = _narrow(found, lambda c: c.named(GUESS_NAMES), lambda c: c.spans)
        return Layout(tokens, _narrow(found, lambda c: not c.numeric)[-1:])
    found = candidates = _narrow(found, lambda c: not c.named(GUESS_NAMES))
    found = _narrow(
        found,
        lambda c: c.named(ENTITY_NAMES),
        lambda c: c.spans,
        lambda c: not c.chunks,
        lambda c: c.named(_PLAIN_NAMES),
        lambda c: set(c.counts) != {OUTSIDE},
        lambda c: c.numeric and bool(request.tag_names),
        lambda c: c.named("u?pos(tags?)?"),
    )
    if all(found[0].holds(column) for column in found[1:]):
        found = found[:1]
    if any(column.values != found[0].values for column in found):
        doubt = f"the tags could be in {_show(found, ' or ')}; choose with --tag-column"
        return Layout(tokens, doubt=f"{request.source}: {doubt}")
    passed_over = [
        column
        for column in candidates
        if column.spans
        and not column.chunks
        and column.counts.keys() - {OUTSIDE, *PLACEHOLDERS}
        and not (found[0].numeric or column.values == found[0].values)
    ]
    return Layout(tokens, found[:1], passed_over=passed_over)


def _narrow(columns: Sequence[Column], *tests: Callable[[Column], bool]) -> Sequence[Column]:
    """Apply each test in turn, unless no column would pass it."""
    for test in tests:
        columns = list(filter(test, columns)) or columns
    return columns


def _flagged(
    columns: Sequence[Column], flag: str, value: int | str | None, request: Request
) -> Column | None:
    if value is None:
        return None
    for column in columns:
        if same_name(column.name, value) or (column.number and str(column.number) == str(value)):
            return column
    # One set of flags serves all of a command's files, and these may well differ from the rest.
    if request.wanted == "guess" or (is_integer(str(value)) and not columns[0].number):
        return None
    raise DataError(f"{request.source}: no {flag} {value}; it has {_show(columns, ', ')}")


def _find_tokens(columns: Sequence[Column], any_spans: bool) -> Column:
    wide = len(columns) > 2
    first, *rest = _narrow(
        columns,
        lambda c: c.named(WORD_NAMES),
        lambda c: c.named(TOKEN_NAMES),
        lambda c: not c.named(TAG_NAMES),
        lambda c: not c.spans,
        lambda c: not c.counting,
        lambda c: not (wide and c.blank),
        lambda c: not (wide and c.numeric),
        lambda c: not (wide and c.steady),
    )
    if len(rest) == 1 and not any_spans:  # labels that come first are fewer, or in capitals
        kinds, words = len(first.counts), len(rest[0].counts)
        capitals = first.share(lambda v: v == v.upper()) == 1 and rest[0].share(str.islower) > 0.5
        if 3 * kinds <= words or (kinds <= words and capitals and not first.numeric):
            return rest[0]
    return first


def _gold_and_guess(found: Sequence[Column], gold: Column | None, request: Request) -> list[Column]:
    found = _narrow(found, lambda c: not c.numeric)  # a confidence may follow the guess
    guesses = _narrow(found, lambda c: c.named(GUESS_NAMES))[-1:]
    others = [column for column in found if column not in guesses]
    pair = [*([gold] if gold else _narrow(others, lambda c: c.named(ENTITY_NAMES))[-1:]), *guesses]
    if len(pair) == 2 and (gold or _alike(*pair)):
        return pair
    raise DataError(
        f"{request.source}: expected tokens, then gold tags and guesses in the last two columns; "
        "add the missing column, or give the gold file and the guesses as two files"
    )


def _alike(gold: Column, guess: Column) -> bool:
    """Whether two columns answer one question, unlike parts of speech, phrases and entities."""
    if (gold.counts.keys() & guess.counts.keys()) - {OUTSIDE}:
        return True
    if gold.chunks != guess.chunks:
        return False
    return gold.spans == guess.spans or OUTSIDE in gold.counts


def _show(columns: Sequence[Column], joint: str) -> str:
    """Columns with their commonest values."""
    return joint.join(
        f"{column} {[value[:20] for value, _ in column.counts.most_common(3)]}"
        for column in columns[:12]
    )
