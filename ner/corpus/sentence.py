"""Sentences and the corpus that holds them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, groupby
from numbers import Integral
from typing import Any, NamedTuple, overload

from ner.corpus.schemes import UNKNOWN, Scheme, Span

# The assignment's types keep its order in every table; all others follow alphabetically.
_FAMILIAR_LABELS = ("PER", "ORG", "LOC", "MISC")


def order_labels(labels: Iterable[str]) -> list[str]:
    """The distinct types, in the order that tables and models list them."""
    distinct = set(labels)
    familiar = [label for label in _FAMILIAR_LABELS if label in distinct]
    return familiar + sorted(distinct.difference(familiar))


class Columns(Mapping[str, Sequence[str]]):
    """A sentence's other columns. Few are ever asked for, so all sentences share one index."""

    __slots__ = ("_cells", "_places")

    def __init__(self, places: Mapping[str, Any], cells: Any) -> None:
        self._places, self._cells = places, cells

    def __getitem__(self, key: str) -> Sequence[str]:
        return list(map(str, self._cells[self._places[key]]))

    def __contains__(self, key: object) -> bool:
        return key in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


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
    fields: Mapping[str, Any] | None = None  # what else its record held

    def part(self, start: int, end: int) -> LabelledText:
        """A stretch of the text, with the labels that lie in it."""

        def inside(spans: Sequence[Span]) -> list[Span]:
            cut = (Span(max(a, start) - start, min(b, end) - start, label) for a, b, label in spans)
            return [span for span in cut if span.start < span.end]

        unknown = [(a, b) for a, b, _ in inside([Span(a, b, "") for a, b in self.unknown])]
        return self._replace(
            text=self.text[start:end],
            spans=inside(self.spans),
            denied=inside(self.denied),
            unknown=unknown,
        )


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
    losses: Sequence[Problem] = ()  # what could not be kept, or had to be guessed at
    tag_error: str = ""  # why it has no tags, where it seems meant to have some


@dataclass(frozen=True, repr=False)
class Corpus:
    """Sentences whose tags follow one scheme."""

    sentences: Sequence[Sentence]
    scheme: Scheme
    source: str = "the data"  # how messages name it
    origin: Origin = field(default=Origin(), compare=False)
    # Of raw text: what the sentences were cut from. A sentence's `document` is an index here.
    texts: Sequence[LabelledText] = field(default=(), compare=False, repr=False)
    # The `document` numbers that only stand for a file with no boundaries, whose sentences may be
    # unrelated. It is given where a corpus was cut or joined, as the numbers then no longer tell.
    unmarked: frozenset[int] | None = field(default=None, compare=False)

    def __len__(self) -> int:
        return len(self.sentences)

    def __iter__(self) -> Iterator[Sentence]:
        return iter(self.sentences)

    def __repr__(self) -> str:
        tokens = sum(len(sentence.tokens) for sentence in self)
        size = f"{len(self):,} sentences, {tokens:,} tokens"
        return f"Corpus({self.source!r}, {size}, scheme={self.scheme.name!r})"

    @property
    def shape(self) -> tuple[int]:
        """By this scikit-learn knows to pick sentences with an array, and so gets a corpus back."""
        return (len(self),)

    @overload
    def __getitem__(self, key: int) -> Sentence: ...

    @overload
    def __getitem__(self, key: slice | Iterable[Any]) -> Corpus: ...

    def __getitem__(self, key: Any) -> Sentence | Corpus:
        """A sentence by its index; or a corpus, by a slice, by indices or by a mask."""
        if isinstance(key, tuple) and key[1:] == (...,):  # as scikit-learn asks
            key = key[0]
        if isinstance(key, Integral):
            return self.sentences[int(key)]
        every = range(len(self))
        picks = (
            every[key] if isinstance(key, slice) else list(getattr(key, "tolist", lambda: key)())
        )
        if picks and isinstance(picks[0], bool):
            picks = [index for index, kept in zip(every, picks, strict=True) if kept]
        indices = [every[pick] for pick in picks]
        if self.texts:
            return self._with_own_texts(indices)
        return self.part([self.sentences[index] for index in indices])

    def part(self, sentences: Sequence[Sentence]) -> Corpus:
        """Some of its sentences. A document stays one, even if no other is left."""
        return replace(self, sentences=sentences, unmarked=self.not_documents)

    def _with_own_texts(self, indices: Sequence[int]) -> Corpus:
        """These sentences, with no more of the raw text than theirs: it may be cut again."""
        sentences: list[Sentence] = []
        texts: list[LabelledText] = []
        places = self._places()
        steps = enumerate(indices)
        for (_, document), run in groupby(steps, lambda p: (p[1] - p[0], self[p[1]].document)):
            together = [index for _, index in run]
            text = self.texts[document]
            start, end = places[together[0]][0], places[together[-1]][1]
            whole = not text.text[:start].strip() and not text.text[end:].strip()
            sentences += [replace(self[index], document=len(texts)) for index in together]
            texts.append(text if whole else text.part(start, end))
        return replace(self, sentences=sentences, texts=texts)

    def _places(self) -> list[tuple[int, int]]:
        """Where each sentence starts and ends in its raw text."""
        places = []
        for document, sentences in groupby(self, lambda sentence: sentence.document):
            text, end = self.texts[document].text, 0
            for sentence in sentences:
                start = text.find(sentence.tokens[0], end)
                for token in sentence.tokens:
                    end = text.find(token, end) + len(token)
                places.append((start, end))
        return places

    def spans(self) -> list[list[Span]]:
        """Each sentence's spans."""
        return [self.scheme.decode(sentence.tags) for sentence in self]

    def count_spans(self) -> int:
        return sum(map(len, self.spans()))

    def place(self, sentence: Sentence) -> str:
        """Where a sentence stands, for a message."""
        return f"{self.source}, line {sentence.line}" if sentence.line else self.source

    @cached_property
    def not_documents(self) -> frozenset[int]:
        """`unmarked`, or else the one number of tokens that have no boundary between them."""
        if self.unmarked is not None:
            return self.unmarked
        numbers = frozenset(sentence.document for sentence in self)
        return frozenset() if self.texts or len(numbers) > 1 else numbers

    def documents(self) -> list[int]:
        """Each sentence's document, where one in none stands alone; empty if none is known."""
        numbers, unmarked = [sentence.document for sentence in self], self.not_documents
        if unmarked.issuperset(numbers):
            return []
        unused = count(max(numbers) + 1)
        return [next(unused) if number in unmarked else number for number in numbers]

    def with_tags(self, tags: Iterable[Sequence[str]], scheme: Scheme) -> Corpus:
        """The same text under other tags, such as a tagger's guesses."""
        sentences = [
            Sentence(s.tokens, new, s.line, s.document, s.lines, s.denied, s.columns)
            for s, new in zip(self, tags, strict=True)
        ]
        return replace(self, sentences=sentences, scheme=scheme)

    def in_scheme(self, scheme: Scheme) -> Corpus:
        """The same spans, written in another scheme. What was unknown stays so."""

        def rewritten(old: Sequence[str]) -> list[str]:
            new = scheme.encode(self.scheme.decode(old), len(old))
            if self.scheme.unknown in old:
                return [UNKNOWN if a == UNKNOWN else b for a, b in zip(old, new, strict=True)]
            return new

        return self.with_tags((rewritten(sentence.tags) for sentence in self), scheme)
