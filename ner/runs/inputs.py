"""Where a run's data comes from, and how its record names those places."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from ner.corpus.reading import ReadOptions, Source
from ner.errors import DataError, SettingsError
from ner.features.vectors.pieces import split_dimension
from ner.portable import relative_name
from ner.tagger import Tagger

_IN_MEMORY = "(in memory)"
_LISTS = ("train", "vectors", "gazetteer", "unlabelled")
_PLAIN = ("reading", "held_out", "column", "documents")  # values, and not places


def sample_file(name: str) -> Path:
    """A file of the bundled sample: installed inside the package, or in a checkout's `data`."""
    package = Path(__file__).parents[1]
    installed = package / "sample" / name
    return installed if installed.exists() else package.parent / "data" / "sample" / name


@dataclass(frozen=True)
class Inputs:
    """A run's sources. With no training data and no teacher, it learns from the bundled sample."""

    train: Sequence[Source] = ()
    dev: Source | None = None
    test: Source | None = None
    vectors: Sequence[str | os.PathLike[str]] = ()
    vocab: str | os.PathLike[str] | None = None
    init_from: str | os.PathLike[str] | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)
    held_out: float | None = None  # the share of `train` that serves as dev data
    gazetteer: Sequence[str | os.PathLike[str]] = ()
    teacher: str | os.PathLike[str] | Tagger | None = None
    unlabelled: Sequence[Source] = ()
    column: str | None = None  # these two say what a text of `unlabelled` is, as for `tag`
    documents: str | None = None

    def __post_init__(self) -> None:
        if bool(self.teacher) != bool(self.unlabelled):
            raise SettingsError("a --teacher labels the text of --unlabelled; give both")
        if (self.column or self.documents) and not self.unlabelled:
            raise SettingsError("--column and --documents are for --unlabelled; leave them out")
        if self.teacher and self.held_out and not self.train:
            raise SettingsError("a teacher's labels cannot judge a model; give -dd, not --held-out")
        if self.held_out is not None and (self.dev is not None or not 0 <= self.held_out <= 0.5):
            raise SettingsError("--held-out is a share from 0 to 0.5, in place of --data-dev")
        if self.vocab and not self.vectors:
            raise SettingsError("--vocab only names the words of --vectors; give both")
        for name in ("vectors", "gazetteer") if self.init_from else ():
            if getattr(self, name):
                raise SettingsError(f"--init-from keeps the model's {name}; leave out --{name}")

    def record(self, folder: Path) -> dict[str, Any]:
        """As JSON, in which files are named from the run `folder`."""
        return _each_source(lambda source: name_from(folder, source), vars(self))

    @classmethod
    def from_record(cls, record: dict[str, Any], path: Path, given: dict[str, Any]) -> Inputs:
        """The inverse, for the `config.json` at `path`. What is `given` overrides the record."""
        if given.get("init_from"):  # that model brings its own
            record = record | {"vectors": [], "vocab": None, "gazetteer": []}
        if given.get("dev") is not None:
            record = record | {"held_out": None}
        try:
            kept = {name: value for name, value in record.items() if name not in given}
            kept |= {name: [kept[name]] for name in _LISTS if isinstance(kept.get(name), str)}
            options = {n: v for n, v in given.get("reading", {}).items() if v is not None}
            reading = record.get("reading", {}) | options
            if not reading.keys() <= ReadOptions.__optional_keys__:
                raise TypeError
            found = _each_source(lambda name: find_from(path.parent, name), kept)
            inputs = cls(**found | given | {"reading": reading})
        except TypeError, AttributeError:
            names = ", ".join(each.name for each in fields(cls))
            raise SettingsError(f'{path}: cannot use its "inputs"; they may be {names}') from None
        for split, flag in (("train", "-dt"), ("dev", "-dd"), ("test", "--data-test")):
            for name in filter(None, found.get(split, []) if flag == "-dt" else [found.get(split)]):
                if not Path(name).exists():
                    raise DataError(f"cannot find the {split} data of {path}, {name}; give {flag}")
        return inputs


def _each_source(change: Callable[[Any], str], inputs: Mapping[str, Any]) -> dict[str, Any]:
    def changed(name: str, value: Any) -> Any:
        if name in _PLAIN or value is None:
            return value
        return list(map(change, value)) if name in _LISTS else change(value)

    return {name: changed(name, value) for name, value in inputs.items()}


def _exists(source: Path) -> bool:
    return source.exists() or Path(split_dimension(source)[0]).exists()


def name_from(folder: Path, source: Source | Tagger) -> str:
    """How the record in `folder` names a source."""
    if isinstance(source, Tagger):
        return name_from(folder, source.source) if source.source else _IN_MEMORY
    if not isinstance(source, str | os.PathLike):
        return _IN_MEMORY
    if not source or not _exists(path := Path(source)):  # a hub model's name is no path
        return os.fspath(source)
    return relative_name(path.parent.resolve() / path.name, folder.resolve())


def find_from(folder: Path, name: str) -> str:
    """The inverse. If the record has moved, `../../data/a` is sought as `data/a` from here."""
    tail = Path(*(part for part in Path(name).parts if part != ".."))
    paths = Path(os.path.normpath(folder.resolve() / name)), Path.cwd() / tail
    return next((str(path) for path in paths if name and _exists(path)), name)
