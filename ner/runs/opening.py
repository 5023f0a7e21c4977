"""Opening a run: settle its settings, read its data, and make or reopen its folder."""

import logging
import shlex
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from ner import logs
from ner.config import Config, flag
from ner.corpus.text import FilePath
from ner.errors import DataError, ModelError, NerError, SettingsError
from ner.evaluation.report import entity_texts
from ner.features.feature import Sources
from ner.features.featurizer import Featurizer
from ner.runs.deriving import as_derived, derive
from ner.runs.folder import RunFolder
from ner.runs.history import last_epoch
from ner.runs.inputs import Inputs, find_from
from ner.runs.loading import load_tagger
from ner.runs.migration import upgrade_record
from ner.runs.record import FORMAT, read_record, record_commits, write_record
from ner.runs.splits import Splits
from ner.tagger import Tagger

logger = logging.getLogger(__name__)

Chosen = dict[str, Any]


@dataclass(frozen=True)
class Run:
    """All that training needs."""

    config: Config
    chosen: Collection[str]  # the settings that the user gave
    sources: Sources
    data: Splits
    folder: RunFolder
    featurizer: Featurizer | None = None  # unless it is to be learnt afresh
    start: Path | Tagger | None = None  # the checkpoint to resume, or the model to fine-tune

    def keep(self, featurizer: Featurizer) -> None:
        """Store what was learnt before training, unless the folder has it already."""
        if not self.folder.history():
            entities = entity_texts(self.data.train)
            if isinstance(self.start, Tagger):
                entities |= RunFolder(self.start.source or "").known_entities()
            self.folder.write_preprocessing(featurizer, entities)
            record_commits(self.folder.record_file)


def open_run(
    settings: Chosen,
    sources: Chosen,
    path: FilePath | None = None,
    *,
    resume: bool = False,
    repeat: FilePath | None = None,
) -> AbstractContextManager[Run]:
    """Start, repeat or resume a run. Meanwhile its folder is locked, and gets every message.

    `settings` (of `Config`) and `sources` (of `Inputs`) are what the user chose. They override
    those of the run to resume, the `config.json` to repeat, the model to start from, or the preset.
    """
    if resume and (path is None or repeat):
        raise SettingsError("--resume needs the run's folder as --model-path, and no --config")
    if resume and path:
        return _resumed(*as_derived(settings, sources), path)
    return _started(settings, sources, path, Path(repeat) if repeat else None)


@contextmanager
def _started(
    settings: Chosen, sources: Chosen, path: FilePath | None, repeat: Path | None
) -> Iterator[Run]:
    record = upgrade_record(read_record(repeat)) if repeat else {}
    inputs, base = _recalled(record, repeat, sources) if repeat else (Inputs(**sources), {})
    if inputs.init_from:
        base = asdict(RunFolder.existing(inputs.init_from).record()[0]) | base
    config = _over(base, settings)
    parent = _parent(inputs, config)
    data = Splits.read(inputs, config.feature_column, parent and parent.cutter)
    config, inputs, derived = derive(config, inputs, data.train, base | settings)
    if repeat and not sources.get("train") and (split := _changed(data, record["checksums"])):
        logger.warning(f"warning: the {split} data is not what {repeat} records")

    with _explained(None):
        folder = RunFolder.timestamped(config.preset) if path is None else RunFolder(path)
        folder.require_free()  # before the lock, which would leave a file there
        with folder.locked():
            folder.require_free()
            write_record(folder.record_file, config, inputs.record(folder.path), data.checksums)
            with _explained(folder), _discarded_on_error(folder), _logged(folder):
                for line in derived:
                    logger.info(line)
                yield _afresh(config, settings, inputs, data, folder, parent)


