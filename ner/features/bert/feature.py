"""A pretrained transformer's NumPy half: words as rows of its pieces."""

from collections.abc import Callable
from dataclasses import asdict, dataclass

import numpy as np

from ner.config import Config, reads
from ner.errors import SettingsError
from ner.features.bert.files import Bert, describe_bert, read_bert_weights
from ner.features.bert.passages import pack
from ner.features.feature import Feature, Saved, Sources
from ner.preprocessing.batching import Examples
from ner.preprocessing.words import Text


@reads("max_pieces", "context", "recase", "frozen_share", "precision")
@reads("inner_dropout", "fresh_rate")
@dataclass(frozen=True)
class Transformer(Feature):
    name = "bert"
    large = True
    bert: Bert
    # Only until the first training. They are read when needed, so that no copy stays in memory.
    pretrained_weights: Callable[[], dict[str, np.ndarray]] | None = None

    @classmethod
    def create(cls, config: Config, train: Text, sources: Sources) -> Transformer | None:
        if config.pretrained and config.batch_unit != "tokens":
            raise SettingsError("with --pretrained, batches count pieces; use --preset bert")
        return cls.from_hub(config.pretrained) if config.pretrained else None

    @classmethod
    def from_hub(cls, name: str) -> Transformer:
        return cls(describe_bert(name), lambda: read_bert_weights(name))

    def featurize(self, config: Config, text: Text, examples: Examples) -> Examples:
        documents = (config.context and text.documents) or range(len(text.lengths))
        width = min(config.max_pieces, self.bert.n_positions)
        return pack(examples, text, documents, self.bert, width, config.recase)

    def save(self) -> Saved:
        return asdict(self.bert)

    @classmethod
    def load(cls, saved: Saved) -> Transformer:
        return cls(Bert(**saved))
