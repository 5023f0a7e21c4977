"""The tags that a model predicts, and the way to and from those of the user's data."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ner.corpus.schemes import BIO, IOB1, OUTSIDE, SCHEMES, TOKEN, UNKNOWN, Scheme, Span
from ner.corpus.sentence import Corpus, order_labels
from ner.errors import DataError

UNLABELLED = -1  # the id of a tag that is unknown
MAX_TAGS = 2048  # time and memory grow with the square of their number


class TagSet:
    """Tag ids in the `inner` scheme; answers are written in `outer`, the training data's."""

    def __init__(self, labels: Iterable[str], outer: Scheme, inner: Scheme) -> None:
        self.labels, self.outer, self.inner = order_labels(labels), outer, inner
        self.tags = inner.tags(self.labels)

    @classmethod
    def empty(cls, outer: Scheme, setting: str) -> TagSet:
        if setting == "data" or outer is TOKEN:
            return cls((), outer, BIO if outer is IOB1 else outer)  # IOB1 opens spans in two ways
        return cls((), outer, SCHEMES[setting])

    def extended(self, train: Corpus) -> TagSet:
        """With the types of `train` added, and answering in its scheme."""
        outer, tags = train.scheme, {tag for sentence in train for tag in sentence.tags}
        labels = filter(None, (outer.split(tag)[1] for tag in tags))
        if (outer is TOKEN) != (self.inner is TOKEN):
            raise DataError("entities and labels for every token don't mix; leave out --init-from")
        inner = BIO if self.inner.merges and not outer.merges else self.inner
        grown = TagSet([*self.labels, *labels], outer, inner)
        if len(grown.tags) > MAX_TAGS:
            fits_bio = inner is not TOKEN and len(BIO.tags(grown.labels)) <= MAX_TAGS
            remedy = "train with --scheme bio" if fits_bio else "check --tag-column, or merge some"
            raise DataError(
                f"{len(grown.labels):,} labels need {len(grown.tags):,} tags, "
                f"and a model has at most {MAX_TAGS:,}; {remedy}"
            )
        return grown

    def vectorize(self, corpus: Corpus) -> np.ndarray:
        """[N] tag ids, where a type that the model lacks counts as the last tag, `O`."""
        ids = {tag: index for index, tag in enumerate(self.tags)} | {UNKNOWN: UNLABELLED}
        as_answered = corpus if corpus.scheme is self.outer else corpus.in_scheme(self.outer)
        sentences = as_answered.in_scheme(self.inner)
        last = len(self.tags) - 1
        return np.array([ids.get(tag, last) for s in sentences for tag in s.tags], np.int32)

    def allowed(self, corpus: Corpus, labels: np.ndarray) -> np.ndarray:
        """[N, K]: the tags that each token may have, by its label or else by what was denied.

        Only a tag that is a whole span by itself, as in BIOES, can be ruled out on its own.
        """
        allowed = (labels[:, None] == np.arange(len(self.tags))) | (labels[:, None] == UNLABELLED)
        inner, first = self.inner, 0
        for sentence in corpus if inner.single != inner.first else ():
            for start, end, label in sentence.denied:
                if end - start == 1 and label in self.labels and labels[first + start] < 0:
                    allowed[first + start, self.tags.index(inner.single + label)] = False
            first += len(sentence.tokens)
        return allowed

    def forget_across(self, labels: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        """`labels`, less the spans that a cut before one of these tokens would leave in two."""
        goes_on = self.continues()[np.roll(labels, 1), labels] & (labels != UNLABELLED)
        spans = np.cumsum(~goes_on)
        return np.where(np.isin(spans, spans[cuts[goes_on[cuts]]]), UNLABELLED, labels)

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
        return self._for_pairs(self.inner.continues)

    def same_type(self) -> np.ndarray:
        """[K, K]: whether two tags are of one type, or both of none."""
        types = [self.inner.split(tag)[1] or "" for tag in self.tags]
        numbers = np.unique(types, return_inverse=True)[1]
        return np.equal.outer(numbers, numbers)

    def rules(self, constraints: bool = True) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which tags may follow each other [K, K], start a sentence [K] and end it [K]."""
        allows = self.inner.allows if constraints else lambda *_: True
        pairs = self._for_pairs(allows)
        if constraints and self.outer.merges:  # an answer could not keep touching spans apart
            touching = self.same_type() & np.not_equal(self.tags, OUTSIDE)
            pairs &= ~touching | self.continues()
        first = np.array([allows(OUTSIDE, tag) for tag in self.tags])
        return pairs, first, np.array([allows(tag, OUTSIDE) for tag in self.tags])

    def _for_pairs(self, rule: Callable[[str, str], bool]) -> np.ndarray:
        """A scheme's rule for all [K, K] pairs. It treats types alike, so two stand in for all."""
        split = map(self.inner.split, self.tags)
        stand_ins = [OUTSIDE if label is None else prefix + "{}" for prefix, label in split]
        forms, rows = np.unique(stand_ins, return_inverse=True)

        def table(other: str) -> np.ndarray:
            found = [[rule(a.format("X"), b.format(other)) for b in forms] for a in forms]
            return np.array(found)[rows][:, rows]

        return np.where(self.same_type(), table("X"), table("Y"))
