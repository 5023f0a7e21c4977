"""Cutting raw text into tokens and sentences the way CoNLL-2003 and WNUT-17 are cut.

Tokens are offsets, so the text is never touched. Every repetition in the patterns gives back little
or nothing, so time is linear on any input. Repetitions of groups take memory, and are capped.
"""

from bisect import bisect_left
from itertools import pairwise

import regex

Offsets = tuple[int, int]

# Words that keep their period. Case counts, as "Mass." and "Miss." are also plain words.
_ABBREVIATIONS = """
    Mr Mrs Ms Messrs Dr Prof Rev Fr Sr Sra Jr St Mt Ft Ave Blvd Rd Gov Sen Rep Pres Gen Col Maj
    Capt Lt Sgt Adm Cmdr Inc Corp Co Cos Ltd Bros Dept Univ Ph.D Jan Feb Aug Sep Sept Oct Nov Dec
    Ala Ariz Calif Colo Conn Fla Ga Ill Ind Kan Ky La Mass Md Mich Minn Miss Mo Mont Neb Nev Okla
    Ore Pa Tenn Tex Va Vt Wash Wis Wyo Fig Vol vol vs v etc approx cf pp al
"""
# Words that are capitalised only at the start of a sentence, so a period before them ends one.
_OPENERS = """
    The This That These Those There It Its He His She Her They Their We Our You But And However
    In On At For If When While After As
"""

_PARTS = {
    # Scripts without spaces (SA is Thai and its like) form no words: each character is a token.
    "letter": r"[[\p{L}\p{N}_]--\p{Han}--\p{Hiragana}--\p{Katakana}--[ーｰ]--\p{Line_Break=SA}]",
    "clitic": r"(?i:n['’]t|['’](?:s|re|ve|ll|d|m))(?![\p{Latin}\p{M}\d])",
    "abbreviation": "|".join(map(regex.escape, _ABBREVIATIONS.split())),
    "opener": "|".join(_OPENERS.split()),
    "closer": r"""["'\p{Pe}\p{Pf}]""",
}

_TOKEN = r"""
    [A-Za-z]++ (?=,?[ ])                            # most tokens; only a shortcut
  | (?i:https?://|www\.) (?:                        # a web address, less the punctuation after it
        [.,;:!?'*]*+ (?: [<letter>\p{M}/\#%&=@~+$-]++ | \(\w{1,64}\) )
    ){1,1000}+
  | <clitic>
  | \p{Lu}{1,3}\$                                   # US$
  | (?<!\S) \d{1,2}\. (?<=(?:^|[.\n])\s{0,8}\d{1,2}\.) (?=[ ]\p{Lu})    # the number of a list item
  | (?: (?<!<letter>) [@\#] | (?<![^\s(]) [+.](?=\d) )?     # @name, #topic, +3, .5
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
    (?:                                             # the period of initials and abbreviations,
        \. (?<= (?<![<letter>\p{M}]) (?: \p{Lu}\p{M}? | \p{L}\.\p{L} | <abbreviation> ) \. )
        (?! \. | <closer>{0,4} \s*+ (?: \Z | ["“]? (?:<opener>) [ ,] ) )  # unless it is a full stop
    )?
  | (?<!\S) (?: [:;=]['-]?[()DPp]{1,9} | <3 ) (?!\w)        # an emoticon
  | &(?:amp|lt|gt|quot);
  | (?: \.++ | -++ | \*++ | [!?]++ | \p{Regional_Indicator}{2} | [^\s\p{Cc}\p{DI}] )
    (?:                                             # with its accents, or the rest of its emoji
        [\p{M}\p{Emoji_Modifier}\U000e0020-\U000e007f] | \u200d\p{Extended_Pictographic}
    ){0,1000}+
"""

_SENTENCE_END = r"""
    (?: (?<![.!?…]) [.!?…]++ <closer>*+ (?=\s++[^\p{Ll},;:]) )
  | [。！？｡।؟] [。！？<closer>]*+
  | \n [^\S\n]*+ \n | \u2029                        # an empty line; a single break may be wrapping
"""


def _compile(pattern: str) -> regex.Pattern[str]:
    for name, part in _PARTS.items():
        pattern = pattern.replace(f"<{name}>", f"(?:{part})" if "|" in part else part)
    return regex.compile(pattern, regex.VERBOSE | regex.VERSION1)


_tokens, _sentence_ends = _compile(_TOKEN).finditer, _compile(_SENTENCE_END).finditer


def tokenize(text: str) -> list[Offsets]:
    """The start and end of each token, in order. Only spaces and invisibles are left out."""
    return [match.span() for match in _tokens(text)]


def split_sentences(text: str) -> list[list[Offsets]]:
    """The tokens of `tokenize`, grouped into sentences."""
    tokens = tokenize(text)
    cuts = [0]
    for end in _sentence_ends(text):
        first = bisect_left(tokens, (end.start(),))
        if first and tokens[first - 1][1] <= end.start():  # else it is part of a word, as in "Mr."
            cuts.append(bisect_left(tokens, (end.end(),), first))
    return [tokens[start:stop] for start, stop in pairwise([*cuts, len(tokens)]) if start < stop]
