"""From spans as a file gives them to labelled texts, with an account of what could not be kept."""

import math
import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

from ner.corpus.formats import counting
from ner.corpus.formats.counting import Counting, Draft, Placed, cuts_word
from ner.corpus.formats.shapes import Request, Texts, Tokens
from ner.corpus.schemes import BIO, OUTSIDE, PREFIXES, UNKNOWN, Span
from ner.corpus.sentence import LabelledText, Origin, Problem, Sentence
from ner.corpus.text import NO_CHARACTER
from ner.errors import DataError

_PLAIN = Counting()
_CLAUSE_MARKS = frozenset("，。、；：")
_LINK = re.compile(r"(/data/|\w+://)\S+\.txt\S*")  # Label Studio exports no uploaded file
_SHORTEST_TAIL = 10  # records
_CHANCE = 1e-4  # of a run of records without entities, below which nobody has labelled them


def one_side_only(request: Request) -> DataError:
    """The error for a file that was to be scored alone."""
    problem = "holds one set of spans; give the gold file and the guesses both"
    return DataError(f"{request.source} {problem}")


def place_spans(
    drafts: list[Draft],
    request: Request,
    origin: Origin,
    likely: Counting = _PLAIN,
    needs_tokens: bool = False,
) -> Texts | Tokens:
    """Texts; or tokens, if the file has them and they are what it counts, or all that it has."""
    losses = list(origin.losses)
    if request.wanted == "gold":
        losses += _mark_unlabelled_runs(drafts)
    placed = counting.settle(drafts, likely)
    texts = [_labelled(*pair, losses) for pair in zip(drafts, placed, strict=True)]
    texts = _join_tagged_words(texts)

    used = Counter(each.counting for each in placed if each.spans)
    readings = " or ".join(str(reading) for reading, _ in used.most_common())
    layout = f"{origin.layout}, offsets in {readings}" if readings else origin.layout
    origin = _with_verdict(replace(origin, layout=layout, losses=losses), drafts, placed, request)
    counts_tokens = any(reading.unit == counting.TOKENS for reading in used)
    if (needs_tokens or counts_tokens) and all(d.tokens for d in drafts if d.text.strip()):
        pairs = zip(drafts, texts, strict=True)
        losses = list(origin.losses)
        sentences = [_sentence(draft, text, losses) for draft, text in pairs if draft.tokens]
        return Tokens(replace(origin, format="tokens with spans", losses=losses), sentences)
    return Texts(replace(origin, unused=[*origin.unused, "the text's spacing"]), texts)


def tag_tokens(
    tokens: Sequence[str],
    spans: Iterable[Span],
    unknown: Iterable[int],
    line: int,
    losses: list[Problem],
) -> list[str]:
    """BIO tags for spans of tokens. Of two that overlap, the longer is kept."""
    tags = [OUTSIDE] * len(tokens)
    for start, end, label in sorted(set(spans), key=lambda span: (span.start - span.end, span)):
        if tags[start] == tags[end - 1] == OUTSIDE:  # a span as long or longer must cover one end
            tags[start:end] = BIO.encode([Span(0, end - start, label)], end - start)
        else:
            detail = f"{label} {' '.join(tokens[start:end])[:40]!r} overlaps another span"
            losses.append(Problem("overlapping span", line, detail))
    for position in unknown:
        tags[position] = UNKNOWN if tags[position] == OUTSIDE else tags[position]
    return tags


def _mark_unlabelled_runs(drafts: Sequence[Draft]) -> Iterator[Problem]:
    """doccano exports a record that nobody has opened like one without entities.

    A run of these that the rest of the file makes too unlikely is taken as not labelled yet, if it
    ends the file or outnumbers the records with entities. Any other such run is only pointed out.
    """
    drafts = [draft for draft in drafts if not draft.partial and draft.text.strip()]
    marked = sum(bool(draft.marks) for draft in drafts)
    runs = groupby(drafts, lambda draft: not (draft.marks or draft.done))
    runs_left = len(drafts)
    for run in sorted((list(run) for is_blank, run in runs if is_blank), key=len, reverse=True):
        others = runs_left - len(run)
        share = (others - marked + 1) / (others + 2)  # of the others that have no entities
        if not marked or len(run) < _SHORTEST_TAIL or len(run) < math.log(_CHANCE, share):
            continue
        detail = f"one of {len(run):,} in a row without a span"
        if run[-1] is drafts[-1] or len(run) >= max(marked, 2 * _SHORTEST_TAIL):
            runs_left = others
            remedy = "if they truly have no entities, spread them among the others"
            for draft in run:
                draft.partial = True
                yield _problem("unlabelled record", draft, f"{detail} ({remedy})")
        elif len(run) >= 5 * _SHORTEST_TAIL:
            yield _problem("long gap", run[0], f"{detail}; remove any that nobody has labelled")


def _problem(kind: str, draft: Draft, detail: str) -> Problem:
    return Problem(kind, draft.line, f"{detail} (in {draft.name})" if draft.name else detail)


