"""Which texts to label next: those that settle most of a model's doubt for the least reading."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, islice, pairwise
from typing import NamedTuple

from ner.corpus.cutting.fitting import labelled_texts
from ner.corpus.formats.exports import as_texts
from ner.corpus.sentence import Corpus, LabelledText, Sentence
from ner.corpus.unlabelled import in_chunks, letters
from ner.tagger import Tagger

OPENING_COST = 5  # of one more text, as so many tokens to read
LEFT_IN_DOUBT = 0.2  # the share of a word's worth that remains once a text with it is picked
NEAR_COPY = 0.6  # of a text's pairs of neighbouring words, this share is in the other


class Candidate(NamedTuple):
    """A raw text, or one sentence of a tokenized corpus."""

    corpus: Corpus  # that it is part of
    sentences: Sequence[Sentence]
    doubts: dict[str, float]  # for each word, the chance that its likeliest tag is wrong

    @property
    def tokens(self) -> list[str]:
        return [token for sentence in self.sentences for token in sentence.tokens]


def pick(
    tagger: Tagger, pool: Sequence[Corpus], top: int, done: Corpus | None = None
) -> list[LabelledText]:
    """The `top` texts, with the tagger's guesses. None is among those that are `done`."""
    return [_with_guesses(tagger, each) for each in islice(best_first(tagger, pool, done), top)]


def best_first(
    tagger: Tagger, pool: Sequence[Corpus], done: Corpus | None = None
) -> Iterator[Candidate]:
    """Greedily, by the worth of a text's doubtful words for each token that it has.

    A word is worth more the more doubt it causes all over the pool, and less with each picked text
    that has it. So the picks are neither oddities nor all alike.
    """
    known = set(map(letters, done or ()))
    candidates = [each for corpus in pool for each in _candidates(tagger, corpus)]
    candidates = [each for each in candidates if not known.issuperset(map(letters, each.sentences))]
    worth: dict[str, float] = defaultdict(lambda: 1.0)
    for candidate in candidates:
        for word, doubt in candidate.doubts.items():
            worth[word] += doubt

    def entry(index: int) -> tuple[float, int]:
        gain = sum(doubt * worth[word] for word, doubt in candidates[index].doubts.items())
        return -gain / (len(candidates[index].tokens) + OPENING_COST), index

    # Gains only fall, so an old one is a bound, and only the first in the queue needs a new one.
    queue, picked = sorted(map(entry, range(len(candidates)))), _Picked()
    while queue:
        fresh = entry(heapq.heappop(queue)[1])
        if queue and queue[0] < fresh:
            heapq.heappush(queue, fresh)
        elif picked.admits((candidate := candidates[fresh[1]]).tokens):
            for word in candidate.doubts:
                worth[word] *= LEFT_IN_DOUBT
            yield candidate


def _candidates(tagger: Tagger, corpus: Corpus) -> Iterator[Candidate]:
    corpus = tagger.cutter.for_tagging(corpus)
    found = chain.from_iterable(map(tagger.probabilities, in_chunks(corpus)))
    rows = enumerate(zip(corpus, found, strict=True))
    for _, text in groupby(rows, lambda row: row[1][0].document if corpus.texts else row[0]):
        sentences, doubts = [], dict[str, float]()
        for _, (sentence, probabilities) in text:
            sentences.append(sentence)
            for word, best in zip(sentence.tokens, probabilities.max(axis=1).tolist(), strict=True):
                doubts[word] = max(1 - best, doubts.get(word, 0.0))
        yield Candidate(corpus, sentences, doubts)


class _Picked:
    """The texts picked so far, indexed by their pairs of words to find near-copies quickly."""

    def __init__(self) -> None:
        self.sizes: list[int] = []
        self.texts_with: dict[tuple[str, str], list[int]] = defaultdict(list)

    def admits(self, tokens: Sequence[str]) -> bool:
        """Add a text, unless it is nearly one that is here already."""
        pairs = _pairs(tokens)
        shared = Counter(text for pair in pairs for text in self.texts_with.get(pair, ()))
        if any(n >= NEAR_COPY * max(len(pairs), self.sizes[text]) for text, n in shared.items()):
            return False
        for pair in pairs:
            self.texts_with[pair].append(len(self.sizes))
        self.sizes.append(len(pairs))
        return True


def _pairs(tokens: Sequence[str]) -> Collection[tuple[str, str]]:
    """Letter case, the values of numbers and punctuation make no text a new one."""
    words = [token.casefold() if any(map(str.isalpha, token)) else "" for token in tokens]
    return set(pairwise(["", *filter(None, words), ""]))


def _with_guesses(tagger: Tagger, candidate: Candidate) -> LabelledText:
    alone = replace(candidate.corpus, sentences=candidate.sentences)
    tagged = tagger.tag_corpus(alone)
    (text,) = labelled_texts(tagged) if tagged.texts else as_texts(tagged)
    return text
