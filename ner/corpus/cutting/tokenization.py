"""Cutting raw text into tokens: the way CoNLL-2003 and WNUT-17 are cut, unless taught otherwise.

Tokens are offsets, so the text is never touched. Every repetition in the patterns gives back little
or nothing, so time is linear on any input. Repetitions of groups take memory, and are capped.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from unicodedata import category

import regex

Offsets = tuple[int, int]

# Scripts without spaces (SA is Thai and its like). Each of their characters is a token.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ーｰ\p{Line_Break=SA}]"
MOST_PIECES = 8  # in a token that is kept whole

_PARTS = {
    "letter": rf"[[\p{{L}}\p{{N}}_]--{UNSPACED}]",
    "clitic": r"(?i:n['’]t|['’](?:s|re|ve|ll|d|m))(?![\p{Latin}\p{M}\d])",
}

# Saved models rely on these cuts. What one of them needs in addition goes into `Conventions`.
ADDRESS_OR_CLITIC = r"""
    (?i:https?://|www\.) (?:                        # a web address, less the punctuation after it
        [.,;:!?'*]*+ (?: [<letter>\p{M}/\#%&=@~+$-]++ | \(\w{1,64}\) )
    ){1,1000}+
  | <clitic>
  | \p{Lu}{1,3}\$                                   # US$
"""
WORD = r"""
    (?: (?<!<letter>) [@\#] | (?<![^\s(]) [+.](?=\d) )?     # @name, #topic, +3, .5
    <letter>
    (?:
        <letter>+ (?!(?<=(?=<clitic>)[nN]))         # gives back only the n of n't
      | \p{M}++
      | (?:
            \p{Cf}*+ [-‐‑&@] \p{Cf}*+               # well-known, AT&T, a@b.org
          | \p{Cf}++                                # zero-width characters
          | \.-                                     # U.S.-led
          | (?!<clitic>) ['’]                       # O'Brien
          | (?<=\d) [,:/] (?=\d)                    # 1,000  9:30  1/2
          | \. (?!(?<=\p{Ll}{2}\.)\p{Lu}\p{Ll})     # 3.5 and b.org, but not "ended.Then"
          | \+ (?=[\w.+-]{1,64}@)
        ) (?=<letter>|\p{M})
    ){0,1000}+
"""
SYMBOL = r"""
    (?<!\S) (?: [:;=]['-]?[()DPp]{1,9} | <3 ) (?!\w)        # an emoticon
  | &(?:amp|lt|gt|quot);
  | (?: \.++ | -++ | \*++ | [!?]++ | \p{Regional_Indicator}{2} | [^\s\p{Cc}\p{DI}] )
    (?:                                             # with its accents, or the rest of its emoji
        [\p{M}\p{Emoji_Modifier}\U000e0020-\U000e007f] | \u200d\p{Extended_Pictographic}
    ){0,1000}+
"""
_SHORTCUTS = r"[A-Za-z]++ (?=[,.]?\Z) | \p{Han} (?=\p{Han})(?!\p{M})"


def compile_pattern(pattern: str, **parts: str) -> regex.Pattern[str]:
    """A verbose pattern in which `<name>` stands for one of the parts."""
    for name, part in (_PARTS | parts).items():
        pattern = pattern.replace(f"<{name}>", f"(?:{part})" if "|" in part else part)
    return regex.compile(pattern, regex.VERBOSE | regex.VERSION1)


@cache  # slow to compile, and tokenized files never need it
def _token_pattern() -> regex.Pattern[str]:
    return compile_pattern("|".join([_SHORTCUTS, ADDRESS_OR_CLITIC, WORD, SYMBOL]))


is_clitic = compile_pattern("<clitic>").fullmatch
has_unspaced = compile_pattern(UNSPACED).search
_characters = regex.compile(r"\P{Cf}[\p{M}\p{Cf}]*+", regex.DOTALL).finditer


def usual_tokens(text: str, start: int, end: int) -> list[Offsets]:
    """The tokens of a stretch between two spaces. Only invisible characters are left out."""
    return [match.span() for match in _token_pattern().finditer(text, start, end)]


def joint_at(text: str, gap: int) -> str:
    """The kind of gap between two characters: `a` for a letter, `0` for a digit, or the mark.

    >>> joint_at("l’Orvanie", 2), joint_at("4x400m", 1), joint_at("inOslo", 2)
    ("'a", '0a', 'aA')
    """
    left, right = text[gap - 1], text[gap]
    if category(right) in ("Mn", "Mc", "Me", "Cf"):
        return ""  # an accent stays with its letter
    return "aA" if left.islower() and right.isupper() else _kind(left) + _kind(right)


def _kind(character: str) -> str:
    return {"L": "a", "M": "a", "N": "0"}.get(category(character)[0]) or plain_marks(character)


def plain_marks(text: str) -> str:
    """With one apostrophe and one hyphen."""
    if text.isascii():
        return text
    return text.replace("’", "'").replace("‐", "-").replace("‑", "-")


@dataclass(frozen=True)
class Conventions:
    """Where a model's tokens differ from the usual ones."""

    joints: frozenset[str] = frozenset()  # kinds of gap that are cut; see `joint_at`
    prefixes: frozenset[str] = frozenset()  # in lower case, such as l' or و
    suffixes: frozenset[str] = frozenset()  # such as -il or 에서
    whole: frozenset[str] = frozenset()  # tokens that stay in one piece, such as km/h
    keeps_clitics: bool = False  # Ada's
    keeps_slashes: bool = False  # and/or
    by_character: bool = False

    def leaves_alone(self, word: str) -> bool:
        """A quick test that most words pass: whether this is surely one token."""
        if not word.isalnum() or (not word.isascii() and has_unspaced(word)):
            return False
        return not self._cuts_letters and (not self.joints or word.isalpha())

    def applied(self, text: str, tokens: list[Offsets]) -> list[Offsets]:
        """The usual tokens of a stretch between two spaces, cut and joined as these rules ask."""
        stretch = plain_marks(text[tokens[0][0] : tokens[-1][1]]) if tokens else ""
        if self._cuts_letters or self.joints or any(mark in stretch for mark in self._affix_marks):
            pieces: list[Offsets] = []
            for start, end in tokens:
                pieces += [(start, end)] if end - start == 1 else self._pieces(text, start, end)
            tokens = pieces
        if len(tokens) > 1 and self._may_join(stretch):
            tokens = list(self._joined(text, tokens))
        return tokens

    def _pieces(self, text: str, start: int, end: int) -> Iterable[Offsets]:
        word, cuts = text[start:end], []
        if self.leaves_alone(word):
            return [(start, end)]
        if self.by_character:
            cuts = [start + match.start() for match in _characters(word)]
        elif self.joints:
            cuts = [gap for gap in range(start + 1, end) if joint_at(text, gap) in self.joints]
        lower, (prefixes, suffixes) = affix(word), self._longest_first
        if lower.startswith(prefixes):
            cuts.append(start + next(len(part) for part in prefixes if lower.startswith(part)))
        if lower.endswith(suffixes):
            cuts.append(end - next(len(part) for part in suffixes if lower.endswith(part)))
        if not cuts or (is_clitic(word) and not self.by_character):
            return [(start, end)]
        inside = {gap for gap in cuts if start < gap < end and joint_at(text, gap)}
        return pairwise([start, *sorted(inside), end])

    def _may_join(self, stretch: str) -> bool:
        if (self.keeps_clitics and "'" in stretch) or (self.keeps_slashes and "/" in stretch):
            return True
        return bool(self.whole) and self._find_whole(stretch) is not None

    def _joined(self, text: str, tokens: list[Offsets]) -> Iterator[Offsets]:
        first = 0
        while first < len(tokens):
            start, last = tokens[first][0], first
            if plain_marks(text[start : start + 2]) in self._starts_of_whole:
                for other in range(first + 1, min(first + MOST_PIECES, len(tokens))):
                    if plain_marks(text[start : tokens[other][1]]) in self.whole:
                        last = other
            while last + 1 < len(tokens) and self._stays_shut(text, tokens[last], tokens[last + 1]):
                last += 1
            yield start, tokens[last][1]
            first = last + 1

    def _stays_shut(self, text: str, left: Offsets, right: Offsets) -> bool:
        gap = right[0]
        if left[1] != gap:
            return False
        if self.keeps_clitics and text[gap - 1].isalnum() and is_clitic(text, *right):
            return True
        slash = gap if text[gap] == "/" else gap - 1
        around = text[slash - 1 : slash + 2]
        return self.keeps_slashes and around[1:-1] == "/" and around[::2].isalnum()

    @cached_property
    def _cuts_letters(self) -> bool:
        affixes = self.prefixes | self.suffixes
        return self.by_character or "aA" in self.joints or any(map(str.isalnum, affixes))

    @cached_property
    def _longest_first(self) -> list[tuple[str, ...]]:
        kinds = self.prefixes, self.suffixes
        return [tuple(sorted(affixes, key=len, reverse=True)) for affixes in kinds]

    @cached_property
    def _starts_of_whole(self) -> set[str]:
        return {word[:2] for word in self.whole}

    @cached_property
    def _find_whole(self) -> Callable[[str], re.Match[str] | None]:
        return re.compile("|".join(map(re.escape, sorted(self.whole)))).search

    @cached_property
    def _affix_marks(self) -> set[str]:
        return {c for part in self.prefixes | self.suffixes for c in part if not c.isalnum()}


def affix(part: str) -> str:
    """Part of a word, as `Conventions` lists it."""
    return plain_marks(part).replace("İ", "i").lower()  # the one letter that would become two
