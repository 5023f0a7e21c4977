"""What a tokenized corpus shows about how its text was cut."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise

from ner.corpus.cutting.sentence_ends import (
    ORDINAL,
    Endings,
    is_abbreviation,
    is_short_number,
    with_mark,
)
from ner.corpus.cutting.tokenization import (
    Conventions,
    affix,
    has_unspaced,
    is_clitic,
    plain_marks,
    usual_tokens,
)

CLEARLY = 3  # times as often as the alternative
RARE = 0.001  # of all tokens or spans: so few cases of one kind are slips, which make no rule
LONGEST_WHOLE, MOST_WHOLE = 30, 1000  # the tokens that a corpus may have kept in one piece

Rules = tuple[Conventions, Endings]


def rules_of_tokens(sentences: Sequence[Sequence[str]], old: Conventions, ends: Endings) -> Rules:
    """The old rules, with those that would cut text into these sentences."""
    counts = Counter(chain.from_iterable(sentences))
    if sum(count for token, count in counts.items() if len(token) == 1) > 0.98 * counts.total():
        return replace(old, by_character=bool(counts)), ends
    pairs = Counter(chain.from_iterable(map(pairwise, sentences)))
    return _conventions(counts, pairs, old), _endings(sentences, counts, pairs, ends)


def _conventions(
    counts: Counter[str], pairs: Counter[tuple[str, str]], old: Conventions
) -> Conventions:
    marked: Counter[str] = Counter()
    for token, count in counts.items():
        if not token.isalnum() and not has_unspaced(token):
            marked[plain_marks(token)] += count
    clitics = sum(count for token, count in marked.items() if is_clitic(token))
    with_clitics = {t for t in marked if t[:1].isalnum() and any(is_clitic(t[-n:]) for n in (2, 3))}
    with_clitics -= {token for token in with_clitics if is_clitic(token)}
    words = {t: count for t, count in marked.items() if t not in with_clitics and not is_clitic(t)}

    joints, prefixes, suffixes = set(old.joints), set(old.prefixes), set(old.suffixes)
    for mark in "-'":
        parts = ((token.split(mark), count) for token, count in words.items() if mark in token)
        inner = sum(count for pieces, count in parts if all(map(str.isalpha, pieces)))
        enough = (
            CLEARLY * (inner + 1) + RARE * counts.total()
        )  # as quotes and dashes stand alone too
        ending = {t: n for t, n in words.items() if t[-1:] == mark and t[:-1].isalpha()}
        starting = {t: n for t, n in words.items() if t[:1] == mark and t[1:].isalpha()}
        alone = _between_words(mark, pairs)
        if alone + sum(ending.values()) > enough:
            joints |= {f"{mark}a", f"{mark}0"}
        if alone + sum(starting.values()) > enough:
            joints |= {f"a{mark}", f"0{mark}"}
        prefixes.update(affix(token) for token, count in ending.items() if count > 1)
        suffixes.update(affix(token) for token, count in starting.items() if count > 1)
    slashed = sum(n for token, n in words.items() if token.count("/") == 1 and token[0].isalpha())
    rules = Conventions(
        frozenset(joints),
        frozenset(prefixes),
        frozenset(suffixes),
        keeps_clitics=_more(sum(marked[t] for t in with_clitics), clitics, old.keeps_clitics),
        keeps_slashes=_more(slashed, _between_words("/", pairs), old.keeps_slashes),
    )

    whole = set(old.whole)
    for token, count in marked.most_common():
        if (
            token[-1:] != "." and len(token) <= LONGEST_WHOLE and " " not in token
        ):  # periods: see `_endings`
            cut = rules.applied(token, usual_tokens(token, 0, len(token)))
            pieces = [token[start:end] for start, end in cut]
            if len(pieces) > 1 and count > min(pairs[pair] for pair in pairwise(pieces)):
                whole.add(token)
        if len(whole) >= len(old.whole) + MOST_WHOLE:
            break
    return replace(rules, whole=frozenset(whole))


def _between_words(mark: str, pairs: Counter[tuple[str, str]]) -> int:
    """About how often a mark is a token between two words."""
    marks = {"-": "-‐‑", "'": "'’"}.get(mark, mark)
    after = sum(n for (a, b), n in pairs.items() if b in marks and a[-1:].isalpha())
    before = sum(n for (a, b), n in pairs.items() if a in marks and b[:1].isalpha())
    return min(after, before)


def _more(one: int, other: int, otherwise: bool) -> bool:
    return otherwise if one == other else one > other


def _endings(
    sentences: Sequence[Sequence[str]],
    counts: Counter[str],
    pairs: Counter[tuple[str, str]],
    old: Endings,
) -> Endings:
    attached: Counter[str] = Counter()  # a word and its mark, before another word
    apart: Counter[str] = Counter()
    for (first, second), count in pairs.items():
        if len(first) > 1 and first[-1] in ".!" and first[-2] not in ".!?":
            attached[with_mark(first[:-1], first[-1])] += count
        if second in (".", "!"):
            apart[with_mark(first, second)] += count
    final = Counter(with_mark(*last) for s in sentences if len(last := _bare_end(s)) == 2)
    numbering = Counter(with_mark(*s[:2]) for s in sentences if len(s) > 1)
    apart -= final + numbering
    attached[ORDINAL] -= sum(s[0][-1:] == "." and is_short_number(s[0][:-1]) for s in sentences)
    unending = {
        word
        for word, count in attached.items()
        if count > final[word] and (count > 1 or (len(word) <= 6 and not counts[word[:-1]]))
    }
    if apart.total() < final.total():  # else its sentences are whole posts or paragraphs
        unending |= {w for w, count in apart.items() if count > max(1, final[w])}
    short = [word for word in unending | set(apart) if is_abbreviation(word[:-1])]
    times_apart, times_attached = (sum(each[word] for word in short) for each in (apart, attached))
    periods_apart = _more(times_apart, times_attached, old.periods_apart)

    firsts = Counter(sentence[0] for sentence in sentences)
    openers = {
        word
        for word, count in firsts.items()
        if count >= CLEARLY
        and word.istitle()
        and counts[word.lower()]
        and count > 0.7 * counts[word]
    }
    return Endings(old.unending | unending, old.openers | openers, periods_apart, old.lines_flow)


def _bare_end(sentence: Sequence[str]) -> Sequence[str]:
    """The last two tokens, before any closing quote or bracket."""
    return sentence[-3:-1] if sentence[-1] in "\"'”’»)" else sentence[-2:]
