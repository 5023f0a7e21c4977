"""Finding words in scripts that leave no space between them, such as Chinese and Thai.

Each gap between two characters is judged alone, by logistic regression on the characters around it
and on the known words that end at it, start at it or cover it (Neubig, Nakata and Mori 2011).
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain, count, pairwise, repeat
from typing import NamedTuple

import numpy as np

from ner.corpus.tokenization import UNSPACED, Offsets, compile_pattern

MAX_GAPS = 400_000  # to learn from; the words of the rest are still known
LONGEST_WORD = 20
FOLDS = 5
EPOCHS = 5
SURE = -10  # in doubt, cut: a tagger can join the pieces of a name, but never part a word

# A gap that may lie inside a word: between letters, one of them of such a script.
_OPEN_GAP = compile_pattern(
    r"(?=[\p{L}\p{N}]) (?: (?<=<unspaced>\p{M}?) | (?<=[\p{L}\p{N}]) (?=<unspaced>) )",
    unspaced=UNSPACED,
)
_DIGITS_ALIKE = str.maketrans("123456789", "0" * 9)


@dataclass(frozen=True)
class Segmenter:
    """A gap is a boundary unless the `weights` of its features add up to less than `SURE`."""

    words: frozenset[str] = field(repr=False)
    weights: Mapping[str, int] = field(repr=False)

    @classmethod
    def learned_from(cls, sentences: Sequence[Sequence[str]]) -> "Segmenter | None":
        """From tokenized sentences, if enough of their tokens are words of such a script."""
        if not _are_words(sentences):
            return None
        gaps = _Gaps.of(sentences)
        weights = zip(gaps.names, gaps.fitted(gaps.folds >= 0).tolist(), strict=True)
        return cls(frozenset(_words(sentences)), {n: w for n, w in weights if abs(w) > 1})

    def joined(self, text: str, tokens: list[Offsets]) -> list[Offsets]:
        """The tokens of a stretch between two spaces, with the characters of each word joined."""
        if len(tokens) < 2:
            return tokens
        first, weight = tokens[0][0], self.weights.get
        gaps = _features(text[first : tokens[-1][1]], self._known)
        shut = {first + gap for gap, names in gaps if sum(map(weight, names, repeat(0))) < SURE}
        words: list[Offsets] = []
        for start, end in tokens:
            words.append((words.pop()[0] if start in shut else start, end))
        return words

    @cached_property
    def _known(self) -> dict[str, bool]:
        return _lexicon(self.words)


def trial_cuts(sentences: Sequence[Sequence[str]]) -> dict[int, list[Offsets]]:
    """By its number, each sentence that a segmenter of the other sentences would cut wrongly.

    The offsets are those of its tokens written with no spaces.
    """
    if not _are_words(sentences):
        return {}
    gaps = _Gaps.of(sentences)
    wrong: dict[int, set[int]] = defaultdict(set)
    for fold in np.unique(gaps.folds):
        own = gaps.folds == fold
        cut = gaps.fitted(~own)[gaps.features[own]].sum(1) >= SURE
        for number, gap in gaps.places[own][cut != gaps.boundaries[own]].tolist():
            wrong[number].add(gap)
    ends = {number: set(accumulate(map(len, sentences[number]))) for number in wrong}
    return {number: list(pairwise([0, *sorted(ends[number] ^ wrong[number])])) for number in wrong}


class _Gaps(NamedTuple):
    """The G open gaps of some sentences, to learn from."""

    names: list[str]  # of the features, by number
    features: np.ndarray  # [G, features of a gap]
    boundaries: np.ndarray  # [G], whether a word ends there
    folds: np.ndarray  # [G]
    places: np.ndarray  # [G, 2], the sentence and the offset in it

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]]) -> "_Gaps":
        size = -(-len(sentences) // FOLDS)
        words = [_words(sentences[at : at + size]) for at in range(0, len(sentences), size)]
        folds_with = Counter(chain.from_iterable(words))
        numbers: dict[str, int] = defaultdict(count().__next__)
        features, boundaries, places = [], [], []
        for number, tokens in enumerate(sentences):
            if number % size == 0:  # new text has new words, so a fold knows only the others'
                own = words[number // size]
                lexicon = _lexicon([word for word, n in folds_with.items() if n > (word in own)])
            ends = set(accumulate(map(len, tokens)))
            for gap, names in _features("".join(tokens), lexicon):
                features.append([*map(numbers.__getitem__, names)])
                boundaries.append(gap in ends)
                places.append((number, gap))
            if len(places) >= MAX_GAPS:
                break
        where = np.array(places)
        return cls([*numbers], np.array(features), np.array(boundaries), where[:, 0] // size, where)

    def fitted(self, chosen: np.ndarray) -> np.ndarray:
        """Each feature's weight in tenths, by logistic regression on the chosen gaps."""
        weights, squares = np.zeros(len(self.names)), np.full(len(self.names), 0.5)
        random, rows = np.random.default_rng(0), np.flatnonzero(chosen)
        for _ in range(EPOCHS):
            for batch in np.array_split(random.permutation(rows), max(20, len(rows) // 500)):
                features = self.features[batch]
                errors = (1 + np.tanh(weights[features].sum(1) / 2)) / 2 - self.boundaries[batch]
                seen, places = np.unique(features.ravel(), return_inverse=True)
                gradient = np.bincount(places, errors.repeat(features.shape[1]))
                squares[seen] += gradient**2
                weights[seen] -= 0.4 * gradient / np.sqrt(squares[seen])  # AdaGrad
        return np.rint(10 * weights).astype(int)


def _are_words(sentences: Sequence[Sequence[str]]) -> bool:
    counts = Counter(chain.from_iterable(sentences))
    return sum(n for token, n in counts.items() if _has_open_gap(token)) > 0.02 * counts.total()


def _has_open_gap(text: str) -> bool:
    return not text.isascii() and bool(_OPEN_GAP.search(text))


def _words(sentences: Sequence[Sequence[str]]) -> set[str]:
    tokens = set(chain.from_iterable(sentences))
    return {
        t.translate(_DIGITS_ALIKE) for t in tokens if len(t) <= LONGEST_WORD and _has_open_gap(t)
    }


def _lexicon(words: Collection[str]) -> dict[str, bool]:
    """For each start of a word, whether it is a whole word."""
    starts = {word[:end]: False for word in words for end in range(2, len(word))}
    return starts | dict.fromkeys(words, True)


def _features(text: str, lexicon: Mapping[str, bool]) -> Iterator[tuple[int, list[str]]]:
    """Each open gap, with the names of its features."""
    gaps = [match.start() for match in _OPEN_GAP.finditer(text)]
    text = text.translate(_DIGITS_ALIKE)
    # For each gap, the size of the longest such word.
    ending, starting, covering = ([0] * (len(text) + 1) for _ in range(3))
    for start in range(len(text)):
        end = start + 2
        while end <= len(text) and (is_word := lexicon.get(text[start:end])) is not None:
            if is_word:
                starting[start] = size = min(end - start, 6)
                ending[end] = max(ending[end], size)
                for gap in range(start + 1, end):
                    covering[gap] = max(covering[gap], size)
            end += 1
    padded = list(f"   {text}   ")
    for gap in gaps:
        a, b, c, d, e, f = padded[gap : gap + 6]  # the gap is between c and d
        known = f"{ending[gap]}{covering[gap]}{starting[gap]}"
        around = f"{covering[gap - 1] > 0:d}{covering[gap] > 0:d}{covering[gap + 1] > 0:d}"
        letters = [f"a{a}", f"b{b}", f"c{c}", f"d{d}", f"e{e}", f"f{f}"]
        pairs = [f"a{a}{b}", f"b{b}{c}", f"c{c}{d}", f"d{d}{e}", f"e{e}{f}"]
        words = [f"={known}", f"~{known}{around}", f"<{around}{c}", f">{around}{d}"]
        yield gap, [*letters, *pairs, f"b{b}{c}{d}", f"c{c}{d}{e}", *words]
