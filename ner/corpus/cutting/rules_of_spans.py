"""How raw text must be cut for a tagger to find the spans that were labelled in it."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

from ner.corpus.cutting.rules_of_tokens import CLEARLY, RARE, Rules
from ner.corpus.cutting.sentence_ends import Endings, with_mark
from ner.corpus.cutting.tokenization import Conventions, Offsets, affix, joint_at
from ner.corpus.sentence import LabelledText

HABIT = 0.02  # of all spans: so many must end between two letters, or cross lines, to be meant
LONGEST_AFFIX = 8

_HYPHEN = {"a-", "-a", "0-", "-0"}

CutTexts = Sequence[tuple[LabelledText, list[list[Offsets]]]]  # each with its sentences


def rules_of_spans(texts: CutTexts, conventions: Conventions, endings: Endings) -> Rules:
    """The old rules, which cut these texts, with those that their spans call for."""
    spans = sum(len(labelled.spans) for labelled, _ in texts)
    rare, habit = RARE * spans, max(1, HABIT * spans)
    joints, prefixes, suffixes = _edges_inside_tokens(texts)
    if joints.pop("period", 0) > rare:
        endings = replace(endings, periods_apart=True)
    kinds = {joint for joint, count in joints.items() if count > rare} - {"", "00"}
    if kinds & _HYPHEN:
        kinds |= _HYPHEN

    entities = [affix(each.text[a:b]) for each, _ in texts for a, b, _ in each.spans]
    sizes = range(1, LONGEST_AFFIX + 1)
    starts, ends = set(conventions.prefixes), set(conventions.suffixes)
    if prefixes.total() > habit:
        starts |= _often(prefixes, (entity[:size] for entity in entities for size in sizes))
    if suffixes.total() > habit:
        ends |= _often(suffixes, (entity[-size:] for entity in entities for size in sizes))
    conventions = replace(
        conventions,
        joints=conventions.joints | kinds,
        prefixes=frozenset(starts),
        suffixes=frozenset(ends),
    )

    marks, line_breaks = _ends_inside_spans(texts)
    final = (
        with_mark(labelled.text[slice(*tokens[-2])], labelled.text[slice(*tokens[-1])])
        for labelled, sentences in texts
        for tokens in sentences
        if len(tokens) > 1
    )
    unending = endings.unending | _often(marks, final) | _always_shortened(texts)
    lines_flow = endings.lines_flow or line_breaks > habit
    return conventions, replace(endings, unending=unending, lines_flow=lines_flow)


def _edges_inside_tokens(texts: CutTexts) -> tuple[Counter[str], Counter[str], Counter[str]]:
    """The kinds of gap where they lie or, between letters, the prefixes and suffixes left out."""
    joints, prefixes, suffixes = Counter[str](), Counter[str](), Counter[str]()
    for labelled, sentences in texts:
        text, tokens = labelled.text, list(chain.from_iterable(sentences))
        for span in labelled.spans:
            for edge in span[:2]:
                start, end = tokens[max(0, bisect_left(tokens, (edge,)) - 1)]
                if not start < edge < end:
                    continue
                joint = "period" if text[edge:end] == "." else joint_at(text, edge)
                if joint != "aa":
                    joints[joint] += 1
                elif edge == span.start and edge - start <= LONGEST_AFFIX:
                    prefixes[affix(text[start:edge])] += 1
                elif edge == span.end and end - edge <= LONGEST_AFFIX:
                    suffixes[affix(text[edge:end])] += 1
    return joints, prefixes, suffixes


def _ends_inside_spans(texts: CutTexts) -> tuple[Counter[str], int]:
    """The words and marks at which a sentence's end parts a span, and how many line breaks do."""
    marks, line_breaks = Counter[str](), 0
    for labelled, sentences in texts:
        text, firsts = labelled.text, [tokens[0][0] for tokens in sentences]
        for start, end, _ in labelled.spans:
            for number in range(bisect_left(firsts, start + 1), bisect_left(firsts, end)):
                *words, last = sentences[number - 1][-2:]
                if words and words[0][0] >= start and text[slice(*last)] in (".", "!", "?"):
                    marks[with_mark(text[slice(*words[0])], text[slice(*last)])] += 1
                elif text.count("\n", last[1], firsts[number]) == 1:
                    line_breaks += 1
    return marks, line_breaks


def _often(cases: Counter[str], others: Iterable[str]) -> set[str]:
    """The cases that the others do not clearly outnumber."""
    against = Counter(others)
    return {case for case, count in cases.items() if CLEARLY * count >= against[case]}


def _always_shortened(texts: CutTexts) -> set[str]:
    """Short capitalised words that often stand before a period, but never without one or last."""
    before_period, elsewhere = Counter[str](), set()
    for labelled, sentences in texts:
        text, span_ends = labelled.text, {span.end for span in labelled.spans}
        for start, end in chain.from_iterable(sentences):
            if end - start <= 5 and text[start].isupper():
                if text.startswith(". ", end) and end not in span_ends and end + 2 < len(text):
                    before_period[text[start:end]] += 1
                else:
                    elsewhere.add(text[start:end])
    return {f"{w}." for w, n in before_period.items() if n >= CLEARLY and w not in elsewhere}
