"""Features that a template makes of a token's attributes and its neighbours'."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from ner.config import Config, reads
from ner.features.feature import Axes, Feature, Saved, Sources
from ner.features.templates.attributes import beside_previous_tag
from ner.features.templates.index import FeatureIndex
from ner.preprocessing.batching import Examples
from ner.preprocessing.words import Text


@reads("input_dropout")
@dataclass(frozen=True)
class Templates(Feature):
    """The lecture's hand-made features: each has a weight for every tag."""

    name = "features"
    index: FeatureIndex

    @classmethod
    def create(cls, config: Config, train: Text, sources: Sources) -> Self | None:
        templates = [each for each in config.templates if not beside_previous_tag(each)]
        if not templates:
            return None
        return cls(FeatureIndex(templates, list(train.columns))).extended(config, train)

    def attributes(self, text: Text) -> Mapping[str, Sequence[str]]:
        """What its templates may name beside a word's own attributes: a value for each token."""
        return text.columns

    def extended(self, config: Config, train: Text) -> Self:
        return replace(self, index=self.index.extended(self._with_attributes(train)))

    def featurize(self, config: Config, text: Text, examples: Examples) -> Examples:
        ids = self.index.vectorize(self._with_attributes(text))
        return examples.with_arrays(**{self.name: ids})

    def axes(self) -> Axes:
        return {self.name: self.index.rows}

    def save(self) -> Saved:
        parts = ("templates", "columns", "values", "keys")
        return {"index": {part: getattr(self.index, part) for part in parts}}

    @classmethod
    def load(cls, saved: Saved) -> Self:
        return cls(FeatureIndex(**saved["index"]))

    def _with_attributes(self, text: Text) -> Text:
        return replace(text, columns=self.attributes(text))


class Attributes(Templates):
    """A feature that says something of each token in a word, such as its part of speech.

    A subclass gives `name` and `attributes`. A network embeds each value; a model of hand-made
    features gets templates for the values at and around a token.
    """

    @classmethod
    def create(cls, config: Config, train: Text, sources: Sources) -> Self | None:
        wanted = cls.name in config.features
        return cls(FeatureIndex(())).indexed(config, train) if wanted else None

    def indexed(self, config: Config, train: Text) -> Self:
        """With templates for its attributes, and ids for what they make of the training data."""
        forms = ["{0}[0]"]
        if config.templates:
            forms += ["{0}[-1]", "{0}[1]", "{0}[-1]+{0}[0]", "{0}[0]+{0}[1]", "{0}[0]+shape[0]"]
        train = self._with_attributes(train)
        names = list(train.columns)
        index = FeatureIndex([form.format(name) for name in names for form in forms], names)
        return replace(self, index=index.extended(train))
