"""The cuts of run folder format 1, which its models were trained on. They never change."""

from bisect import bisect_left
from itertools import pairwise

import regex

from ner.corpus.cutting.abbreviations import ENGLISH, ENGLISH_OPENERS
from ner.corpus.cutting.tokenization import (
    ADDRESS_OR_CLITIC,
    SYMBOL,
    WORD,
    Offsets,
    compile_pattern,
)

_PARTS = {
    "abbreviation": "|".join(map(regex.escape, ENGLISH)),
    "opener": "|".join(ENGLISH_OPENERS),
    "closer": r"""["'\p{Pe}\p{Pf}]""",
}
_PLAIN_WORD = r"[A-Za-z]++ (?=,?[ ])"
_LIST_NUMBER = r"(?<!\S) \d{1,2}\. (?<=(?:^|[.\n])\s{0,8}\d{1,2}\.) (?=[ ]\p{Lu})"
_PERIOD = r"""
    (?:                                             # the period of initials and abbreviations,
        \. (?<= (?<![<letter>\p{M}]) (?: \p{Lu}\p{M}? | \p{L}\.\p{L} | <abbreviation> ) \. )
        (?! \. | <closer>{0,4} \s*+ (?: \Z | ["“]? (?:<opener>) [ ,] ) )  # unless it is a full stop
    )?
"""
_SENTENCE_END = r"""
    (?: (?<![.!?…]) [.!?…]++ <closer>*+ (?=\s++[^\p{Ll},;:]) )
  | [。！？｡।؟] [。！？<closer>]*+
  | \n [^\S\n]*+ \n | \u2029
"""
_TOKEN = "|".join([_PLAIN_WORD, ADDRESS_OR_CLITIC, _LIST_NUMBER, WORD + _PERIOD, SYMBOL])

_tokens = compile_pattern(_TOKEN, **_PARTS).finditer
_sentence_ends = compile_pattern(_SENTENCE_END, **_PARTS).finditer


def split_as_at_first(text: str) -> list[list[Offsets]]:
    """The sentences of a text, each as the offsets of its tokens."""
    tokens = [match.span() for match in _tokens(text)]
    cuts = [0]
    for end in _sentence_ends(text):
        first = bisect_left(tokens, (end.start(),))
        if first and tokens[first - 1][1] <= end.start():  # else it is part of a word, as in "Mr."
            cuts.append(bisect_left(tokens, (end.end(),), first))
    return [tokens[start:stop] for start, stop in pairwise([*cuts, len(tokens)]) if start < stop]
