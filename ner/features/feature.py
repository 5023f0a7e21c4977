"""What every feature does. This is its NumPy half; its graph half is in `model/features.py`."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from ner.config import Config, reads
from ner.preprocessing.batching import Examples
from ner.preprocessing.tables import WordTables
from ner.preprocessing.windows import featurize_windows
from ner.preprocessing.words import END_ROW, FIRST_WORD, START_ROW, Text

Axes = dict[str, Sequence[Hashable]]
Saved = dict[str, Any]  # what JSON can hold, and arrays


@dataclass(frozen=True)
class Sources:
    """What a feature may learn from beside the training data: files, hub models, other features."""

    vectors: Sequence[str | os.PathLike[str]] = ()
    vocab: str | os.PathLike[str] | None = None
    gazetteer: Sequence[str | os.PathLike[str]] = ()
    encoding: str | None = None
    features: Sequence[Feature] = ()  # those before it in the model


class Feature:
    """Learns from the training data, turns sentences into named arrays, and saves itself."""

    name: ClassVar[str]  # of its array, and of its part of the saved model
    large: ClassVar[bool] = False  # whether its products are worth spreading over all cores

    @classmethod
    def create(cls, config: Config, train: Text, sources: Sources) -> Self | None:
        """The feature for this training data, if the run asks for it."""
        raise NotImplementedError

    def extended(self, config: Config, train: Text) -> Self:
        """With what is new in further training data."""
        return self

    def featurize(self, config: Config, text: Text, examples: Examples) -> Examples:
        """`examples` with this feature's arrays for `text`."""
        raise NotImplementedError

    def axes(self) -> Axes:
        """What each row stands for, along the axes of its weights that `extended` can grow."""
        return {}

    def origins(self, old: Self) -> dict[str, np.ndarray]:
        """Along those axes, each row's place in the feature that this one extends, or −1."""
        return {axis: places_in(old.axes()[axis], rows) for axis, rows in self.axes().items()}

    def save(self) -> Saved:
        raise NotImplementedError

    @classmethod
    def load(cls, saved: Saved) -> Self:
        raise NotImplementedError


@reads("window_size", "shared_dropout")
class WordFeature(Feature):
    """A feature of a word alone: one row for each distinct word, which tokens' windows point at."""

    def vectorize(self, words: Sequence[str]) -> np.ndarray:
        """A row for each of `Text.rows`."""
        raise NotImplementedError

    def featurize(self, config: Config, text: Text, examples: Examples) -> Examples:
        if not examples.per_word:
            rows, size = text.tokens + FIRST_WORD, config.window_size
            windows = featurize_windows(rows, text.lengths, START_ROW, END_ROW, size)
            examples = replace(examples.with_arrays(words=windows), per_word=WordTables(text.rows))
        return replace(examples, per_word=examples.per_word.with_table(self.name, self.vectorize))


def places_in(old: Sequence[Hashable], rows: Sequence[Hashable]) -> np.ndarray:
    """Each row's place among the `old` ones, or −1."""
    places = {name: place for place, name in enumerate(old)}
    return np.array([places.get(name, -1) for name in rows])
