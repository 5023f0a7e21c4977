"""Finding words in scripts that leave no space between them, such as Chinese and Thai.

Each gap between two characters is judged alone, by logistic regression on the characters around it
and on the known words that end at it, start at it or cover it (Neubig, Nakata and Mori 2011).
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain, repeat

import numpy as np

from ner.corpus.tokenization import UNSPACED, Offsets, compile_pattern

MAX_GAPS = 400_000  # to learn from; the words of the rest are still known
LONGEST_WORD = 20
FOLDS = 10
SURE = -10  # in doubt, cut: a tagger can join the pieces of a name, but never part a word

# A gap that may lie inside a word: between letters, one of them of such a script.
_OPEN_GAP = compile_pattern(
    r"(?=[\p{L}\p{N}]) (?: (?<=<unspaced>\p{M}?) | (?<=[\p{L}\p{N}]) (?=<unspaced>) )",
    unspaced=UNSPACED,
)
_DIGITS_ALIKE = str.maketrans("123456789", "0" * 9)


@dataclass(frozen=True)
class Segmenter:
    """A positive sum of the `weights` of a gap's features puts a boundary there."""

    words: frozenset[str] = field(repr=False)
    weights: Mapping[str, int] = field(repr=False)

    @classmethod
    def learned_from(cls, sentences: Sequence[Sequence[str]]) -> "Segmenter | None":
        """From tokenized sentences, if enough of their tokens are words of such a script."""
        counts = Counter(chain.from_iterable(sentences))
        if sum(n for token, n in counts.items() if has_open_gap(token)) <= 0.02 * counts.total():
            return None
        size = -(-len(sentences) // FOLDS)
        folds = [sentences[start : start + size] for start in range(0, len(sentences), size)]
        words = [_words(fold) for fold in folds]
        folds_with = Counter(chain.from_iterable(words))
        numbers: dict[str, int] = {}
        rows, boundaries = [], []
        for fold, own in zip(folds, words, strict=True):
            # New text has unknown words, so each fold gets to know the others' words only.
            lexicon = _lexicon([w for w, count in folds_with.items() if count > (w in own)])
            for tokens in fold:
                if len(rows) >= MAX_GAPS:
                    break
                ends = set(accumulate(map(len, tokens)))
                for gap, features in _features("".join(tokens), lexicon):
                    rows.append([numbers.setdefault(name, len(numbers)) for name in features])
                    boundaries.append(gap in ends)
        fitted = _fit(np.array(rows), np.array(boundaries), len(numbers))
        tenths = zip(numbers, np.rint(10 * fitted).astype(int).tolist(), strict=True)
        return cls(
            frozenset(folds_with), {name: weight for name, weight in tenths if abs(weight) > 1}
        )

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


def has_open_gap(text: str) -> bool:
    """Whether a segmenter would have anything to decide."""
    return not text.isascii() and bool(_OPEN_GAP.search(text))


def _words(sentences: Sequence[Sequence[str]]) -> set[str]:
    tokens = set(chain.from_iterable(sentences))
    return {
        t.translate(_DIGITS_ALIKE) for t in tokens if len(t) <= LONGEST_WORD and has_open_gap(t)
    }


def _lexicon(words: Collection[str]) -> dict[str, bool]:
    """For each start of a word, whether it is a whole word."""
    starts = {word[:end]: False for word in words for end in range(2, len(word))}
    return starts | dict.fromkeys(words, True)


def _features(text: str, lexicon: Mapping[str, bool]) -> Iterator[tuple[int, list[str]]]:
    """Each open gap, with the names of its features."""
    gaps = [match.start() for match in _OPEN_GAP.finditer(text)]
    text = text.translate(_DIGITS_ALIKE)
    ending, starting, covering = (
        [0] * (len(text) + 1) for _ in range(3)
    )  # the longest word's size
    for start in range(len(text)):
        end = start + 2
        while end <= len(text) and (is_word := lexicon.get(text[start:end])) is not None:
            if is_word:
                starting[start] = size = min(end - start, 6)
                ending[end] = max(ending[end], size)
                for gap in range(start + 1, end):
                    covering[gap] = max(covering[gap], size)
            end += 1
    padded = f"   {text}   "
    for gap in gaps:
        a, b, c, d, e, f = padded[gap : gap + 6]  # the gap is between c and d
        known = f"{ending[gap]}{covering[gap]}{starting[gap]}"
        around = f"{covering[gap - 1] > 0:d}{covering[gap] > 0:d}{covering[gap + 1] > 0:d}"
        letters = [f"a{a}", f"b{b}", f"c{c}", f"d{d}", f"e{e}", f"f{f}"]
        pairs = [f"a{a}{b}", f"b{b}{c}", f"c{c}{d}", f"d{d}{e}", f"e{e}{f}"]
        words = [f"={known}", f"~{known}{around}", f"<{around}{c}", f">{around}{d}"]
        yield gap, [*letters, *pairs, f"b{b}{c}{d}", f"c{c}{d}{e}", *words]


def _fit(rows: np.ndarray, boundaries: np.ndarray, size: int) -> np.ndarray:
    """Logistic regression by AdaGrad. `rows` is [gaps, features], of numbers below `size`."""
    weights, squares = np.zeros(size), np.full(size, 0.5)
    random = np.random.default_rng(0)
    for _ in range(6):
        for batch in np.array_split(random.permutation(len(rows)), max(20, len(rows) // 500)):
            errors = (1 + np.tanh(weights[rows[batch]].sum(1) / 2)) / 2 - boundaries[batch]
            seen, places = np.unique(rows[batch].ravel(), return_inverse=True)
            gradient = np.bincount(places, errors.repeat(rows.shape[1]))
            squares[seen] += gradient**2
            weights[seen] -= 0.4 * gradient / np.sqrt(squares[seen])
    return weights
