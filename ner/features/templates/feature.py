"""Features that a template makes of a token's attributes and its neighbours'."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from ner.config import Config, reads
from ner.features.feature import Axes, Feature, Saved, Sources
from ner.features.templates.attributes import beside_previous_tag
from ner.features.templates.index import FeatureIndex
from ner.preprocessing.batching import Examples
from ner.preprocessing.words import Text

MOST_WEIGHTS = 14_000_000  # of all features together, unless that leaves each too few
LEAST_WIDTH = 32
TO_TAGS = "to_tags"  # the matrix that gives narrow rows' scores: see model/feature_table.py


@reads("input_dropout")
@dataclass(frozen=True)
class Templates(Feature):
    """The lecture's hand-made features: each has a weight for every tag."""

    name = "features"
    index: FeatureIndex
    width: int | None = field(default=None, kw_only=True)  # the most weights that a feature gets

    @classmethod
    def create(cls, config: Config, train: Text, sources: Sources) -> Self | None:
        templates = [each for each in config.templates if not beside_previous_tag(each)]
        if not templates:
            return None
        feature = cls(FeatureIndex(templates, list(train.columns))).extended(config, train)
        if config.decoder == "hmm":  # which counts its weights, and has few features
            return feature
        return replace(feature, width=max(LEAST_WIDTH, MOST_WEIGHTS // len(feature.index)))

    @property
    def scale(self) -> float:
        """Of `TO_TAGS`, so that an update moves a narrow row's scores as far as a full one's."""
        return 5 / (self.width or 1)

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
        return {"index": {part: getattr(self.index, part) for part in parts}, "width": self.width}

    @classmethod
    def load(cls, saved: Saved) -> Self:
        return cls(FeatureIndex(**saved["index"]), width=saved.get("width"))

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
