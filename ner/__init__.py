"""Sequence taggers in TensorFlow 1.x graph style.

    tagger = ner.train("train.conll", "dev.conll", preset="bilstm-crf")  # or ner.load(run_folder)
    tagger.tag("Ada Lovelace lived in London.")

Each name is imported on first use, and only `train`, `load` and `review` bring in TensorFlow.
"""

import importlib
import importlib.util
from typing import TYPE_CHECKING, Any

from ner.errors import DataError, ModelError, NerError, SettingsError, TrainingError

__version__ = "0.2.0"

if TYPE_CHECKING:
    from ner import inside
    from ner.api import export, history, load, score, train
    from ner.corpus.reading import read
    from ner.corpus.sentence import Corpus, Sentence
    from ner.evaluation.scores import Scores
    from ner.studies.api import sweep
    from ner.studies.comparing import compare
    from ner.studies.review import review
    from ner.tagger import Entity, Tagger

__all__ = [
    "Corpus",
    "DataError",
    "Entity",
    "ModelError",
    "NerError",
    "Scores",
    "Sentence",
    "SettingsError",
    "Tagger",
    "TrainingError",
    "compare",
    "export",
    "history",
    "inside",
    "load",
    "read",
    "review",
    "score",
    "sweep",
    "train",
]

_MODULES = {
    "ner.api": ("export", "history", "load", "score", "train"),
    "ner.corpus.reading": ("read",),
    "ner.corpus.sentence": ("Corpus", "Sentence"),
    "ner.evaluation.scores": ("Scores",),
    "ner.studies.review": ("review",),
    "ner.studies.api": ("sweep",),
    "ner.studies.comparing": ("compare",),
    "ner.tagger": ("Entity", "Tagger"),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(module), name)
    if name.isidentifier() and name[0] != "_" and importlib.util.find_spec(f"ner.{name}"):
        return importlib.import_module(f"ner.{name}")
    raise AttributeError(f"module 'ner' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
