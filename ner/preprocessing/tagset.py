"""The tags that a model predicts, and the way to and from those of the user's data."""

from collections.abc import Iterable, Sequence

import numpy as np

from ner.corpus.schemes import BIO, IOB1, OUTSIDE, SCHEMES, TOKEN, Scheme, Span
from ner.corpus.sentence import Corpus, order_labels
from ner.errors import DataError


class TagSet:
    """Tag ids in the `inner` scheme; answers are written in `outer`, the training data's."""

    def __init__(self, labels: Iterable[str], outer: Scheme, inner: Scheme) -> None:
        self.labels, self.outer, self.inner = order_labels(labels), outer, inner
        self.tags = inner.tags(self.labels)

    @classmethod
    def empty(cls, outer: Scheme, setting: str) -> "TagSet":
        if setting == "data" or outer is TOKEN:
            return cls((), outer, BIO if outer is IOB1 else outer)  # IOB1 opens spans in two ways
        return cls((), outer, SCHEMES[setting])

    def extended(self, labels: Iterable[str], outer: Scheme) -> "TagSet":
        """With more types, and answering in another scheme."""
        if (outer is TOKEN) != (self.inner is TOKEN):
            raise DataError("entities and labels for every token don't mix; leave out --init-from")
        inner = BIO if self.inner.merges and not outer.merges else self.inner
        return TagSet([*self.labels, *labels], outer, inner)

    def vectorize(self, corpus: Corpus) -> np.ndarray:
        """[N] tag ids, where a type that the model lacks counts as the last tag, `O`."""
        ids = {tag: index for index, tag in enumerate(self.tags)}
        as_answered = corpus if corpus.scheme is self.outer else corpus.in_scheme(self.outer)
        sentences = as_answered.in_scheme(self.inner)
        last = len(ids) - 1
        return np.array([ids.get(tag, last) for s in sentences for tag in s.tags], np.int32)

    def answer(self, path: Sequence[int]) -> list[str]:
        """One sentence's tag ids as tags of the outer scheme."""
        if self.inner is self.outer:
            return [self.tags[index] for index in path]
        return self.outer.encode(self.spans(path), len(path))

    def spans(self, path: Sequence[int]) -> list[Span]:
        """One sentence's tag ids as spans."""
        return self.inner.decode([self.tags[index] for index in path])

    def continues(self) -> np.ndarray:
        """[K, K]: whether the column's tag goes on with the span of the row's."""
        return np.array([[self.inner.continues(a, b) for b in self.tags] for a in self.tags])

    def rules(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which tags may follow each other [K, K], start a sentence [K] and end it [K]."""
        allows = self.inner.allows
        pairs = np.array([[allows(a, b) for b in self.tags] for a in self.tags])
        if self.outer.merges:  # an answer could not keep touching spans of one type apart
            types = np.array([self.inner.split(tag)[1] for tag in self.tags])
            touching = (types[:, None] == types) & np.not_equal(self.tags, OUTSIDE)
            pairs &= ~touching | self.continues()
        first = np.array([allows(OUTSIDE, tag) for tag in self.tags])
        return pairs, first, np.array([allows(tag, OUTSIDE) for tag in self.tags])
