"""From tags as people write them to one spelling, and to the scheme that they follow."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise

from ner.corpus.schemes import BARE, BILOU, BIO, BIOES, IO, IOB1, OUTSIDE, TOKEN, UNKNOWN, Scheme
from ner.corpus.sentence import Corpus, Problem, Sentence
from ner.corpus.text import error_at
from ner.errors import DataError

PLACEHOLDERS = ("", "_", "-")  # what files put in a cell that has no value

_PREFIXED = re.compile(r"(?P<place>[BIESLUM])[-_](?P<label>.+)", re.IGNORECASE | re.ASCII)
_SUFFIXED = re.compile(r"(?P<label>.+)[-_](?P<place>[BIES])")
_LIKE_OUTSIDE = (OUTSIDE, "o", "0")
_WORDS_FOR_OUTSIDE = ("other", "others", "none", "out", "outside")
_STACKED = re.compile(r"([BIESLU]-.+?)[|;, ]+[BIESLU]-.+")  # nested entities, the outermost first


def is_span_tag(cell: str) -> bool:
    """Whether a cell looks like `O` or `B-PER`."""
    return cell == OUTSIDE or bool(_PREFIXED.fullmatch(cell))


def is_integer(cell: str) -> bool:
    """Whether a cell is a whole number of a size that an id or an index has."""
    return len(cell) < 20 and cell.removeprefix("-").isdecimal()


def loosely(label: str) -> str:
    """What is left of a type's name without the differences that slips of typing make."""
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".,")


def settle_tags(corpus: Corpus, names: Sequence[str] | None) -> Corpus:
    """Respell a corpus's tags our way and find their scheme; `names` explain integer tags."""
    counts = Counter(chain.from_iterable(sentence.tags for sentence in corpus))
    if not counts:
        return corpus
    if "" in counts:
        raise _bad(corpus, "", "has no tag; give it one (O if it is outside every entity)")
    named = {tag: unicodedata.normalize("NFC", tag) for tag in counts}
    if all(map(is_integer, counts.keys() - {UNKNOWN})):
        named = {str(number): name for number, name in enumerate(names or ())}
        named[UNKNOWN] = UNKNOWN
        for tag in counts:
            if tag not in named:
                remedy = "name every number from 0 up, as in --tag-names O,B-PER,I-PER"
                raise _bad(corpus, tag, f"has the tag {tag}; {remedy}")
    if stacked := {tag: m[1] for tag in counts if (m := _STACKED.fullmatch(named[tag]))}:
        named |= stacked
        corpus = _with_loss(corpus, next(iter(stacked)), "only the first, outer one is read")
    by_name: Counter[str] = Counter()
    for tag, count in counts.items():
        by_name[named[tag]] += count
    spelling, prefixed = _spell(by_name)
    for tag in counts:
        if (name := named[tag]) not in spelling:
            remedy = "write it as O or with a prefix like the others"
            header = "if this line is a header, pass its names as --token-column and --tag-column"
            raise _bad(corpus, tag, f"has the tag {name[:40]!r}; {remedy} ({header})")
    respelled = {tag: spelling[named[tag]] for tag in counts}
    if any(old != new for old, new in respelled.items()):
        corpus = corpus.with_tags(([respelled[t] for t in s.tags] for s in corpus), corpus.scheme)
    if prefixed:
        return replace(corpus, scheme=_prefixed_scheme(corpus.sentences, set(spelling.values())))
    return replace(corpus, scheme=BARE if OUTSIDE in spelling.values() else TOKEN)


def _spell(counts: Counter[str]) -> tuple[dict[str, str], bool]:
    """Our spelling of every tag that fits in with the others, and whether they have prefixes."""
    outside = {tag: OUTSIDE for tag in counts if tag in _LIKE_OUTSIDE + PLACEHOLDERS}
    if UNKNOWN in counts:
        outside[UNKNOWN] = UNKNOWN
    # spaCy writes `-` for a missing label. Only a file with no other way to say O means O by it.
    if "-" in counts and any(tag == OUTSIDE or tag[:2] in ("U-", "L-") for tag in counts):
        outside["-"] = UNKNOWN
    labels = counts.keys() - outside.keys()
    commonest = counts.most_common(1)[0][0]
    others = labels - {commonest}
    if (
        not outside
        and others
        and all(map(_PREFIXED.fullmatch, others))
        and not is_span_tag(commonest)
    ):
        outside, labels = {commonest: OUTSIDE}, others  # such as OUT
    if "B" in labels and labels <= set("BIES"):  # spans with no types
        return outside | {place: f"{place}-ENTITY" for place in labels}, True
    for pattern in (_PREFIXED, _SUFFIXED):
        matches = filter(None, map(pattern.fullmatch, labels))
        # M, for middle, is what BMES calls I.
        marked = {m[0]: f"{m['place'].upper().replace('M', 'I')}-{m['label']}" for m in matches}
        if 2 * sum(counts[tag] for tag in marked) >= sum(counts[tag] for tag in labels):
            # BIOS marks single tokens but no ends, and says no more than BIO does.
            if {tag[0] for tag in marked.values()} == set("BIS"):
                marked = {tag: re.sub("^S", "B", ours) for tag, ours in marked.items()}
            return outside | marked, True
    spelling = {tag: tag for tag in counts}
    if commonest.lower() in _WORDS_FOR_OUTSIDE and 2 * counts[commonest] > counts.total():
        return spelling | outside | {commonest: OUTSIDE}, False
    if OUTSIDE in counts or commonest in (*_LIKE_OUTSIDE, "_"):
        spelling |= outside
    return spelling, False


def _prefixed_scheme(sentences: Sequence[Sentence], tags: set[str]) -> Scheme:
    places = {tag[0] for tag in tags} - {OUTSIDE, UNKNOWN}
    if places & {"U", "L"}:
        return BILOU
    if places & {"S", "E"}:
        return BIOES
    if places == {"I"}:
        return IO
    # The same prefixes serve both. IOB1 opens spans with I-, and has B- only between two of a type.
    row = [OUTSIDE]
    for sentence in sentences:
        row += sentence.tags
        row.append(OUTSIDE)
    pairs = {pair: n for pair, n in Counter(pairwise(row)).items() if UNKNOWN not in pair}
    bio, iob1 = (sum(n for p, n in pairs.items() if not s.allows(*p)) for s in (BIO, IOB1))
    begins = sum(n for (_, tag), n in pairs.items() if tag.startswith("B-"))
    return IOB1 if iob1 < bio and 2 * iob1 <= begins else BIO


def _with_loss(corpus: Corpus, tag: str, detail: str) -> Corpus:
    line = next(s.line_of(s.tags.index(tag)) for s in corpus if tag in s.tags)
    losses = [*corpus.origin.losses, Problem("passed-over label", line, f"{tag[:40]!r}: {detail}")]
    return replace(corpus, origin=replace(corpus.origin, losses=losses))


def _bad(corpus: Corpus, tag: str, problem: str) -> DataError:
    """An error about the first token with this tag."""
    number, sentence = next((n, s) for n, s in enumerate(corpus, 1) if tag in s.tags)
    position = sentence.tags.index(tag)
    problem = f"{sentence.tokens[position][:40]!r} {problem}"
    if sentence.line:
        return error_at(corpus.source, sentence.line_of(position), problem)
    return error_at(corpus.source, number, problem, "sentence")
