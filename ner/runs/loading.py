"""A tagger from a run folder, or from the hub."""

import os
from functools import partial

from ner.corpus.text import FilePath
from ner.features.bert.classifier import is_hub_model, load_classifier
from ner.runs.folder import RunFolder
from ner.tagger import Tagger


def load_tagger(path: FilePath) -> Tagger:
    """The best model of a run folder, or a hub's token classifier by its name or folder."""
    load = _from_hub if is_hub_model(path) else _from_run
    return load(os.fspath(path))


def _from_run(path: str) -> Tagger:
    folder = RunFolder.existing(path)
    featurizer = folder.featurizer()
    from ner.model.runner import SessionRunner  # TensorFlow takes seconds, so a bad path goes first

    runner = SessionRunner.build(featurizer)
    folder.load_best(partial(runner.network.weights.restore, runner.session))
    return Tagger(featurizer, runner, path)


def _from_hub(name: str) -> Tagger:
    featurizer, W, b = load_classifier(name)
    from ner.model.runner import SessionRunner

    runner = SessionRunner.build(featurizer)
    runner.start_from_given_values()
    runner.set_output_layer(W, b)
    return Tagger(featurizer, runner, name)
