"""A run from end to end: read the data, make or reopen the folder, train, write the results."""

import logging
import os
import shlex
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ner import logs
from ner.config import Config
from ner.errors import DataError, ModelError, NerError, SettingsError
from ner.evaluation.report import entity_texts
from ner.features.featurizer import EMBEDDINGS, Featurizer, load_and_preprocess_data
from ner.presets import WITH_FROZEN_VECTORS
from ner.runs.folder import RunFolder, read_record
from ner.runs.inputs import Inputs, find_from
from ner.runs.results import write_results
from ner.runs.splits import Splits

if TYPE_CHECKING:
    from ner.training.trainer import Trainer

logger = logging.getLogger(__name__)


def train(
    settings: dict[str, Any],
    sources: dict[str, Any],
    path: str | os.PathLike[str] | None = None,
    *,
    resume: bool = False,
    repeat: str | os.PathLike[str] | None = None,
) -> RunFolder:
    """Start, repeat or resume a run.

    `settings` (of `Config`) and `sources` (of `Inputs`) are what the user chose. They override
    those of the run to resume, the `config.json` to repeat, the model to start from, or the preset.
    """
    if not resume:
        return _start(settings, sources, path, Path(repeat) if repeat else None)
    if path is None or repeat:
        raise SettingsError("--resume needs the run's folder as --model-path, and no --config")
    return _resume(settings, sources, RunFolder.existing(path))


def _start(
    settings: dict[str, Any],
    sources: dict[str, Any],
    path: str | os.PathLike[str] | None,
    repeat: Path | None,
) -> RunFolder:
    """Train in a new run folder."""
    if repeat:
        record = read_record(repeat)
        inputs, base = _recalled(record, repeat, sources)
    else:
        inputs, base = Inputs(**sources), {}
    if inputs.init_from:
        base = asdict(RunFolder.existing(inputs.init_from).record()[0]) | base
    config, splits = Config.override(base, settings), Splits.read(inputs)
    config.warn_of_idle(settings)
    if inputs.vectors and not config.tune_vectors:
        config = Config.override(WITH_FROZEN_VECTORS | base, settings)
    sums = splits.checksums()
    if repeat and not sources.get("train") and (split := _changed(sums, record["checksums"])):
        logger.warning(f"warning: the {split} data is not what {repeat} records")

    with _explained(None):
        folder = RunFolder.timestamped(config.preset) if path is None else RunFolder(path)
        folder.require_free()  # before the lock, which would leave a file there
        with folder.locked():
            folder.require_free()
            folder.write_record(config, inputs.record(folder.path), sums)
            with _explained(folder):
                try:
                    _run(config, inputs, splits, folder)
                except NerError:
                    if not folder.history():
                        folder.discard()
                    raise
    return folder


def _resume(settings: dict[str, Any], sources: dict[str, Any], folder: RunFolder) -> RunFolder:
    """Go on with a run, under its own settings; only its length may differ."""
    with _explained(folder), folder.locked():
        (recorded, record), done = folder.record(), len(folder.history())
        inputs, base = _recalled(record, folder.path / "config.json", sources)
        config = Config.override(asdict(recorded) | base, settings)
        as_long = replace(config, epochs=recorded.epochs, patience=recorded.patience)
        if _essence(as_long, inputs.record(folder.path)) != _essence(recorded, record["inputs"]):
            raise SettingsError("--resume can change only --epochs and --patience; try --init-from")
        if config.epochs < done:
            raise SettingsError(f"{folder.path} already has {done} epochs; raise --epochs")
        if config.linear_decay and config.epochs != recorded.epochs:
            logger.warning("warning: under --linear-decay, a new --epochs changes the step size")
        splits = Splits.read(inputs)
        sums = splits.checksums()
        if split := _changed(sums, record["checksums"]):
            raise DataError(
                f"the {split} data has changed since {folder.path} began; "
                "restore it, or start a new run with --init-from"
            )
        folder.write_record(config, inputs.record(folder.path), sums)
        _run(config, inputs, splits, folder)
    return folder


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
    names = [Path(n).name for n in (inputs.get("init_from") or "", *inputs.get("vectors", ()))]
    return replace(config, pretrained=Path(config.pretrained).name), names


def _changed(sums: dict[str, str], recorded: dict[str, str]) -> str | None:
    """Which of the splits that shape a model differs from the record, if any."""
    return next((n for n in ("train", "dev") if recorded.get(n, sums[n]) != sums[n]), None)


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


def _run(config: Config, inputs: Inputs, splits: Splits, folder: RunFolder) -> None:
    with logs.sent_to(logs.LogFile(folder.path / "log")):
        if done := len(folder.history()):
            logger.info(f"Resuming after epoch {done}.")
            trainer = _trainer(folder.featurizer(), splits)
        elif inputs.init_from:
            trainer = _continue_from(RunFolder.existing(inputs.init_from), config, splits, folder)
        else:
            trainer = _begin(config, inputs, splits, folder)
        with closing(trainer.session):
            write_results(trainer.fit(folder), trainer.tagger, splits, folder)


def _trainer(featurizer: Featurizer, splits: Splits) -> "Trainer":
    from ner.training.trainer import (
        Trainer,  # after all that can fail, as TensorFlow takes seconds to load
    )

    splits.describe(featurizer.tagset.labels)
    return Trainer(featurizer, splits.train, splits.dev)


def _begin(config: Config, inputs: Inputs, splits: Splits, folder: RunFolder) -> "Trainer":
    vectors = [os.fspath(source) for source in inputs.vectors]
    vocab = Path(inputs.vocab) if inputs.vocab else None
    featurizer, weights = load_and_preprocess_data(config, splits.train, vectors, vocab)
    folder.write_preprocessing(featurizer, entity_texts(splits.train))
    trainer = _trainer(featurizer, splits)
    trainer.weights.assign(trainer.session, weights)
    return trainer


def _continue_from(
    source: RunFolder, config: Config, splits: Splits, folder: RunFolder
) -> "Trainer":
    """Start from a trained model, grown by the new data's words, features and types."""
    from ner.tagger import Tagger

    old = Tagger.load(source.path)
    config.require_same_model(old.config)
    featurizer = replace(old.featurizer, config=config).extended(splits.train)
    folder.write_preprocessing(featurizer, source.known_entities() | entity_texts(splits.train))
    trainer = _trainer(featurizer, splits)
    weights = old.weights()
    if EMBEDDINGS in weights:  # a new word starts as the unknown word that it was
        unknown = weights[EMBEDDINGS][old.featurizer.vocabulary.unknown]
        table = np.tile(unknown, (len(featurizer.vocabulary.rows), 1))
        trainer.weights.assign(trainer.session, {EMBEDDINGS: table})
    trainer.weights.carry_over(trainer.session, weights, featurizer.origins(old.featurizer))
    return trainer
