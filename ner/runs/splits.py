"""A run's corpora: training, dev and test data, read and checked against each other."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from pathlib import Path

from ner.corpus.cutting import Cutter
from ner.corpus.reading import ReadOptions, Source, read
from ner.corpus.schemes import BIO, TOKEN
from ner.corpus.sentence import Corpus, Sentence
from ner.errors import DataError
from ner.runs.inputs import Inputs, sample_file

logger = logging.getLogger(__name__)

HELD_OUT = 0.1
ENOUGH_TO_SPARE = 5000  # entities; with fewer, a tenth is dearly missed and chooses at random
OWN_SHARE = 0.1  # beside a teacher's sentences, the user's own are repeated up to this share


@dataclass(frozen=True)
class Splits:
    """A run's corpora, and the way to cut raw text that follows from them."""

    train: Corpus  # empty if a teacher is to give all the labels
    dev: Corpus | None
    test: Corpus | None
    cutter: Cutter
    checksums: dict[str, str]

    @classmethod
    def read(
        cls,
        inputs: Inputs,
        feature_columns: Sequence[str] = (),
        cutter: Cutter | None = None,
        learn: bool = True,
    ) -> Splits:
        """Read them all, so that a fault in any shows before training starts.

        `cutter` is an earlier model's, which may `learn` more from the training data.
        """
        options = inputs.reading | ReadOptions(feature_columns=feature_columns)

        def corpus(source: Source) -> Corpus:
            found = read(source, **options)
            return replace(found, source=Path(found.source).name)  # no path enters the run

        def sample(name: str) -> Corpus:
            return replace(read(sample_file(name)), source=f"the model-labelled sample's {name}")

        parts = [corpus(part) for part in inputs.train]
        dev, test = (None if each is None else corpus(each) for each in (inputs.dev, inputs.test))
        if inputs.teacher and not parts:
            checksums = _checksums(dev=dev, test=test)
            return cls(Corpus([], BIO), dev, test, cutter or Cutter(), checksums)
        parts = parts or [sample("train.conll")]
        if not (dev or inputs.train or inputs.held_out is not None):
            dev = sample("dev.conll")
        cutter = reduce(Cutter.learned_from, parts if learn else (), cutter or Cutter())
        train = joined([cutter.for_learning(part) if part.texts else part for part in parts])
        for other in filter(None, (dev, test)):
            _check_same_task(train, other)
        if not (entities := train.count_spans()):
            raise DataError(f"{train.source} has no entities to learn; check --tag-column")

        share = HELD_OUT * (entities >= ENOUGH_TO_SPARE)
        share = 0 if dev else share if inputs.held_out is None else inputs.held_out
        cut_dev = dev and joined([cutter.for_learning(dev) if dev.texts else dev])
        if share:
            train, dev = _held_out(train, share)
            cut_dev = dev
        checksums = _checksums(train=train, dev=cut_dev, test=test)
        dev = _unseen(dev, train) if dev and share else dev
        return cls(train, dev, test, cutter, checksums)

    def with_taught(self, taught: Corpus | None) -> Splits:
        """With a teacher's sentences in `train`."""
        own = self.train
        if not (own and taught):
            return replace(self, train=taught or own)
        copies = max(1, int(OWN_SHARE * len(taught) / len(own)))
        both = joined([*[own] * copies, taught.in_scheme(own.scheme)])
        return replace(self, train=replace(both, source=f"{own.source} + {taught.source}"))

    def describe(self, known_labels: Sequence[str] = (), taught: Corpus | None = None) -> None:
        """Say which data is used, and which of its types the model cannot find."""
        known = {*known_labels, *_types(self.train), *_types(taught or self.train)}
        named = {"train": self.train, "taught": taught, "dev": self.dev, "test": self.test}
        for name, corpus in named.items():
            if not corpus:
                continue
            tokens = sum(len(sentence.tokens) for sentence in corpus)
            size = f"{len(corpus):,} sentences, {tokens:,} tokens, scheme {corpus.scheme.name}"
            logger.info(f"{name + ':':<6} {corpus.source} ({size})")
            if unknown := _types(corpus) - known:
                types = ", ".join(sorted(unknown))
                logger.warning(f"warning: {name} has types that train lacks: {types} (all missed)")
        if not self.dev:
            logger.info("dev:   none, so that all the data is learnt from")


def _types(corpus: Corpus) -> set[str]:
    tags = {tag for sentence in corpus for tag in sentence.tags}
    return {label for tag in tags if (label := corpus.scheme.split(tag)[1])}


def _checksums(**corpora: Corpus | None) -> dict[str, str]:
    return {name: _checksum(corpus) for name, corpus in corpora.items() if corpus}


def _checksum(corpus: Corpus) -> str:
    """SHA-256 of what was read: the tokens, tags and documents."""
    content = [(sentence.tokens, sentence.tags, sentence.document) for sentence in corpus]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _check_same_task(train: Corpus, other: Corpus) -> None:
    if (train.scheme is TOKEN) != (other.scheme is TOKEN):
        spans, tokens = (other, train) if train.scheme is TOKEN else (train, other)
        raise DataError(
            f"{spans.source} marks entities, but {tokens.source} labels every token; "
            "choose the same kind of label in both with --tag-column"
        )


def joined(parts: list[Corpus]) -> Corpus:
    """One corpus in the first scheme that holds all its spans; no document spans two parts."""
    scheme = min((part.scheme for part in parts), key=lambda scheme: scheme.merges)
    sentences: list[Sentence] = []
    texts, unmarked = [], set[int]()
    for part in parts:
        _check_same_task(parts[0], part)
        numbers = [*dict.fromkeys(s.document for s in part)] if part.texts else []
        first = max((sentence.document for sentence in sentences), default=-1) + 1
        renumbered = {number: first + rank for rank, number in enumerate(numbers)}
        as_it_is = part.scheme is scheme and not sentences
        for s in part if as_it_is else part.in_scheme(scheme):
            number = renumbered.get(s.document, first + s.document)
            sentences.append(s if number == s.document else replace(s, document=number))
        texts += [part.texts[number] for number in numbers]
        unmarked |= {first + number for number in part.not_documents & {s.document for s in part}}
    source, all_raw = " + ".join(part.source for part in parts), all(p.texts for p in parts)
    return Corpus(sentences, scheme, source, texts=texts * all_raw, unmarked=frozenset(unmarked))


def _held_out(corpus: Corpus, share: float) -> tuple[Corpus, Corpus]:
    """Split off dev data in runs of sentences, since neighbours share their names."""
    exact = Fraction(str(share))
    if len(corpus) * exact < 1:
        raise DataError(f"{corpus.source} is too small to hold out dev data; give --held-out 0")
    run = max(1, len(corpus) * exact // 20)
    parts: tuple[list[Sentence], list[Sentence]] = [], []
    for index, sentence in enumerate(corpus):
        is_dev = index // run * exact % 1 + exact >= 1  # where the share adds up to another run
        parts[is_dev].append(sentence)
    name = f"{share:.0%} held out from {corpus.source}"
    return corpus.part(parts[0]), replace(corpus.part(parts[1]), source=name)


def _unseen(dev: Corpus, train: Corpus) -> Corpus | None:
    """Without the sentences that training has too, whose scores would flatter the model."""
    seen = {tuple(sentence.tokens) for sentence in train}
    sentences = [sentence for sentence in dev if tuple(sentence.tokens) not in seen]
    return dev.part(sentences) if sentences else None
