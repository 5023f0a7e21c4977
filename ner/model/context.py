"""What the parts of one network share while its graph is built."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ner.config import Config
from ner.model.backend import Tensor, tf
from ner.model.cells import Cell
from ner.model.layers import Dropout
from ner.model.tuned.cases import Embeddings, with_cases_folded
from ner.model.tuned.lookups import Vectors
from ner.preprocessing.tagset import TagSet

Values = Callable[[], dict[str, np.ndarray]]


@dataclass
class Context:
    """What a feature, an encoder or a decoder may need beside its input."""

    config: Config
    tagset: TagSet
    mask: Tensor  # [B, T], true at real tokens
    lengths: Tensor  # [B]
    dropout: Dropout
    static_steps: int | None = None  # T, if the graph is to be unrolled
    embedded: Vectors | None = None  # the encoder's input
    embeddings: Embeddings | None = None  # of words, if they are part of it
    shown: dict[str, Tensor] = field(default_factory=dict)  # what parts offer to be looked at
    pretrained: list[Tensor] = field(default_factory=list)  # variables that only need tuning
    cells: dict[str, tuple[Cell, Tensor]] = field(default_factory=dict)  # with inputs, by scope
    transition_scores: list[Tensor] = field(default_factory=list)  # features' own, [B, T, K, K]
    first_values: list[tuple[str, Values]] = field(default_factory=list)  # by variable scope

    def inner_dropout(self, x: Tensor) -> Tensor:
        return self.dropout(x, self.config.inner_dropout)

    def start_from(self, values: Values | None) -> None:
        """In a new model, the current scope's variables get these values, by their names in it."""
        if values:
            self.first_values.append((tf.get_variable_scope().name, values))

    def by_word(self, x: Tensor) -> Vectors:
        """For speed: `x` as a table of distinct words, if it is the input and that is one."""
        if not self.embedded or self.embedded.tensor is not x:
            return Vectors(x)
        if self.embeddings and self.dropout.training and not self.config.shared_dropout:
            return with_cases_folded(self.embedded, self.embeddings)
        return self.embedded
