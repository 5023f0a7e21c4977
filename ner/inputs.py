"""What a run reads: its corpora and vectors, and how it records them."""

import hashlib
import json
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from ner.corpus.reading import ReadOptions, Source, read
from ner.corpus.schemes import TOKEN
from ner.corpus.sentence import Corpus, Sentence
from ner.errors import DataError, SettingsError
from ner.preprocessing.hub_vectors import split_dimension

logger = logging.getLogger(__name__)

HELD_OUT = 10  # with no dev data, one training sentence in so many serves as that
_IN_MEMORY = "(in memory)"
_LISTS = ("train", "vectors")


def sample_file(name: str) -> Path:
    """A file of the bundled sample: installed inside the package, or in a checkout's `data`."""
    package = Path(__file__).parent
    installed = package / "sample" / name
    return installed if installed.exists() else package.parent / "data" / "sample" / name


@dataclass(frozen=True)
class Inputs:
    """Where a run's data comes from. With no training data, that is the bundled sample."""

    train: Sequence[Source] = ()
    dev: Source | None = None
    test: Source | None = None
    vectors: Sequence[str | os.PathLike[str]] = ()
    vocab: str | os.PathLike[str] | None = None
    init_from: str | os.PathLike[str] | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)

    def __post_init__(self) -> None:
        if self.vocab and not self.vectors:
            raise SettingsError("--vocab only names the words of --vectors; give both")
        if self.init_from and self.vectors:
            raise SettingsError("--init-from keeps that model's own vectors; leave out --vectors")

    def record(self, folder: Path) -> dict[str, Any]:
        """As JSON with no absolute path: files are named from the run `folder`."""
        return _each_source(lambda source: name_from(folder, source), vars(self))

    @classmethod
    def from_record(cls, record: dict[str, Any], path: Path, given: dict[str, Any]) -> "Inputs":
        """The inverse, for the `config.json` at `path`. What is `given` overrides the record."""
        if given.get("init_from"):  # that model brings its own
            record = record | {"vectors": [], "vocab": None}
        try:
            kept = {name: value for name, value in record.items() if name not in given}
            kept |= {name: [kept[name]] for name in _LISTS if isinstance(kept.get(name), str)}
            options = {n: v for n, v in given.get("reading", {}).items() if v is not None}
            reading = record.get("reading", {}) | options
            if not reading.keys() <= ReadOptions.__optional_keys__:
                raise TypeError
            found = _each_source(lambda name: find_from(path.parent, name), kept)
            inputs = cls(**found | given | {"reading": reading})
        except (TypeError, AttributeError):
            names = ", ".join(each.name for each in fields(cls))
            raise SettingsError(f'{path}: cannot use its "inputs"; they may be {names}') from None
        for split, flag in (("train", "-dt"), ("dev", "-dd"), ("test", "--data-test")):
            for name in filter(None, found.get(split, []) if flag == "-dt" else [found.get(split)]):
                if not Path(name).exists():
                    raise DataError(f"cannot find the {split} data of {path}, {name}; give {flag}")
        return inputs


def _each_source(change: Callable[[Any], str], inputs: Mapping[str, Any]) -> dict[str, Any]:
    def changed(name: str, value: Any) -> Any:
        if name == "reading" or value is None:
            return value
        return list(map(change, value)) if name in _LISTS else change(value)

    return {name: changed(name, value) for name, value in inputs.items()}


def _exists(source: Path) -> bool:
    return source.exists() or Path(split_dimension(source)[0]).exists()


def name_from(folder: Path, source: Source) -> str:
    """How the record in `folder` names a source."""
    if not isinstance(source, str | os.PathLike):
        return _IN_MEMORY
    if not source or not _exists(path := Path(source)):  # a hub model's name is no path
        return os.fspath(source)
    return os.path.relpath(path.parent.resolve() / path.name, folder.resolve())


def find_from(folder: Path, name: str) -> str:
    """The inverse, though the folder or its record may have moved.

    If it has, the part of the name after `../..` is sought from here and from there upwards.
    """
    folder, here = folder.resolve(), Path.cwd()
    tail = Path(*(part for part in Path(name).parts if part != ".."))
    places = (here, *here.parents, folder, *folder.parents) if name.startswith("..") else (here,)
    paths = (Path(os.path.normpath(folder / name)), *(place / tail for place in places))
    return next((str(path) for path in paths if name and _exists(path)), name)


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
