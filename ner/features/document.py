"""What the rest of its document says of a word, after Chieu and Ng 2002.

A headline's BUSH or a bare "Bush" is easy once the text also has "President Bush said", or "a
bush". A sentence that stands alone gets zeros.
"""

from dataclasses import dataclass

import numpy as np

from ner.config import Config, reads
from ner.features.feature import Feature, Saved, Sources
from ner.features.vectors.frozen import FrozenVectors
from ner.preprocessing.batching import Examples
from ner.preprocessing.words import FIRST_WORD, Text, distinct

LONGEST = 200  # sentences; a longer document is read in parts
SPELLINGS = 8  # the ways to write a word that `_spellings` tells apart
NEIGHBOUR_SIZE, TOPIC_SIZE = 48, 16


@reads()
@dataclass(frozen=True)
class Document(Feature):
    """For a word with a capital: how its other mentions are written, and which words stand beside
    them. For every word: the document's topic. The last two need frozen vectors."""

    name = "document"
    main_axes: np.ndarray  # [D, n]: the frozen vectors' main axes, scaled to equal variance
    centre: np.ndarray  # [n]

    @classmethod
    def create(cls, config: Config, train: Text, sources: Sources) -> Document | None:
        if not config.document_size or not len(_in_documents(train)[0]):
            return None
        frozen = [each for each in sources.features if isinstance(each, FrozenVectors)]
        if not frozen:
            return cls(np.zeros((0, 0), np.float32), np.zeros(0, np.float32))
        vectors, weights = frozen[0].vectorize(train.words), np.sqrt(train.counts())
        covariance = np.atleast_2d(np.cov(vectors.T, aweights=weights, ddof=0))
        variances, axes = np.linalg.eigh(covariance)  # by rising variance
        axes = np.flip(axes / np.sqrt(variances.clip(0.01)), axis=1)[:, :NEIGHBOUR_SIZE]
        centre = np.average(vectors, 0, weights) @ axes
        return cls(axes.astype(np.float32), centre.astype(np.float32))

    def featurize(self, config: Config, text: Text, examples: Examples) -> Examples:
        n, topic_size = len(self.centre), min(len(self.centre), TOPIC_SIZE)
        found = np.zeros((len(text.tokens), SPELLINGS + 2 * n + topic_size), np.float32)
        places, documents = _in_documents(text)
        if len(places):
            no_vectors = np.zeros((len(text.rows), 0), np.float32)
            vectors = examples.per_word.get(FrozenVectors.name, no_vectors)[FIRST_WORD:]
            vectors = vectors @ self.main_axes - self.centre  # [words, n]
            names, said = _other_mentions(text, places, documents, vectors)
            found[names, : SPELLINGS + 2 * n] = said
            sizes = np.bincount(documents)[:, None].astype(np.float32)
            topics = _sums(vectors[text.tokens[places], :topic_size], documents) / sizes
            found[places, SPELLINGS + 2 * n :] = 2 * topics[documents]
        return examples.with_arrays(document=found)

    def save(self) -> Saved:
        return {"axes": self.main_axes, "centre": self.centre}

    @classmethod
    def load(cls, saved: Saved) -> Document:
        return cls(saved["axes"], saved["centre"])


def _in_documents(text: Text) -> tuple[np.ndarray, np.ndarray]:
    """The tokens whose document has other sentences too, and for each a number of that document."""
    if len(text.documents) < 2:
        return np.zeros(0, int), np.zeros(0, int)
    sentences = np.flatnonzero(text.lengths)
    numbers, steps = np.asarray(text.documents, int)[sentences], np.arange(len(sentences))
    opens = np.diff(numbers, prepend=numbers[:1] - 1) != 0
    opens |= (steps - np.maximum.accumulate(steps * opens)) % LONGEST == 0
    alone = opens & np.append(opens[1:], True)
    lengths = text.lengths[sentences]
    places = np.flatnonzero(np.repeat(~alone, lengths))
    return places, np.repeat(np.cumsum(opens & ~alone) - 1, lengths)[places]


def _other_mentions(
    text: Text, places: np.ndarray, documents: np.ndarray, vectors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Those of these tokens that have a capital, and what other mentions of their word say."""
    words, sentences = (
        text.tokens[places],
        np.repeat(range(len(text.lengths)), text.lengths)[places],
    )
    first = np.diff(sentences, prepend=-1) > 0
    last = np.roll(first, -1)
    cases = [(w[:1].isupper(), w.isupper(), w.islower(), w != w.upper()) for w in text.words]
    capital, all_capitals, lower, any_lower = np.array(cases)[words].T
    headline = np.bincount(sentences, any_lower)[sentences] == 0

    chosen = capital & ~first & ~headline  # a capital that neither place nor style called for
    spellings = [
        lower,
        chosen & ~all_capitals,
        chosen & all_capitals,
        capital & first & ~headline,
        capital & headline,
        capital & np.roll(chosen, 1) & ~first,  # the end or middle of a longer name
        capital & np.roll(chosen, -1) & ~last,
        chosen & ~np.roll(capital, 1) & ~(np.roll(capital, -1) & ~last),  # a name on its own
    ]
    forms = distinct(word.lower() for word in text.words)[1][words]
    mentions = documents * len(text.words) + forms  # equal for one word in one document
    names = np.flatnonzero(capital)
    written = _sums_of_others(np.stack(spellings, axis=1).astype(np.float32), mentions)[names] > 0

    weights = np.where(headline[names, None], np.float32(0.3), np.float32(1))
    before = vectors[np.roll(words, 1)[names]] * ~first[names, None]
    after = vectors[np.roll(words, -1)[names]] * ~last[names, None]
    beside = _sums_of_others(np.hstack([before, after]) * weights, mentions[names])
    # Between the mean and the sum, so that many mentions say more than one.
    beside /= np.maximum(_sums_of_others(weights, mentions[names]), 1) ** 0.75
    return places[names], np.hstack([2 * written.astype(np.float32), 0.7 * beside])


def _sums(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The sum of the rows of each group; groups are numbered from 0 with no gap."""
    order = np.argsort(groups, kind="stable")
    return np.add.reduceat(values[order], np.flatnonzero(np.diff(groups[order], prepend=-1)))


def _sums_of_others(values: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """For each row, the sum of the other rows that have its key."""
    groups = np.unique(keys, return_inverse=True)[1]
    return _sums(values, groups)[groups] - values
