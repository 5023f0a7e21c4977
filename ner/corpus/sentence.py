"""Sentences and the corpus that holds them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ner.corpus.schemes import Scheme, Span

# The assignment's types keep its order in every table; all others follow alphabetically.
_FAMILIAR_LABELS = ("PER", "ORG", "LOC", "MISC")


def order_labels(labels: Iterable[str]) -> list[str]:
    """The distinct types, in the order that tables and models list them."""
    distinct = set(labels)
    familiar = [label for label in _FAMILIAR_LABELS if label in distinct]
    return familiar + sorted(distinct.difference(familiar))


@dataclass(frozen=True, slots=True)
class Sentence:
    """Tokens and their tags as the source wrote them; unlabelled text has no tags."""

    tokens: Sequence[str]
    tags: Sequence[str] = ()
    line: int = 0  # where it starts in its file, from 1
    document: int = 0  # sentences of one document share this number
    lines: Sequence[int] = field(default=(), compare=False, repr=False)  # each token's, if its own
    denied: Sequence[Span] = ()  # spans among its unknown tags that are known to be no such entity
    # The file's other columns, by their number from 1 and by their name in lower case.
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict, compare=False, repr=False)

    def line_of(self, position: int) -> int:
        """The line of its file that holds a token."""
        return self.lines[position] if self.lines else self.line


class LabelledText(NamedTuple):
    """Raw text with spans that count its code points. It may be cut in more than one way."""

    text: str
    spans: Sequence[Span]
    line: int = 0
    denied: Sequence[Span] = ()  # known to be no such entity
    unknown: Sequence[tuple[int, int]] = ()  # stretches where no span does not mean no entity


class Problem(NamedTuple):
    """Something in a file that would spoil a run, though the file can be read."""

    kind: str
    line: int
    detail: str


@dataclass(frozen=True)
class Origin:
    """How a file was understood, and what of it the sentences do not hold."""

    format: str = "memory"
    layout: str = ""  # in words: where tokens and tags were found
    unused: Sequence[str] = ()  # in words: other columns, comments and the like
    losses: Sequence[Problem] = ()  # labels that could not be kept
    tag_error: str = ""  # why it has no tags, where it seems meant to have some


@dataclass(frozen=True)
class Corpus:
    """Sentences whose tags follow one scheme."""

    sentences: Sequence[Sentence]
    scheme: Scheme
    source: str = "the data"  # how messages name it
    origin: Origin = field(default=Origin(), compare=False)
    # Of raw text: what the sentences were cut from. A sentence's `document` is an index here.
    texts: Sequence[LabelledText] = field(default=(), compare=False, repr=False)

    def __len__(self) -> int:
        return len(self.sentences)

    def __iter__(self) -> Iterator[Sentence]:
        return iter(self.sentences)

    def spans(self) -> list[list[Span]]:
        """Each sentence's spans."""
        return [self.scheme.decode(sentence.tags) for sentence in self]

    def place(self, sentence: Sentence) -> str:
        """Where a sentence stands, for a message."""
        return f"{self.source}, line {sentence.line}" if sentence.line else self.source

    def documents(self) -> list[int]:
        """Each sentence's document; empty if no boundary is marked, as then none is known."""
        numbers = [sentence.document for sentence in self]
        return numbers if len(set(numbers)) > 1 else []

    def with_tags(self, tags: Iterable[Sequence[str]], scheme: Scheme) -> "Corpus":
        """The same text under other tags, such as a tagger's guesses."""
        sentences = [
            Sentence(s.tokens, new, s.line, s.document, s.lines, s.denied, s.columns)
            for s, new in zip(self, tags, strict=True)
        ]
        return replace(self, sentences=sentences, scheme=scheme)

    def in_scheme(self, scheme: Scheme) -> "Corpus":
        """The same spans, written in another scheme."""
        pairs = zip(self, self.spans(), strict=True)
        return self.with_tags((scheme.encode(spans, len(s.tags)) for s, spans in pairs), scheme)
