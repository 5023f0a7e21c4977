"""What training data shows about cutting text: by its tokens, or by where its spans lie."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, pairwise

from ner.corpus.sentence import LabelledText
from ner.corpus.sentence_ends import ORDINAL, Endings, is_abbreviation, is_short_number
from ner.corpus.tokenization import (
    Conventions,
    Offsets,
    affix,
    has_unspaced,
    is_clitic,
    joint_at,
    plain_marks,
    usual_tokens,
)

CLEARLY = 3  # times as often as the alternative
RARE = 0.001  # of all spans or tokens: so few cases of one kind are slips, which make no rule
HABIT = 0.02  # of all spans: so many must end inside a word, or cross lines, to be meant

LONGEST_AFFIX = 8

_HYPHEN = {"a-", "-a", "0-", "-0"}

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
    for token, count in marked.items():
        if token[-1:] != "." and len(token) < 30 and " " not in token:  # periods: see `_endings`
            cut = rules.applied(token, usual_tokens(token, 0, len(token)))
            pieces = [token[start:end] for start, end in cut]
            if len(pieces) > 1 and count > min(pairs[pair] for pair in pairwise(pieces)):
                whole.add(token)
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
            attached[_with_mark(first[:-1], first[-1])] += count
        if second in (".", "!"):
            apart[_with_mark(first, second)] += count
    final = Counter(_with_mark(*last) for s in sentences if len(last := _bare_end(s)) == 2)
    numbering = Counter(_with_mark(*s[:2]) for s in sentences if len(s) > 1)
    apart -= final + numbering
    attached[ORDINAL] -= sum(s[0][-1:] == "." and is_short_number(s[0][:-1]) for s in sentences)
    unending = {
        word
        for word, count in attached.items()
        if count > final[word] and (count > 1 or (len(word) <= 6 and not counts[word[:-1]]))
    }
    if apart.total() < final.total():  # else its sentences are whole posts or paragraphs
        unending |= {w for w, count in apart.items() if count >= CLEARLY * (final[w] + 1)}
    short = [word for word in unending | set(apart) if is_abbreviation(word[:-1])]
    periods_apart = _more(*(sum(c[w] for w in short) for c in (apart, attached)), old.periods_apart)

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


def _with_mark(word: str, mark: str) -> str:
    return ORDINAL if mark == "." and is_short_number(word) else word + mark


def rules_of_spans(
    texts: Sequence[LabelledText],
    cuts: Sequence[list[list[Offsets]]],
    old: Conventions,
    ends: Endings,
) -> Rules:
    """The old rules, which gave `cuts`, with those that let a tagger find these spans."""
    joints: Counter[str] = Counter()
    prefixes: Counter[str] = Counter()
    suffixes: Counter[str] = Counter()
    unending: Counter[str] = Counter()
    entities, periods, lines = [], 0, 0
    for labelled, sentences in zip(texts, cuts, strict=True):
        text, tokens = labelled.text, list(chain.from_iterable(sentences))
        for start, end, _ in labelled.spans:
            entities.append(affix(text[start:end]))
            for edge in (start, end):
                first, last = tokens[max(0, bisect_left(tokens, (edge,)) - 1)]
                if not first < edge < last:
                    continue
                if text[edge:last] == ".":
                    periods += 1
                elif (joint := joint_at(text, edge)) != "aa":
                    joints[joint] += 1
                elif edge == start:
                    prefixes[affix(text[first:edge])] += 1
                else:
                    suffixes[affix(text[edge:last])] += 1
            number = bisect_left(sentences, start + 1, key=lambda sentence: sentence[0][0])
            while number < len(sentences) and sentences[number][0][0] < end:
                before, following = sentences[number - 1], sentences[number][0][0]
                mark = text[slice(*before[-1])]
                if mark in (".", "!", "?") and len(before) > 1 and before[-2][0] >= start:
                    unending[_with_mark(text[slice(*before[-2])], mark)] += 1
                else:
                    lines += text.count("\n", before[-1][1], following) == 1
                number += 1

    rare, habit = RARE * len(entities), max(1, HABIT * len(entities))
    kinds = {joint for joint, count in joints.items() if count > rare} - {"", "00"}
    conventions = replace(old, joints=old.joints | kinds | (_HYPHEN if kinds & _HYPHEN else set()))
    if prefixes.total() > habit:
        starts = (entity[:n] for entity in entities for n in range(1, LONGEST_AFFIX + 1))
        conventions = replace(conventions, prefixes=old.prefixes | _usually_cut(prefixes, starts))
    if suffixes.total() > habit:
        tails = (entity[-n:] for entity in entities for n in range(1, LONGEST_AFFIX + 1))
        conventions = replace(conventions, suffixes=old.suffixes | _usually_cut(suffixes, tails))
    return conventions, Endings(
        ends.unending | set(unending) | _always_shortened(texts, cuts),
        ends.openers,
        periods_apart=ends.periods_apart or periods > rare,
        lines_flow=ends.lines_flow or lines > habit,
    )


def _usually_cut(outside: Counter[str], inside: Iterable[str]) -> set[str]:
    """The affixes that stay outside entities often enough to be cut off every word."""
    kept = Counter(inside)
    often = {part for part, count in outside.items() if CLEARLY * count >= kept[part]}
    return {part for part in often if len(part) <= LONGEST_AFFIX}


def _always_shortened(
    texts: Sequence[LabelledText], cuts: Sequence[list[list[Offsets]]]
) -> set[str]:
    """Short capitalised words that often stand before a period, but never without one or last."""
    before_period: Counter[str] = Counter()
    elsewhere = set()
    for labelled, sentences in zip(texts, cuts, strict=True):
        text, in_spans = labelled.text, {span.end for span in labelled.spans}
        for start, end in chain.from_iterable(sentences):
            if end - start <= 5 and text[start].isupper():
                if text.startswith(". ", end) and end not in in_spans and end + 2 < len(text):
                    before_period[text[start:end]] += 1
                else:
                    elsewhere.add(text[start:end])
    return {f"{w}." for w, n in before_period.items() if n >= CLEARLY and w not in elsewhere}
