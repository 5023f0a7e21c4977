"""A run from end to end: read the data, make or reopen the folder, train, write the results."""

import json
import logging
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ner import logs
from ner.config import Config
from ner.corpus.writing import format_columns
from ner.errors import DataError, NerError, SettingsError
from ner.evaluation.aligned import format_results
from ner.evaluation.report import entity_texts, render_report
from ner.evaluation.scores import score
from ner.files import write_text
from ner.inputs import Inputs, Splits
from ner.preprocessing.featurizer import EMBEDDINGS, Featurizer, load_and_preprocess_data
from ner.run_folder import History, RunFolder, best_epoch, read_record

if TYPE_CHECKING:
    from ner.tagger import Tagger
    from ner.training import Trainer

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
    if resume:
        if path is None or repeat:
            raise SettingsError("--resume needs the run's folder as --model-path, and no --config")
        repeat = RunFolder.existing(path).path / "config.json"
    inputs, base = Inputs(), {}
    if repeat:
        config, record = read_record(Path(repeat))
        inputs, base = (
            Inputs.from_record(record.get("inputs", {}), Path(repeat).parent),
            asdict(config),
        )
    elif sources.get("init_from"):
        base = asdict(RunFolder.existing(sources["init_from"]).record()[0])
    if base and settings.get("preset", base["preset"]) != base["preset"]:
        raise SettingsError(f"that run's preset is {base['preset']}; leave out --preset")
    config, inputs = Config.create(**base | settings), replace(inputs, **sources)
    return (
        _resume(config, inputs, RunFolder(path))
        if resume and path
        else _start(config, inputs, path)
    )


def _start(config: Config, inputs: Inputs, path: str | os.PathLike[str] | None) -> RunFolder:
    """Train in a new run folder."""
    folder = RunFolder.fresh(path, config.preset)
    splits = Splits.read(inputs)
    with folder.locked():
        folder.require_free()
        try:
            folder.write_record(config, inputs.record(folder.path), splits.checksums())
            _run(config, inputs, splits, folder)
        except NerError:
            if not folder.history():
                folder.discard()
            raise
    return folder


def _resume(config: Config, inputs: Inputs, folder: RunFolder) -> RunFolder:
    """Go on with a run, under its own settings; only the number of epochs may differ."""
    with folder.locked():
        recorded, record = folder.record()
        if replace(config, epochs=recorded.epochs, patience=recorded.patience) != recorded:
            raise SettingsError("--resume can change only --epochs and --patience; try --init-from")
        splits = Splits.read(inputs)
        sums = splits.checksums()
        if changed := [n for n in ("train", "dev") if sums[n] != record["checksums"][n]]:
            raise DataError(
                f"the {changed[0]} data has changed since {folder.path} began; "
                "restore it, or start a new run with --init-from"
            )
        folder.write_record(config, inputs.record(folder.path), sums)
        _run(config, inputs, splits, folder)
    return folder


def _run(config: Config, inputs: Inputs, splits: Splits, folder: RunFolder) -> None:
    with logs.sent_to(logging.FileHandler(folder.path / "log", encoding="utf-8")):
        if done := len(folder.history()):
            logger.info(f"Resuming after epoch {done}.")
            trainer = _trainer(folder.featurizer(), splits)
        elif inputs.init_from:
            trainer = _continue_from(RunFolder.existing(inputs.init_from), config, splits, folder)
        else:
            trainer = _begin(config, inputs, splits, folder)
        history = trainer.fit(folder)
        _write_results(trainer.tagger, splits, folder, history)


def _trainer(featurizer: Featurizer, splits: Splits) -> "Trainer":
    from ner.training import Trainer  # after all that can fail, as TensorFlow takes seconds to load

    splits.describe(featurizer.tagset.labels)
    return Trainer(featurizer, splits.train, splits.dev)


def _begin(config: Config, inputs: Inputs, splits: Splits, folder: RunFolder) -> "Trainer":
    vocab = Path(inputs.vocab) if inputs.vocab else None
    featurizer, weights = load_and_preprocess_data(config, splits.train, inputs.vectors, vocab)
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
    weights, old_axes = old.weights(), old.featurizer.axes()
    if EMBEDDINGS in weights:  # a new word starts as the unknown word that it was
        unknown = weights[EMBEDDINGS][old.featurizer.vocabulary.unknown]
        table = np.tile(unknown, (len(featurizer.vocabulary.rows), 1))
        trainer.weights.assign(trainer.session, {EMBEDDINGS: table})
    trainer.weights.carry_over(trainer.session, weights, old_axes, featurizer.axes())
    return trainer


def _write_results(tagger: "Tagger", splits: Splits, folder: RunFolder, history: History) -> None:
    dev, guess, preset = splits.dev, tagger.tag_corpus(splits.dev), tagger.config.preset
    report = render_report(
        f"{preset} on {dev.source}",
        dev,
        guess,
        history=history,
        known_entities=folder.known_entities(),
    )
    write_text(folder.path / "results.txt", format_results(dev, guess))
    write_text(folder.path / f"{preset}_predictions.conll", format_columns(dev, guess))
    write_text(folder.path / "report.html", report)
    summary = score(dev, guess).assignment_summary()
    logger.info(f"\nThe best model is that of epoch {best_epoch(history)}. On dev:\n\n{summary}")
    if splits.test:
        guess = tagger.tag_corpus(splits.test)
        scores = score(splits.test, guess)
        write_text(folder.path / "test_predictions.conll", format_columns(splits.test, guess))
        write_text(folder.path / "test_scores.json", json.dumps(scores.as_dict()) + "\n")
        logger.info(f"\nOn test:\n\n{scores.summary()}")
