"""From raw text with labelled character spans to a corpus, and from two cuts of it to one."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, chain, pairwise

from ner.corpus.cutting.fitting import (
    Offsets,
    denied_between,
    in_tokens,
    labels_at,
    sentences_of,
    tags_of,
)
from ner.corpus.schemes import BIO, Span
from ner.corpus.sentence import Corpus, LabelledText, Origin, Problem, Sentence

TEXT_FORMAT = "text with spans"


def cut_into_sentences(texts: Sequence[LabelledText], source: str, origin: Origin) -> Corpus:
    """Sentences with BIO tags. The origin gains the spans that were lost, and the repairs."""
    from ner.corpus.cutting import Cutter  # slow to import

    cutter, losses, repairs = Cutter(), list(origin.losses), Counter[str]()
    kept: list[LabelledText] = []
    sentences: list[Sentence] = []
    for document, labelled in enumerate(texts):
        cuts = cutter.split(labelled.text)
        tokens = list(chain.from_iterable(cuts))
        kept.append(labelled._replace(spans=_kept_spans(labelled, tokens, losses, repairs)))
        found = list(sentences_of(kept[-1], cuts, document, fitted=True))
        added = sum(len(sentence.tokens) for sentence in found) - len(tokens)
        repairs["token(s) split at a span's edge"] += added
        sentences += found
    counted = [f"{count:,} {repair}" for repair, count in repairs.items() if count]
    layout = ", ".join(filter(None, [origin.layout, *counted]))
    losses.sort(key=lambda loss: loss.line)
    return Corpus(sentences, BIO, source, replace(origin, layout=layout, losses=losses), kept)


def _kept_spans(
    labelled: LabelledText, tokens: Sequence[Offsets], losses: list[Problem], repairs: Counter[str]
) -> list[Span]:
    """The spans that tags can hold, trimmed and in order; of two that overlap, the longer."""
    text, line, trimmed = labelled.text, labelled.line, set()
    for start, end, label in labelled.spans:
        first = bisect_right(tokens, start, key=lambda token: token[1])
        last = bisect_left(tokens, (end,)) - 1
        if not (0 <= start < end <= len(text) and first <= last):
            detail = f"{label} at {start}-{end} covers no word, or runs outside the text"
            losses.append(Problem("misplaced span", line, detail))
            continue
        span = Span(max(start, tokens[first][0]), min(end, tokens[last][1]), label)
        repairs["span(s) trimmed of edge spaces"] += span[:2] != (start, end)
        trimmed.add(span)
    kept, taken = [], bytearray(len(text))
    for start, end, label in sorted(trimmed, key=lambda span: (span.start - span.end, span)):
        if taken[start] or taken[end - 1]:  # a span as long or longer must cover one end
            detail = f"{label} {text[start:end][:40]!r} at {start}-{end} overlaps another span"
            losses.append(Problem("overlapping span", line, detail))
        else:
            taken[start:end] = b"\1" * (end - start)
            kept.append(Span(start, end, label))
    return sorted(kept)


def cut_alike(*corpora: Corpus) -> Sequence[Corpus]:
    """Give labellings of one raw text the same tokens and sentences, so that they can be scored.

    A token ends where one of any corpus does, and a sentence where all do, so every span keeps its
    characters. Tokenized files, and texts that differ, stay as they are.
    """
    if not any(corpus.texts for corpus in corpora):
        return corpora
    text, *others = {"".join(chain.from_iterable(s.tokens for s in c)) for c in corpora}
    if others:
        return corpora
    placed = [_end_to_end(corpus) for corpus in corpora]
    edges = {end for sentences in placed for _, tokens in sentences for _, end in tokens}
    tokens = list(pairwise(sorted({0, *edges})))
    ends = set.intersection(*({own[-1][1] for _, own in sentences} for sentences in placed))
    stops = [bisect_left(tokens, (end,)) for end in sorted(ends)]
    words = [text[start:end] for start, end in tokens]
    recut = []
    for corpus, sentences in zip(corpora, placed, strict=True):
        labelled = labels_at(text, sentences, corpus.scheme)
        tags = tags_of(tokens, labelled.spans, labelled.unknown)
        denied = sorted(in_tokens(tokens, labelled.denied))
        opening = {own[0][0]: sentence for sentence, own in sentences}
        alike = []
        for start, stop in pairwise([0, *stops]):
            old, own = opening[tokens[start][0]], denied_between(denied, start, stop) or ()
            lines = old.lines if len(old.lines) == stop - start else ()
            alike.append(
                Sentence(words[start:stop], tags[start:stop], old.line, old.document, lines, own)
            )
        recut.append(replace(corpus, sentences=alike, scheme=BIO))
    return recut


def _end_to_end(corpus: Corpus) -> list[tuple[Sentence, list[Offsets]]]:
    """Each sentence with the offsets that its tokens have if nothing is left between any."""
    placed, end = [], 0
    for sentence in corpus:
        if tokens := list(pairwise(accumulate(map(len, sentence.tokens), initial=end))):
            placed.append((sentence, tokens))
            end = tokens[-1][1]
    return placed
