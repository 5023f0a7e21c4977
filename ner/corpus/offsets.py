"""From raw text with labelled character spans to tokens and tags."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, pairwise

from ner.corpus.schemes import BIO, OUTSIDE, UNKNOWN, Span
from ner.corpus.sentence import Corpus, LabelledText, Origin, Problem, Sentence

TEXT_FORMAT = "text with spans"

Offsets = tuple[int, int]


@dataclass
class Aligner:
    """Turns texts into tagged sentences, and keeps count of what that did to their spans."""

    losses: list[Problem] = field(default_factory=list)
    repairs: Counter[str] = field(default_factory=Counter)

    def sentences(
        self, text: str, spans: Iterable[Span], line: int
    ) -> Iterator[tuple[list[str], list[str]]]:
        """Tokens and BIO tags. No token or sentence is left to straddle the edge of a span."""
        from ner.corpus.tokenization import split_sentences  # slow to import

        sentences = split_sentences(text)
        whole = list(chain.from_iterable(sentences))
        kept = self._keep(text, spans, whole, line)
        tokens = _cut(whole, chain.from_iterable(span[:2] for span in kept))
        self.repairs["token(s) split at a span's edge"] += len(tokens) - len(whole)
        tags = _tag(tokens, kept)
        firsts = (bisect_left(tokens, sentence[0][:1]) for sentence in sentences)
        cuts = [first for first in firsts if not tags[first].startswith("I-")]
        for start, stop in pairwise([*cuts, len(tokens)]):
            yield [text[a:b] for a, b in tokens[start:stop]], tags[start:stop]

    def _keep(
        self, text: str, spans: Iterable[Span], tokens: Sequence[Offsets], line: int
    ) -> list[Span]:
        """The spans that tags can hold, trimmed and in order; of two that overlap, the longer."""
        trimmed = set()
        for start, end, label in spans:
            first = bisect_right(tokens, start, key=lambda token: token[1])
            last = bisect_left(tokens, (end,)) - 1
            if not (0 <= start < end <= len(text) and first <= last):
                detail = f"{label} at {start}-{end} covers no word, or runs outside the text"
                self.losses.append(Problem("misplaced span", line, detail))
                continue
            span = Span(max(start, tokens[first][0]), min(end, tokens[last][1]), label)
            self.repairs["span(s) trimmed of edge spaces"] += span[:2] != (start, end)
            trimmed.add(span)
        kept, taken = [], bytearray(len(text))
        for start, end, label in sorted(trimmed, key=lambda span: (span.start - span.end, span)):
            if taken[start] or taken[end - 1]:  # a span as long or longer must cover one end
                detail = f"{label} {text[start:end][:40]!r} at {start}-{end} overlaps another span"
                self.losses.append(Problem("overlapping span", line, detail))
            else:
                taken[start:end] = b"\1" * (end - start)
                kept.append(Span(start, end, label))
        return sorted(kept)


def cut_into_sentences(texts: Sequence[LabelledText], source: str, origin: Origin) -> Corpus:
    """Sentences with BIO tags. The origin gains the spans that were lost, and the repairs."""
    from ner.corpus.tokenization import split_sentences  # slow to import

    aligner, kept, sentences = Aligner(), [], []
    for document, labelled in enumerate(texts):
        cuts = split_sentences(labelled.text)
        whole = list(chain.from_iterable(cuts))
        spans = aligner._keep(labelled.text, labelled.spans, whole, labelled.line)
        kept.append(labelled._replace(spans=spans))
        found = list(_fitted(kept[-1], cuts, document))
        added = sum(len(sentence.tokens) for sentence in found) - len(whole)
        aligner.repairs["token(s) split at a span's edge"] += added
        sentences += found
    repairs = [f"{count:,} {repair}" for repair, count in aligner.repairs.items() if count]
    layout = ", ".join(filter(None, [origin.layout, *repairs]))
    losses = sorted([*origin.losses, *aligner.losses], key=lambda loss: loss.line)
    return Corpus(sentences, BIO, source, replace(origin, layout=layout, losses=losses), kept)


def _fitted(labelled: LabelledText, cuts: list[list[Offsets]], document: int) -> Iterator[Sentence]:
    text, spans = labelled.text, labelled.spans
    tokens = _cut(chain.from_iterable(cuts), chain.from_iterable(span[:2] for span in spans))
    tags = _tag(tokens, spans)
    for start, end in labelled.unknown:
        for at in range(bisect_left(tokens, (start,)), bisect_left(tokens, (end,))):
            tags[at] = UNKNOWN if tags[at] == OUTSIDE else tags[at]
    denied = [
        Span(bisect_left(tokens, (a,)), bisect_left(tokens, (b,)), label)
        for a, b, label in labelled.denied
    ]
    firsts = (bisect_left(tokens, sentence[0][:1]) for sentence in cuts)
    starts = [first for first in firsts if not tags[first].startswith("I-")]
    for start, stop in pairwise([*starts, len(tokens)]):
        words = [text[a:b] for a, b in tokens[start:stop]]
        own = [Span(a - start, b - start, t) for a, b, t in denied if start <= a < b <= stop]
        yield Sentence(words, tags[start:stop], labelled.line, document, denied=own or ())


def cut_alike(*corpora: Corpus) -> Sequence[Corpus]:
    """Give labellings of one raw text the same tokens and sentences, so that they can be scored.

    Each was cut to fit its own spans. Tokenized files, and texts that differ, stay as they are.
    """
    if all(corpus.origin.format != TEXT_FORMAT for corpus in corpora):
        return corpora
    text, *others = {"".join(chain.from_iterable(s.tokens for s in c)) for c in corpora}
    if others:
        return corpora
    edges, ends, spans = zip(*map(_lay_out, corpora), strict=True)
    tokens = list(pairwise(sorted(set().union(*edges))))
    stops = {bisect_left(tokens, (end,)): end for end in sorted(set(ends[0]).intersection(*ends))}
    recut = []
    for corpus, sentence_at, found in zip(corpora, ends, spans, strict=True):
        tags, sentences = _tag(tokens, found), []
        for start, stop in pairwise([0, *stops]):
            words, old = [text[a:b] for a, b in tokens[start:stop]], sentence_at[stops[stop]]
            sentences.append(Sentence(words, tags[start:stop], old.line, old.document))
        recut.append(Corpus(sentences, BIO, corpus.source, corpus.origin))
    return recut


def _lay_out(corpus: Corpus) -> tuple[list[int], dict[int, Sentence], list[Span]]:
    """With the tokens end to end: their edges, the sentence at each end, and the spans."""
    edges, ends, spans = [0], {}, []
    for sentence, found in zip(corpus, corpus.spans(), strict=True):
        own = list(accumulate(map(len, sentence.tokens), initial=edges[-1]))
        spans += [Span(own[start], own[end], label) for start, end, label in found]
        edges += own
        ends[own[-1]] = sentence
    return edges, ends, spans


def _cut(tokens: Iterable[Offsets], places: Iterable[int]) -> list[Offsets]:
    """Split the tokens at these places, which are in order."""
    edges = list(dict.fromkeys(places))
    pieces: list[Offsets] = []
    for start, end in tokens:
        pieces += pairwise(
            (start, *edges[bisect_right(edges, start) : bisect_left(edges, end)], end)
        )
    return pieces


def _tag(tokens: Sequence[Offsets], spans: Iterable[Span]) -> list[str]:
    """BIO tags for character spans that start and end with tokens."""
    found = (Span(bisect_left(tokens, (a,)), bisect_left(tokens, (b,)), t) for a, b, t in spans)
    return BIO.encode((span for span in found if span.start < span.end), len(tokens))
