"""What a corpus holds, and what in it would spoil a run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median_low
from typing import Any

from ner.corpus.schemes import TOKEN
from ner.corpus.sentence import Corpus, Problem, order_labels
from ner.corpus.tags import loosely

LONG_SENTENCE = 1000  # tokens; past this, the breaks between sentences have probably been lost


def describe(corpus: Corpus) -> dict[str, Any]:
    """How a corpus was understood, and its counts."""
    types = Counter(span.label for spans in corpus.spans() for span in spans)
    lengths = [len(sentence.tokens) for sentence in corpus]
    return {
        "file": corpus.source,
        "format": corpus.origin.format,
        "layout": corpus.origin.layout,
        "scheme": corpus.scheme.name if any(sentence.tags for sentence in corpus) else None,
        "documents": len({sentence.document for sentence in corpus}),
        "sentences": len(corpus),
        "tokens": sum(lengths),
        "entities": 0 if corpus.scheme is TOKEN else types.total(),
        "unknown": sum(tag == corpus.scheme.unknown for s in corpus for tag in s.tags),
        "types": {label: types[label] for label in order_labels(types)},
        "lengths": {"min": min(lengths), "median": median_low(lengths), "max": max(lengths)},
    }


def find_problems(splits: Sequence[Corpus]) -> list[list[Problem]]:
    """The problems of each split of a data set. The first is the one to train on."""
    train_types = _first_lines(splits[0])
    spellings: dict[str, str] = {}
    seen: dict[tuple[str, ...], str] = {}  # the sentences of earlier splits, and where they are
    found = []
    for corpus in splits:
        problems = [*corpus.origin.losses, *_missing_labels(corpus), *illegal_sequences(corpus)]
        for label, line in _first_lines(corpus).items():
            usual = spellings.setdefault(loosely(label), label)
            if usual != label:
                problems.append(
                    Problem("label differing in case", line, f"{label!r} and {usual!r}")
                )
            if train_types and label not in train_types:
                detail = f"{label!r} is not in {splits[0].source}"
                problems.append(Problem("type missing from train", line, detail))
        for sentence in corpus:
            if place := seen.get(tuple(sentence.tokens)):
                detail = f"{' '.join(sentence.tokens)[:40]!r} is also in {place}"
                problems.append(Problem("shared sentence", sentence.line, detail))
            if len(sentence.tokens) > LONG_SENTENCE:
                detail = (
                    f"{len(sentence.tokens):,} tokens; are the breaks between sentences missing?"
                )
                problems.append(Problem("long sentence", sentence.line, detail))
        for sentence in corpus:
            seen.setdefault(tuple(sentence.tokens), f"{corpus.source}, line {sentence.line}")
        found.append(problems)
    return found


def _missing_labels(corpus: Corpus) -> Iterator[Problem]:
    """A file in which no label was found may well have some that were not recognised."""
    if not any(corpus.scheme.decode(sentence.tags) for sentence in corpus):
        unread = ", ".join(part for part in corpus.origin.unused if part.startswith(("key", "col")))
        remedy = f"; if one of these holds them, name it with --tag-column: {unread}"
        yield Problem("no labels", corpus[0].line, "no entity was found" + remedy * bool(unread))


def illegal_sequences(corpus: Corpus) -> Iterator[Problem]:
    """Every tag that the corpus's scheme does not allow where it stands."""
    for sentence in corpus:
        tags = sentence.tags
        for position in corpus.scheme.illegal(tags):
            at = min(position, len(tags) - 1)
            how = "opens a sentence" if not position else f"follows {tags[position - 1]}"
            how = "ends a sentence" if position == len(tags) else how
            detail = f"{tags[at]} on {sentence.tokens[at][:40]!r} {how}"
            yield Problem("illegal tag sequence", sentence.line_of(at), detail)


def _first_lines(corpus: Corpus) -> dict[str, int]:
    """Each type, the commonest first, and the line where it first occurs."""
    lines: dict[str, int] = {}
    counts: Counter[str] = Counter()
    for sentence, spans in zip(corpus, corpus.spans(), strict=True):
        for span in spans:
            lines.setdefault(span.label, sentence.line_of(span.start))
            counts[span.label] += 1
    return {label: lines[label] for label, _ in counts.most_common()}
