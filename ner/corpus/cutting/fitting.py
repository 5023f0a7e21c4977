"""Between spans of characters and tags of tokens, in both directions."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain, groupby, pairwise

import regex

from ner.corpus.schemes import BIO, OUTSIDE, UNKNOWN, Scheme, Span
from ner.corpus.sentence import Corpus, LabelledText, Sentence

Offsets = tuple[int, int]

_blank = regex.compile(r"[\s\p{Cc}\p{DI}]*+").match  # what lies between tokens


def sentences_of(
    labelled: LabelledText, cuts: Sequence[Sequence[Offsets]], document: int, fitted: bool
) -> Iterator[Sentence]:
    """A text's sentences, with BIO tags.

    If `fitted`, tokens are split and sentences joined until none straddles the edge of a span.
    If not, the cuts stand, and the tokens of a span that does not fit them are unknown.
    """
    text, spans, denied, unknown = labelled.text, labelled.spans, labelled.denied, labelled.unknown
    tokens = list(chain.from_iterable(cuts))
    firsts = [sentence[0][0] for sentence in cuts]
    if fitted:
        tokens = split_at(tokens, [edge for span in (*spans, *denied) for edge in span[:2]])
    else:
        starts, ends = {start for start, _ in tokens}, {end for _, end in tokens}

        def fits(span: Span) -> bool:
            in_one = bisect_right(firsts, span.start) == bisect_left(firsts, span.end)
            return in_one and span.start in starts and span.end in ends

        unknown = [*unknown, *(span[:2] for span in spans if not fits(span))]
        spans, denied = [*filter(fits, spans)], [*filter(fits, denied)]
    tags = tags_of(tokens, spans, unknown)
    stops = [bisect_left(tokens, (first,)) for first in firsts]
    stops = [stop for stop in stops if not tags[stop].startswith("I-")] + [len(tokens)]
    words = [text[start:end] for start, end in tokens]
    denied = denied and sorted(in_tokens(tokens, denied))
    for start, stop in pairwise(stops):
        own = denied and denied_between(denied, start, stop)
        yield Sentence(words[start:stop], tags[start:stop], labelled.line, document, (), own or ())


def split_at(tokens: Sequence[Offsets], places: Iterable[int]) -> list[Offsets]:
    """The tokens, split at those places that lie inside one."""
    pieces: list[Offsets] = []
    done = 0
    for place in sorted(places):
        reached = bisect_left(tokens, (place,), done)
        pieces += tokens[done:reached]
        done = reached
        if pieces and pieces[-1][0] < place < pieces[-1][1]:
            pieces[-1:] = (pieces[-1][0], place), (place, pieces[-1][1])
    return [*pieces, *tokens[done:]]


def in_tokens(tokens: Sequence[Offsets], spans: Iterable[Span]) -> list[Span]:
    """Spans of characters as spans of the tokens that start in them."""
    found = (Span(bisect_left(tokens, (a,)), bisect_left(tokens, (b,)), t) for a, b, t in spans)
    return [span for span in found if span.start < span.end]


def tags_of(
    tokens: Sequence[Offsets], spans: Iterable[Span], unknown: Iterable[Offsets]
) -> list[str]:
    """BIO tags. Outside the spans, a token that touches an `unknown` stretch is unknown."""
    tags = BIO.encode(in_tokens(tokens, spans), len(tokens))
    for start, end in unknown:
        first = bisect_right(tokens, start, key=lambda token: token[1])
        for number in range(first, bisect_left(tokens, (end,))):
            if tags[number] == OUTSIDE:
                tags[number] = UNKNOWN
    return tags


def denied_between(denied: Sequence[Span], start: int, stop: int) -> list[Span]:
    """Of sorted spans, those inside one sentence, counted from its start."""
    near = denied[bisect_left(denied, (start,)) : bisect_left(denied, (stop,))]
    return [Span(a - start, b - start, label) for a, b, label in near if b <= stop]


def labels_at(
    text: str, placed: Iterable[tuple[Sentence, Sequence[Offsets]]], scheme: Scheme
) -> LabelledText:
    """The text under the labels of its sentences, given where the tokens of each stand."""
    spans, denied, unknown = [], [], []
    for sentence, tokens in placed:
        found = scheme.decode(sentence.tags)
        spans += [Span(tokens[a][0], tokens[b - 1][1], label) for a, b, label in found]
        denied += [Span(tokens[a][0], tokens[b - 1][1], label) for a, b, label in sentence.denied]
        if scheme.unknown in sentence.tags:
            unknown += [at for at, tag in zip(tokens, sentence.tags, strict=True) if tag == UNKNOWN]
    return LabelledText(text, spans, denied=denied, unknown=unknown)


def with_other_tokens(sentence: Sentence, tokens: Sequence[Offsets], scheme: Scheme) -> Sentence:
    """A sentence, written with no spaces, cut there and at its spans' edges. Its tags are BIO."""
    old = list(pairwise(accumulate(map(len, sentence.tokens), initial=0)))
    labelled = labels_at("".join(sentence.tokens), [(sentence, old)], scheme)
    (new,) = sentences_of(labelled, [tokens], sentence.document, fitted=True)
    ends = accumulate(map(len, new.tokens))
    sources = [bisect_left(old, (end,)) - 1 for end in ends]
    columns = {name: [cells[n] for n in sources] for name, cells in sentence.columns.items()}
    return replace(new, line=sentence.line, columns=columns)


def labelled_texts(corpus: Corpus) -> list[LabelledText]:
    """The raw text of a corpus's sentences, and no other, under the tags that they have now."""
    texts = []
    for document, sentences in groupby(corpus, lambda sentence: sentence.document):
        original = corpus.texts[document]
        text = original.text
        for passage in _passages(text, sentences):
            labelled = labels_at(text, passage, corpus.scheme)
            labelled = labelled._replace(line=original.line, fields=original.fields)
            start, end = passage[0][1][0][0], passage[-1][1][-1][1]
            is_whole = _next_visible(text, 0) >= start and _next_visible(text, end) == len(text)
            texts.append(labelled if is_whole else labelled.part(start, end))
    return texts


def _passages(
    text: str, sentences: Iterable[Sentence]
) -> list[list[tuple[Sentence, list[Offsets]]]]:
    """Runs of sentences that follow each other in a text, with the offsets of their tokens."""
    passages: list[list[tuple[Sentence, list[Offsets]]]] = [[]]
    end = 0
    for sentence in sentences:
        tokens = _read_from(text, end, sentence.tokens)
        if not tokens:  # some were left out, or their order was changed
            first = regex.escape(sentence.tokens[0])
            starts = (match.start() for match in regex.finditer(first, text, overlapped=True))
            tokens = next(filter(None, (_read_from(text, at, sentence.tokens) for at in starts)))
            passages.append([])
        passages[-1].append((sentence, tokens))
        end = tokens[-1][1]
    return [passage for passage in passages if passage]


def _read_from(text: str, end: int, words: Iterable[str]) -> list[Offsets]:
    """The offsets of the words, if they are what comes next."""
    tokens = []
    for word in words:
        start = text.find(word, end)
        if start < end or (text[end:start] not in " " and _next_visible(text, end) < start):
            return []
        tokens.append((start, end := start + len(word)))
    return tokens


def _next_visible(text: str, start: int) -> int:
    gap = _blank(text, start)
    return gap.end() if gap else start
