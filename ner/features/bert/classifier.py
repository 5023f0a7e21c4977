"""A token classifier from the Hugging Face hub as a featurizer and weights, with no training."""

import logging
import os
import re
from pathlib import Path

import numpy as np

from ner.config import Config
from ner.corpus.reading import read
from ner.corpus.schemes import BIO, IO, IOB1, LENIENT, Scheme
from ner.corpus.tags import is_span_tag
from ner.errors import DataError, ModelError
from ner.features.bert.feature import Transformer
from ner.features.featurizer import Featurizer
from ner.features.hub import is_hub_name, read_json, read_weights
from ner.preprocessing.tagset import TagSet

logger = logging.getLogger(__name__)

OUR_TAGS = "id2tag"  # in a config that we wrote, whose id2label has BIOES spelled as BIO
_WEIGHTS = ("*.safetensors", "pytorch_model*.bin", "tf_model.h5")
_FOR_PIECES = re.compile(r"\[(PAD|CLS|SEP|UNK|MASK)\]|<(pad|unk|/?s)>|-100", re.IGNORECASE)


def is_hub_model(path: str | os.PathLike[str]) -> bool:
    """Whether `path` is a hub model's folder, or `OWNER/NAME` on the hub."""
    if is_hub_name(path):
        return "/" in str(path).partition("@")[0]
    return any(any(Path(path).glob(pattern)) for pattern in _WEIGHTS)


def load_classifier(name: str) -> tuple[Featurizer, np.ndarray, np.ndarray]:
    """Its featurizer, and its output layer's W and b with the columns in the order of our tags."""
    description = read_json(name, "config.json")
    if not any(
        kind.endswith("TokenClassification") for kind in description.get("architectures", ())
    ):
        raise ModelError(
            f"{name} is no tagger yet; train it with --preset bert --pretrained {name}"
        )
    transformer = Transformer.from_hub(name)
    output = read_weights(name, lambda key: key.startswith("classifier."))
    W, b = (
        output.get("classifier.weight", np.empty(0)).T,
        output.get("classifier.bias", np.empty(0)),
    )
    names = description.get(OUR_TAGS) or description.get("id2label")
    names = names or {str(k): f"LABEL_{k}" for k in range(len(b))}
    if W.shape != (transformer.bert.size, len(b)) or set(names) != {*map(str, range(len(b)))}:
        raise ModelError(f"{name}: its output layer does not fit its id2label; fetch it again")
    theirs, outer = _tags(name, [str(names[str(k)]) for k in range(len(b))])
    # A list of tags does not say whether spans open with B- or with I-, so both may.
    outer, inner = (BIO, LENIENT) if outer in (BIO, IO, IOB1) else (outer, outer)
    tagset = TagSet(filter(None, (inner.split(tag)[1] for tag in theirs if tag)), outer, inner)
    columns = np.array([theirs.index(tag) if tag in theirs else -1 for tag in tagset.tags])

    # Such models are trained on single sentences, as they are written.
    config = Config.create("bert", pretrained=name, decoder="softmax", context=False, recase=False)
    featurizer = Featurizer(config, [transformer], tagset)
    return featurizer, W[:, columns], np.where(columns < 0, -100, b[columns])


def _tags(name: str, labels: list[str]) -> tuple[list[str], Scheme]:
    """Its labels as we spell tags, with "" for those that no word can have; and their scheme."""
    advice = "write its tags, such as O and B-PER, into id2label in a copy of its config.json"
    if any(re.fullmatch(r"LABEL_\d+", label) for label in labels):
        raise ModelError(f"{name} has labels like LABEL_0, which mean nothing; {advice}")
    # Beside spans, X marks a word's later pieces. Among parts of speech it is a tag like any other.
    spans = any(label != "O" and is_span_tag(label) for label in labels)
    unused = [each for each in labels if _FOR_PIECES.fullmatch(each) or (spans and each == "X")]
    if unused:
        logger.warning(f"warning: {name}: never answering {', '.join(unused)}, which tag no words")
    used = [label for label in labels if label not in unused]
    if len(set(used)) < len(used):
        raise ModelError(f"{name} has one label for several outputs; {advice}")
    try:
        settled = read([(used, used)])  # as a sentence's tags would be
    except DataError:
        raise ModelError(f"{name}: its labels {used} follow no tag scheme; {advice}") from None
    spelling = dict(zip(used, settled.sentences[0].tags, strict=True))
    return [spelling.get(label, "") for label in labels], settled.scheme
