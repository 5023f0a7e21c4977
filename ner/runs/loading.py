"""A tagger from a run folder, from an export, or from the hub."""

import os
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from ner.corpus.text import FilePath
from ner.errors import ModelError
from ner.exports.folder import is_export, load_export
from ner.features.bert.classifier import is_hub_model, load_classifier
from ner.features.featurizer import Featurizer
from ner.runs.folder import RunFolder
from ner.tagger import Tagger

if TYPE_CHECKING:
    from ner.model.runner import SessionRunner


def load_tagger(path: FilePath) -> Tagger:
    """The best model of a run folder, an export, or a hub's token classifier."""
    if is_export(path):
        return load_export(os.fspath(path))
    load = _from_hub if is_hub_model(path) else _from_run
    return load(os.fspath(path))


def _from_run(path: str) -> Tagger:
    folder = RunFolder.existing(path)
    featurizer = folder.featurizer()
    runner = _on_tensorflow(featurizer, path)
    folder.load_best(partial(runner.network.weights.restore, runner.session))
    return Tagger(featurizer, runner, path)


def _from_hub(name: str) -> Tagger:
    featurizer, W, b = load_classifier(name)
    runner = _on_tensorflow(featurizer, name)
    runner.start_from_given_values()
    runner.set_output_layer(W, b)
    return Tagger(featurizer, runner, name)


def _on_tensorflow(featurizer: Featurizer, path: str) -> SessionRunner:
    if not find_spec("tensorflow"):
        raise ModelError(
            f"{path} needs TensorFlow, which is not installed here; "
            "`export` it where that is, or run: pip install -r requirements.txt"
        )
    from ner.model.runner import SessionRunner  # TensorFlow takes seconds, so a bad path goes first

    return SessionRunner.build(featurizer)