@contextmanager
def _resumed(settings: Chosen, sources: Chosen, path: FilePath) -> Iterator[Run]:
    """Go on with a run, under its own settings; only its length may differ."""
    folder = RunFolder.existing(path)
    with _explained(folder), folder.locked():
        (recorded, record), history = folder.record(), folder.history()
        inputs, base = _recalled(record, folder.record_file, sources)
        config, done = _over(asdict(recorded) | base, settings), last_epoch(history)
        as_long = replace(config, epochs=recorded.epochs, patience=recorded.patience)
        if _essence(as_long, inputs.record(folder.path)) != _essence(recorded, record["inputs"]):
            raise SettingsError("--resume can change only --epochs and --patience; try --init-from")
        if config.epochs and config.epochs < done:
            raise SettingsError(f"{folder.path} already has {done} epochs; raise --epochs")
        if config.linear_decay and config.epochs != recorded.epochs:
            logger.warning("warning: under --linear-decay, a new --epochs changes the step size")
        stored, parent = (folder.featurizer(), None) if done else (None, _parent(inputs, config))
        earlier = stored or parent
        data = Splits.read(inputs, config.feature_column, earlier and earlier.cutter, not stored)
        if done and (split := _changed(data, record["checksums"])):
            raise DataError(
                f"the {split} data has changed since {folder.path} began; "
                "restore it, or start a new run with --init-from"
            )
        named, begun_in = inputs.record(folder.path), record["format"] if done else FORMAT
        write_record(folder.record_file, config, named, data.checksums, begun_in)
        with _logged(folder):
            if not stored:
                yield _afresh(config, settings, inputs, data, folder, parent)
                return
            logger.info(f"Resuming after epoch {done}.")
            data.describe(stored.tagset.labels)
            featurizer, start = replace(stored, config=config), folder.checkpoint("last", done)
            yield Run(config, settings, Sources(), data, folder, featurizer, start)


def _afresh(
    config: Config,
    settings: Chosen,
    inputs: Inputs,
    data: Splits,
    folder: RunFolder,
    parent: Tagger | None,
) -> Run:
    """A run with no epoch yet. Its `parent` grows by the new data's words, features and types."""
    logger.info(f"model: {config.preset}")
    data.describe(parent.labels if parent else ())
    featurizer = parent and parent.featurizer.extended(config, data.train, data.cutter)
    sources = Sources(
        inputs.vectors, inputs.vocab, inputs.gazetteer, inputs.reading.get("encoding")
    )
    return Run(config, settings, sources, data, folder, featurizer, parent)


def _over(recorded: Chosen, settings: Chosen) -> Config:
    """The settings chosen now, over those of an earlier run."""
    preset = recorded.get("preset")
    if preset and settings.get("preset", preset) != preset:
        raise SettingsError(f"that run's preset is {preset}; leave out --preset")
    return Config.create(**recorded | settings)


def _parent(inputs: Inputs, config: Config) -> Tagger | None:
    """The model to fine-tune, if its weights fit these settings."""
    if not inputs.init_from:
        return None
    trained = RunFolder.existing(inputs.init_from).record()[0]
    if trained.decoder == "hmm":
        raise SettingsError("an HMM is counted, not fine-tuned; train one with -dt for each file")
    for name in (setting.name for setting in fields(Config) if setting.metadata.get("shaped")):
        if getattr(config, name) != getattr(trained, name):
            raise SettingsError(f"--init-from keeps the model's {flag(name)}")
    return load_tagger(inputs.init_from)


def _recalled(
    record: dict[str, Any], path: Path, sources: dict[str, Any]
) -> tuple[Inputs, dict[str, Any]]:
    """The inputs and settings of the `config.json` at `path`, with their files found again."""
    inputs, settings = Inputs.from_record(record["inputs"], path, sources), record["settings"]
    if settings.get("pretrained") and not inputs.init_from:
        settings = settings | {"pretrained": find_from(path.parent, settings["pretrained"])}
    return inputs, settings


def _essence(config: Config, inputs: dict[str, Any]) -> tuple[Config, list[str]]:
    """A run's settings, and the names of what its weights began from, wherever those now lie."""
    paths = inputs.get("init_from") or "", *inputs.get("vectors", ()), *inputs.get("gazetteer", ())
    names = [Path(path).name for path in paths]
    return replace(config, pretrained=Path(config.pretrained).name), names


def _changed(data: Splits, recorded: dict[str, str]) -> str | None:
    """Which of the splits that shape a model differs from the record, if any."""
    differs = (name for name in ("train", "dev") if recorded.get(name) != data.checksums.get(name))
    return next(differs, None) if recorded else None


@contextmanager
def _explained(resumable: RunFolder | None) -> Iterator[None]:
    """Say what stopped a run from outside, and how to go on if there is a folder to resume."""
    hint = resumable and f"go on with: train --resume -m {shlex.quote(str(resumable.path))}"
    try:
        yield
    except KeyboardInterrupt:
        if hint:
            logger.warning(f"\nInterrupted; {hint}")
        raise
    except OSError as error:
        remedy = f"put that right, then {hint}" if hint else "choose another --model-path"
        place = f"{error.filename}: " if error.filename else ""
        raise ModelError(f"{place}{error.strerror or error}; {remedy}") from error


@contextmanager
def _discarded_on_error(folder: RunFolder) -> Iterator[None]:
    try:
        yield
    except NerError:
        if not folder.history():
            folder.discard()
        raise


def _logged(folder: RunFolder) -> AbstractContextManager:
    return logs.sent_to(logs.LogFile(folder.log))
