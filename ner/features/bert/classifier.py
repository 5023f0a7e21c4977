"""A token classifier from the Hugging Face hub as a featurizer and weights, with no training."""

import os
from pathlib import Path

import numpy as np

from ner.config import Config
from ner.corpus.reading import read
from ner.corpus.schemes import BIO, IO, IOB1, LENIENT
from ner.errors import ModelError
from ner.features.bert.feature import Transformer
from ner.features.featurizer import Featurizer
from ner.features.hub import read_json, read_weights
from ner.features.vectors.sources import is_model
from ner.preprocessing.tagset import TagSet


def is_hub_model(path: str | os.PathLike[str]) -> bool:
    """Whether `path` is a hub model's folder, or OWNER/NAME where there is no folder OWNER."""
    if Path(path).exists():
        return any(Path(path).glob("*.safetensors"))
    return len(Path(path).parts) == 2 and is_model(os.fspath(path))


def load_classifier(name: str) -> tuple[Featurizer, np.ndarray, np.ndarray]:
    """Its featurizer, and its output layer's W and b with the columns in the order of our tags."""
    description = read_json(name, "config.json")
    if not description:
        raise ModelError(
            f"{name} is no run folder and no hub model; check the name and the network"
        )
    if not any(
        kind.endswith("TokenClassification") for kind in description.get("architectures", ())
    ):
        raise ModelError(
            f"{name} is no tagger yet; train it with --preset bert --pretrained {name}"
        )
    transformer = Transformer.from_hub(name)
    output = read_weights(name, lambda key: key.startswith("classifier."))
    W, b = output["classifier.weight"].T, output["classifier.bias"]
    names = description.get("id2label", {})
    theirs = [names.get(str(k), f"LABEL_{k}") for k in range(len(b))]

    # Its tags are read as a sentence's would be, which settles their spelling and their scheme.
    settled = read([(theirs, theirs)])
    theirs, outer = list(settled.sentences[0].tags), settled.scheme
    # A list of tags does not say whether spans open with B- or with I-, so both may.
    outer, inner = (BIO, LENIENT) if outer in (BIO, IO, IOB1) else (outer, outer)
    tagset = TagSet(filter(None, (inner.split(tag)[1] for tag in theirs)), outer, inner)
    columns = np.array([theirs.index(tag) if tag in theirs else -1 for tag in tagset.tags])

    # Such models are trained on single sentences, as they are written.
    config = Config.create("bert", pretrained=name, decoder="softmax", context=False, recase=False)
    featurizer = Featurizer(config, [transformer], tagset)
    return featurizer, W[:, columns], np.where(columns < 0, -100, b[columns])