def _labelled(draft: Draft, placed: Placed, losses: list[Problem]) -> LabelledText:
    """A label that cannot be used leaves its words unknown: they are surely not `O`."""
    text = draft.text
    spans: list[Span] = []
    denied: list[Span] = []
    unknown = [(0, len(text))] if draft.partial else []
    if broken := NO_CHARACTER.search(text):
        losses.append(_problem("broken character", draft, f"{broken[0]!r} is read as U+FFFD"))
        text = NO_CHARACTER.sub("\ufffd", text)
    for mark, (start, end, _), fit in zip(draft.marks, placed.spans, placed.fits, strict=True):
        where = f"{mark.start}-{mark.end}"
        if fit == counting.IMPOSSIBLE:
            detail = f"{mark.label} at {where} covers no word, or runs outside the text"
            if mark.quoted:
                detail = f"{mark.label} {mark.quoted[:40]!r} is not at {where}"
                found = (match.span() for match in re.finditer(re.escape(mark.quoted), text))
                unknown += sorted(found, key=lambda place: abs(place[0] - start))[:1]
            losses.append(_problem("misplaced span", draft, detail))
        elif mark.fault:
            unknown.append((start, end))
            losses.append(_problem("passed-over label", draft, f"the span at {where} {mark.fault}"))
        else:
            (denied if mark.denied else spans).append(Span(start, end, _label(mark.label)))
            if fit == counting.CUTS_A_WORD and _is_shifted(text, start, end):
                detail = f"{mark.label} {text[start:end][:40]!r} starts and ends inside words"
                losses.append(_problem("doubtful span", draft, detail))
    return LabelledText(text, spans, draft.line, denied or (), unknown or (), draft.fields)


def _is_shifted(text: str, start: int, end: int) -> bool:
    return cuts_word(text, start) and cuts_word(text, end) and " " in text[start:end]


@lru_cache(2**12)
def _label(name: str) -> str:
    return unicodedata.normalize("NFC", NO_CHARACTER.sub("\ufffd", " ".join(name.split())))


def _with_verdict(
    origin: Origin, drafts: Sequence[Draft], placed: Sequence[Placed], request: Request
) -> Origin:
    """Say so if no reading fits: a problem where spans cut words, an error where most are lost."""
    fits = [fit for each in placed for fit in each.fits]
    lost = [loss for loss in origin.losses if loss.kind == "misplaced span"]
    remedy = "export the file again, without changing its texts"
    marked = [draft for draft in drafts if draft.marks]
    if marked and all(_LINK.fullmatch(draft.text) for draft in marked) and min(fits) <= 0:
        error = f"{marked[0].text[:60]!r} is a link; put each text itself in its link's place"
        return replace(origin, tag_error=f"{request.source}, line {marked[0].line}: {error}")
    if 2 * len(lost) > len(fits):
        count = f"{len(lost):,} of {len(fits):,} spans fit no way of counting offsets"
        error = f"{request.source}, line {lost[0].line}: {lost[0].detail}; {count}; {remedy}"
        return replace(origin, tag_error=origin.tag_error or error)
    spans = [
        (draft, draft.text[start:end], fit)
        for draft, each in zip(drafts, placed, strict=True)
        for (start, end, _), fit in zip(each.spans, each.fits, strict=True)
        if counting.IMPOSSIBLE < fit < counting.EXACT
    ]
    cutting = [span for span in spans if span[2] == counting.CUTS_A_WORD]
    # Chinese shows no edges of words, but its names do not start or end with a comma.
    stray = [span for span in spans if not _CLAUSE_MARKS.isdisjoint((span[1][0], span[1][-1]))]
    for odd, share, how in ((cutting, 1 / 3, "cut words"), (stray, 1 / 20, "take in a mark")):
        if len(odd) > max(1, share * len(fits)):
            draft, words, _ = odd[0]
            detail = (
                f"{len(odd):,} of {len(fits):,} spans {how}, as {words[:40]!r} does, however "
                f"offsets are counted; unless that is meant, {remedy}"
            )
            problem = _problem("offset problem", draft, detail)
            return replace(origin, losses=[problem, *origin.losses])
    return origin


def _join_tagged_words(texts: list[LabelledText]) -> list[LabelledText]:
    """Some files label each word with a tag, such as `B-PER` or `O`, and not spans with types."""
    labels = Counter(span.label for text in texts for span in text.spans)
    # `E-mail` and `B-cell` are types.
    tags = [label for label in labels if label[:2] in PREFIXES and label[2:]]
    sure = any(tag[:2] == "I-" or tag[2:].isupper() for tag in tags) or len(tags) > 2
    prefixed = sure and 2 * sum(labels[tag] for tag in (*tags, OUTSIDE)) > labels.total()
    if not prefixed and OUTSIDE not in labels:
        return texts

    def joined(text: LabelledText) -> list[Span]:
        spans: list[Span] = []
        previous = Span(0, 0, OUTSIDE)
        for span in sorted(text.spans):
            label = BIO.split(span.label)[1] if prefixed or span.label == OUTSIDE else span.label
            touching = (
                previous.end <= span.start and not text.text[previous.end : span.start].strip()
            )
            if label:
                joins = prefixed and touching and BIO.continues(previous.label, span.label)
                spans.append(Span(spans.pop().start if joins else span.start, span.end, label))
            previous = span
        return spans

    return [text._replace(spans=joined(text)) for text in texts]


def _sentence(draft: Draft, labelled: LabelledText, losses: list[Problem]) -> Sentence:
    """A text in the tokens that its file gives. A span takes every token that it touches."""
    starts, ends = zip(*draft.tokens, strict=True)

    def covered(start: int, end: int) -> range:
        return range(bisect_left(ends, start + 1), bisect_left(starts, end))

    def in_tokens(spans: Iterable[Span]) -> list[Span]:
        found = ((covered(start, end), label) for start, end, label in spans)
        return [Span(run.start, run.stop, label) for run, label in found if run]

    tokens = [labelled.text[start:end] for start, end in draft.tokens]
    unknown = (position for stretch in labelled.unknown for position in covered(*stretch))
    tags = tag_tokens(tokens, in_tokens(labelled.spans), unknown, draft.line, losses)
    denied = in_tokens(labelled.denied) or ()
    return Sentence(tokens, tags, draft.line, denied=denied, columns=draft.columns)
