"""Sentences and the corpus that holds them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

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


@dataclass(frozen=True)
class Corpus:
    """Sentences whose tags follow one scheme."""

    sentences: Sequence[Sentence]
    scheme: Scheme
    source: str = "the data"  # how messages name it

    def __len__(self) -> int:
        return len(self.sentences)

    def __iter__(self) -> Iterator[Sentence]:
        return iter(self.sentences)

    def spans(self) -> list[list[Span]]:
        """Each sentence's spans."""
        return [self.scheme.decode(sentence.tags) for sentence in self]

    def with_tags(self, tags: Iterable[Sequence[str]], scheme: Scheme) -> "Corpus":
        """The same text under other tags, such as a tagger's guesses."""
        sentences = [
            Sentence(sentence.tokens, new, sentence.line, sentence.document)
            for sentence, new in zip(self, tags, strict=True)
        ]
        return replace(self, sentences=sentences, scheme=scheme)

    def in_scheme(self, scheme: Scheme) -> "Corpus":
        """The same spans, written in another scheme."""
        pairs = zip(self, self.spans(), strict=True)
        return self.with_tags((scheme.encode(spans, len(s.tags)) for s, spans in pairs), scheme)
