"""Labels are spans; a tag scheme is one way to write spans down, a tag per token."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

OUTSIDE = "O"
UNKNOWN = "?"  # nobody has labelled this token: it is neither learnt nor scored

_NO_SPAN = frozenset((OUTSIDE, UNKNOWN))
_OPENING = frozenset(("B-", "S-", "U-"))
_CLOSING = frozenset(("E-", "L-", "S-", "U-"))
PREFIXES = _OPENING | _CLOSING | {"I-"}


class Span(NamedTuple):
    """The tokens `start` to `end`, the end left out, and their type."""

    start: int
    end: int
    label: str


@dataclass(frozen=True)
class Scheme:
    """The prefixes that mark a token's place in a span. Other schemes refine these rules."""

    name: str
    single: str = ""
    first: str = ""
    inner: str = ""
    last: str = ""

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def merges(self) -> bool:
        """Whether touching spans of one type read back as one."""
        return len(self.decode(self.encode([Span(0, 1, "X"), Span(1, 2, "X")], 2))) == 1

    @property
    def unknown(self) -> str | None:
        """The tag of a token that nobody has labelled, if the scheme has one."""
        return UNKNOWN

    def split(self, tag: str) -> tuple[str, str | None]:
        """A tag's prefix and type; outside a span, and where nothing is known, there is no type."""
        if tag in _NO_SPAN:
            return "", None
        if self.inner and tag[:2] in PREFIXES:
            return tag[:2], tag[2:]
        return "", tag

    def tags(self, labels: Iterable[str]) -> list[str]:
        """Every tag that spans of these types can need."""
        prefixes = dict.fromkeys((self.first, self.inner, self.last, self.single))
        return [prefix + label for label in labels for prefix in prefixes] + [OUTSIDE]

    def continues(self, previous: str, tag: str) -> bool:
        """Whether two neighbouring tags lie in one span, by conlleval's rules."""
        previous_prefix, previous_label = self.split(previous)
        prefix, label = self.split(tag)
        return (
            label is not None
            and label == previous_label
            and previous_prefix not in _CLOSING
            and prefix not in _OPENING
        )

    def allows(self, previous: str, tag: str) -> bool:
        """Whether `tag` may follow `previous`. A sentence starts and ends as if beside `O`."""
        previous_prefix, previous_label = self.split(previous)
        prefix, label = self.split(tag)
        if self.continues(previous, tag):
            return previous_prefix in (self.first, self.inner) and prefix in (self.inner, self.last)
        closed = previous_label is None or previous_prefix in (self.single, self.last)
        return closed and (label is None or prefix in (self.single, self.first))

    def encode(self, spans: Iterable[Span], length: int) -> list[str]:
        """Write spans, which must be in order and not overlap, as `length` tags."""
        tags = [OUTSIDE] * length
        for start, end, label in spans:
            if end - start == 1:
                tags[start] = self.single + label
            else:
                inner = [self.inner + label] * (end - start - 2)
                tags[start:end] = [self.first + label, *inner, self.last + label]
        return tags

    def decode(self, tags: Sequence[str]) -> list[Span]:
        """Read spans as conlleval does: a tag that cannot continue a span opens a new one."""
        spans: list[Span] = []
        previous = OUTSIDE
        for position, tag in enumerate(tags):
            if tag not in _NO_SPAN:
                joins, label = _read_tag(self, previous, tag)
                spans.append(Span(spans.pop().start if joins else position, position + 1, label))
            previous = tag
        return spans

    def illegal(self, tags: Sequence[str]) -> list[int]:
        """The positions of tags that cannot follow the one before; `len(tags)` is the end."""
        pairs = enumerate(pairwise((OUTSIDE, *tags, OUTSIDE)))
        return [
            position
            for position, pair in pairs
            if pair != (OUTSIDE, OUTSIDE) and UNKNOWN not in pair and not self.allows(*pair)
        ]


@lru_cache(2**16)
def _read_tag(scheme: Scheme, previous: str, tag: str) -> tuple[bool, str]:
    """Whether a tag continues a span, and its type. The same few pairs come up all the time."""
    return scheme.continues(previous, tag), scheme.split(tag)[1] or ""


class _Iob1(Scheme):
    """`I-` throughout, and `B-` only to part a span from a touching one of its type."""

    def tags(self, labels: Iterable[str]) -> list[str]:
        return BIO.tags(labels)

    def allows(self, previous: str, tag: str) -> bool:
        prefix, label = self.split(tag)
        if prefix == "B-":
            return label == self.split(previous)[1]
        return label is None or prefix == "I-"

    def encode(self, spans: Iterable[Span], length: int) -> list[str]:
        spans = list(spans)
        tags = super().encode(spans, length)
        for before, span in pairwise(spans):
            if (before.end, before.label) == (span.start, span.label):
                tags[span.start] = "B-" + span.label
        return tags


class _Lenient(Scheme):
    """BIO in which `I-` may open a span too, for a model that may have learnt BIO or IOB1."""

    def allows(self, previous: str, tag: str) -> bool:
        return True


class _PerToken(Scheme):
    """Labels that mark no spans, such as parts of speech.

    Each token counts as a span of its own, which makes precision, recall and F1 all equal to
    token accuracy.
    """

    @property
    def unknown(self) -> None:
        return None  # `?` is a part of speech in some tag sets

    def split(self, tag: str) -> tuple[str, str | None]:
        return "", tag

    def tags(self, labels: Iterable[str]) -> list[str]:
        return list(labels)

    def continues(self, previous: str, tag: str) -> bool:
        return False

    def decode(self, tags: Sequence[str]) -> list[Span]:
        return [Span(position, position + 1, tag) for position, tag in enumerate(tags)]


TOKEN = _PerToken("token")
BARE = Scheme("bare")
IO = Scheme("io", "I-", "I-", "I-", "I-")
IOB1 = _Iob1("iob1", "I-", "I-", "I-", "I-")
BIO = Scheme("bio", "B-", "B-", "I-", "I-")
BIOES = Scheme("bioes", "S-", "B-", "I-", "E-")
BILOU = Scheme("bilou", "U-", "B-", "I-", "L-")
LENIENT = _Lenient("lenient", "B-", "B-", "I-", "I-")  # inside a model only; no file is in it

SCHEMES = {scheme.name: scheme for scheme in (TOKEN, BARE, IO, IOB1, BIO, BIOES, BILOU)}
