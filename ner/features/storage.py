"""A featurizer as plain arrays, so that storing one needs no pickle."""

import json
from collections.abc import Mapping
from dataclasses import asdict

import numpy as np

from ner.config import Config
from ner.corpus.schemes import LENIENT, SCHEMES
from ner.features.bert.files import Bert
from ner.features.featurizer import Featurizer
from ner.features.templates.index import FeatureIndex
from ner.features.vectors.frozen import WordVectors
from ner.features.vectors.pieces import PieceVectors
from ner.preprocessing.tagset import TagSet
from ner.preprocessing.vocabulary import Alphabet, Vocabulary


def to_arrays(featurizer: Featurizer) -> dict[str, np.ndarray]:
    """Its tables as they are, and all the rest as the bytes of one JSON object."""
    strings = {
        "words": featurizer.vocabulary.words,
        "characters": featurizer.alphabet.characters,
        "values": featurizer.features.values,
        "labels": featurizer.tagset.labels,
        "schemes": [featurizer.tagset.outer.name, featurizer.tagset.inner.name],
        "embed_size": featurizer.embed_size,
        "bert": featurizer.bert and asdict(featurizer.bert),
        "vectors": [
            {"words": v.words} if isinstance(v, WordVectors) else {"tokenizer": v.tokenizer_json}
            for v in featurizer.vectors
        ],
    }
    return {
        "strings": np.frombuffer(json.dumps(strings).encode(), np.uint8),
        **{f"keys_{n}": keys for n, keys in enumerate(featurizer.features.keys)},
        **{f"vectors_{n}": source.table for n, source in enumerate(featurizer.vectors)},
    }


def from_arrays(config: Config, arrays: Mapping[str, np.ndarray]) -> Featurizer:
    strings = json.loads(arrays["strings"].tobytes())
    keys = [arrays[f"keys_{n}"] for n in range(len(config.templates))]
    return Featurizer(
        config,
        Vocabulary(strings["words"]),
        Alphabet(strings["characters"]),
        FeatureIndex(config.templates, strings["values"], keys),
        TagSet(strings["labels"], *(SCHEMES.get(name, LENIENT) for name in strings["schemes"])),
        strings["embed_size"],
        Bert(**strings["bert"]) if strings.get("bert") else None,
        [
            WordVectors(source["words"], arrays[f"vectors_{n}"])
            if "words" in source
            else PieceVectors(source["tokenizer"], arrays[f"vectors_{n}"])
            for n, source in enumerate(strings["vectors"])
        ],
    )
