"""Finding words in scripts that leave no space between them, such as Chinese and Thai.

Each gap between two characters is judged alone, by logistic regression on the characters around it
and on the known words that end at it, start at it or cover it (Neubig, Nakata and Mori 2011).
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat

from ner.corpus.cutting.tokenization import UNSPACED, Offsets, compile_pattern

SURE = -10  # in doubt, cut: a tagger can join the pieces of a name, but never part a word

# A gap that may lie inside a word: between letters, one of them of such a script.
_OPEN_GAP = compile_pattern(
    r"(?=[\p{L}\p{N}]) (?: (?<=<unspaced>\p{M}?) | (?<=[\p{L}\p{N}]) (?=<unspaced>) )",
    unspaced=UNSPACED,
)
DIGITS_ALIKE = str.maketrans("123456789", "0" * 9)


@dataclass(frozen=True)
class Segmenter:
    """A gap is a boundary unless the `weights` of its features add up to less than `SURE`."""

    words: frozenset[str] = field(repr=False)
    weights: Mapping[str, int] = field(repr=False)

    def joined(self, text: str, tokens: list[Offsets]) -> list[Offsets]:
        """The tokens of a stretch between two spaces, with the characters of each word joined."""
        if len(tokens) < 2:
            return tokens
        first, weight = tokens[0][0], self.weights.get
        gaps = gap_features(text[first : tokens[-1][1]], self._known)
        shut = {first + gap for gap, names in gaps if sum(map(weight, names, repeat(0))) < SURE}
        words: list[Offsets] = []
        for start, end in tokens:
            words.append((words.pop()[0] if start in shut else start, end))
        return words

    @cached_property
    def _known(self) -> dict[str, bool]:
        return as_lexicon(self.words)


def has_open_gap(text: str) -> bool:
    return not text.isascii() and bool(_OPEN_GAP.search(text))


def as_lexicon(words: Collection[str]) -> dict[str, bool]:
    """For each start of a word, whether it is a whole word."""
    starts = {word[:end]: False for word in words for end in range(2, len(word))}
    return starts | dict.fromkeys(words, True)


def gap_features(text: str, lexicon: Mapping[str, bool]) -> Iterator[tuple[int, list[str]]]:
    """Each open gap, with the names of its features."""
    gaps = [match.start() for match in _OPEN_GAP.finditer(text)]
    text = text.translate(DIGITS_ALIKE)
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
