"""Opening a run: settle its settings, read its data, and make or reopen its folder."""

import logging
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ner import logs
from ner.config import Config
from ner.corpus.text import FilePath
from ner.errors import DataError, ModelError, NerError, SettingsError
from ner.evaluation.report import entity_texts
from ner.features.feature import Sources
from ner.features.featurizer import Featurizer
from ner.features.hub import pinned
from ner.portable import command_line
from ner.runs.deriving import as_derived, derive
from ner.runs.folder import RunFolder
from ner.runs.history import last_epoch
from ner.runs.inputs import Inputs
from ner.runs.migration import upgrade_record
from ner.runs.record import FORMAT, read_record, record_commits, write_record
from ner.runs.settling import Chosen, for_new_run, for_resumed_run, load_parent
from ner.runs.splits import Splits
from ner.runs.teacher import teach, text_to_teach
from ner.tagger import Tagger

logger = logging.getLogger(__name__)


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
    config, inputs, given = for_new_run(settings, sources, record, repeat)
    parent = load_parent(inputs, config)
    data = Splits.read(inputs, config.feature_column, parent.cutter if parent else None)
    unlabelled = text_to_teach(inputs, config)
    config, inputs, derived = derive(config, inputs, data.train or unlabelled[0], given)
    if repeat and not sources.get("train") and (split := _changed(data, record["checksums"])):
        logger.warning(f"warning: the {split} data is not what {repeat} records")

    with _explained(None), pinned(record.get("commits", {})):
        folder = RunFolder.timestamped(config.preset) if path is None else RunFolder(path)
        folder.require_free()  # before the lock, which would leave a file there
        with folder.locked():
            folder.require_free()
            write_record(folder.record_file, config, inputs.record(folder.path), data.checksums)
            with _explained(folder), _discarded_on_error(folder), _logged(folder):
                for line in derived:
                    logger.info(line)
                if inputs.teacher:
                    teach(inputs.teacher, unlabelled, data, config, folder)
                yield _afresh(config, settings, inputs, data, folder, parent)


@contextmanager
def _resumed(settings: Chosen, sources: Chosen, path: FilePath) -> Iterator[Run]:
    """Go on with a run, under its own settings; only its length may differ."""
    folder = RunFolder.existing(path)
    with _explained(folder), folder.locked():
        config, inputs = for_resumed_run(settings, sources, folder)
        record, done = folder.record()[1], last_epoch(folder.history())
        stored = folder.featurizer() if done else None
        parent = None if done else load_parent(inputs, config)
        earlier = stored or parent
        cutter = earlier.cutter if earlier else None
        data = Splits.read(inputs, config.feature_column, cutter, learn=not stored)
        if done and (split := _changed(data, record["checksums"])):
            raise DataError(
                f"the {split} data has changed since {folder.path} began; "
                "restore it, or start a new run with --init-from"
            )
        named, begun_in = inputs.record(folder.path), record["format"] if done else FORMAT
        write_record(folder.record_file, config, named, data.checksums, begun_in)
        with _logged(folder):
            if inputs.teacher and not (stored or folder.taught.exists()):
                teach(inputs.teacher, text_to_teach(inputs, config), data, config, folder)
            if not stored:
                yield _afresh(config, settings, inputs, data, folder, parent)
                return
            logger.info(f"Resuming after epoch {done}.")
            taught = folder.read_taught() if inputs.teacher else None
            data.describe(stored.tagset.labels, taught)
            featurizer, start = replace(stored, config=config), folder.checkpoint("last", done)
            data = data.with_taught(taught)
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
    taught = folder.read_taught() if inputs.teacher else None
    data.describe(parent.labels if parent else (), taught)
    if taught and not data.train:
        data = replace(data, cutter=data.cutter.learned_from(taught))
    data = data.with_taught(taught)
    featurizer = parent.featurizer.extended(config, data.train, data.cutter) if parent else None
    sources = Sources(
        inputs.vectors, inputs.vocab, inputs.gazetteer, inputs.reading.get("encoding")
    )
    return Run(config, settings, sources, data, folder, featurizer, parent)


def _changed(data: Splits, recorded: dict[str, str]) -> str | None:
    """Which of the splits that shape a model differs from the record, if any."""
    differs = (name for name in ("train", "dev") if recorded.get(name) != data.checksums.get(name))
    return next(differs, None) if recorded else None


@contextmanager
def _explained(resumable: RunFolder | None) -> Iterator[None]:
    """Say what stopped a run from outside, and how to go on if there is a folder to resume."""
    hint = resumable and f"go on with: train --resume -m {command_line(resumable.path)}"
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
