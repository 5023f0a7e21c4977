"""A run's corpora: training, dev and test data, read and checked against each other."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ner.corpus.reading import Source, read
from ner.corpus.schemes import TOKEN
from ner.corpus.sentence import Corpus, Sentence
from ner.errors import DataError
from ner.runs.inputs import Inputs, sample_file

logger = logging.getLogger(__name__)

HELD_OUT = 10  # with no dev data, one training sentence in so many serves as that


@dataclass(frozen=True)
class Splits:
    """A run's corpora."""

    train: Corpus
    dev: Corpus
    test: Corpus | None

    @classmethod
    def read(cls, inputs: Inputs) -> "Splits":
        """Read them all, so that a fault in any shows before training starts."""

        def corpus(source: Source) -> Corpus:
            found = read(source, **inputs.reading)
            return replace(found, source=Path(found.source).name)  # no path enters the run

        def sample(name: str) -> Corpus:
            return replace(read(sample_file(name)), source=f"the model-labelled sample's {name}")

        train = _joined([corpus(part) for part in inputs.train] or [sample("train.conll")])
        if inputs.dev is not None:
            dev = corpus(inputs.dev)
        else:
            train, dev = _held_out(train) if inputs.train else (train, sample("dev.conll"))
        test = None if inputs.test is None else corpus(inputs.test)
        for other in filter(None, (dev, test)):
            _check_same_task(train, other)
        if not any(train.scheme.decode(sentence.tags) for sentence in train):
            raise DataError(f"{train.source} has no entities to learn; check --tag-column")
        return cls(train, dev, test)

    def named(self) -> dict[str, Corpus]:
        return {name: corpus for name, corpus in vars(self).items() if corpus}

    def checksums(self) -> dict[str, str]:
        """SHA-256 of what was read from each split: its tokens, tags and documents."""
        return {
            name: hashlib.sha256(
                json.dumps([(s.tokens, s.tags, s.document) for s in corpus]).encode()
            ).hexdigest()
            for name, corpus in self.named().items()
        }

    def describe(self, known_labels: Sequence[str]) -> None:
        """Say which data is used, and which of its types the model cannot find."""
        for name, corpus in self.named().items():
            tokens = sum(len(sentence.tokens) for sentence in corpus)
            size = f"{len(corpus):,} sentences, {tokens:,} tokens, scheme {corpus.scheme.name}"
            logger.info(f"{name + ':':<7}{corpus.source} ({size})")
            tags = {tag for sentence in corpus for tag in sentence.tags}
            if unknown := {corpus.scheme.split(tag)[1] for tag in tags} - {None, *known_labels}:
                types = ", ".join(sorted(map(str, unknown)))
                logger.warning(f"warning: {name} has types that train lacks: {types} (all missed)")


def _check_same_task(train: Corpus, other: Corpus) -> None:
    if (train.scheme is TOKEN) != (other.scheme is TOKEN):
        spans, tokens = (other, train) if train.scheme is TOKEN else (train, other)
        raise DataError(
            f"{spans.source} marks entities, but {tokens.source} labels every token; "
            "choose the same kind of label in both with --tag-column"
        )


def _joined(parts: list[Corpus]) -> Corpus:
    """One corpus in the first scheme that holds all its spans; each part starts a document."""
    first, *others = parts
    scheme = min((part.scheme for part in parts), key=lambda scheme: scheme.merges)
    sentences = list(first if first.scheme is scheme else first.in_scheme(scheme))
    for part in others:
        _check_same_task(first, part)
        offset = sentences[-1].document + 1
        sentences += [replace(s, document=s.document + offset) for s in part.in_scheme(scheme)]
    return Corpus(sentences, scheme, " + ".join(part.source for part in parts))


def _held_out(corpus: Corpus) -> tuple[Corpus, Corpus]:
    """Split off dev data in runs of sentences, since neighbours share their names."""
    if len(corpus) < HELD_OUT:
        raise DataError(f"{corpus.source} is too small to hold out dev data; give --data-dev")
    run = max(1, len(corpus) // (HELD_OUT * 20))
    parts: tuple[list[Sentence], list[Sentence]] = [], []
    for index, sentence in enumerate(corpus):
        parts[index // run % HELD_OUT == HELD_OUT - 1].append(sentence)
    dev = Corpus(parts[1], corpus.scheme, f"a tenth held out from {corpus.source}")
    return replace(corpus, sentences=parts[0]), dev
