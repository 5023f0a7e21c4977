"""All that a tagger learns of its data before training, and the one road from there to arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ner.config import Config, look_up
from ner.corpus.cutting import Cutter
from ner.corpus.schemes import LENIENT, SCHEMES
from ner.corpus.sentence import Corpus, Sentence
from ner.errors import ModelError
from ner.features.bert.feature import Transformer
from ner.features.characters import Characters
from ner.features.columns import Columns, read_column
from ner.features.document import Document
from ner.features.feature import Feature, Saved, Sources, places_in
from ner.features.gazetteer import Gazetteer
from ner.features.templates.crossed import CrossedTemplates
from ner.features.templates.feature import Templates
from ner.features.vectors.frozen import FrozenVectors
from ner.features.words import Words
from ner.preprocessing.batching import Examples
from ner.preprocessing.tagset import UNLABELLED, TagSet
from ner.preprocessing.words import Text

# In the order in which a model sets their vectors side by side, so add to the end.
FEATURES: list[type[Feature]] = [
    Words,
    Characters,
    FrozenVectors,
    Transformer,
    Templates,
    Columns,
    Gazetteer,
    CrossedTemplates,
    Document,
]


@dataclass(frozen=True)
class Featurizer:
    """A model's features, its tags, and its way of cutting raw text."""

    config: Config
    features: Sequence[Feature]
    tagset: TagSet
    cutter: Cutter = field(default_factory=Cutter)

    def __reduce__(self) -> tuple:
        """It is pickled as it is stored, without all that can be rebuilt."""
        return Featurizer.load, (self.config, self.save())

    def save(self) -> Saved:
        return {
            "features": {feature.name: feature.save() for feature in self.features},
            "labels": self.tagset.labels,
            "schemes": [self.tagset.outer.name, self.tagset.inner.name],
            "cutter": self.cutter.save(),
        }

    @classmethod
    def load(cls, config: Config, saved: Saved) -> Featurizer:
        kinds = {kind.name: kind for kind in FEATURES}
        for name in saved["features"].keys() - kinds.keys():
            raise ModelError(f"this model needs the feature {name!r}; add it to FEATURES first")
        features = [kinds[name].load(part) for name, part in saved["features"].items()]
        tagset = TagSet(saved["labels"], *(SCHEMES.get(name, LENIENT) for name in saved["schemes"]))
        return cls(config, features, tagset, Cutter.load(saved["cutter"]))

    def feature[Kind: Feature](self, kind: type[Kind]) -> Kind | None:
        return next((feature for feature in self.features if type(feature) is kind), None)

    def featurize(
        self, sentences: Sequence[Sentence], documents: Sequence[int] = (), learning: bool = False
    ) -> Examples:
        """The arrays that the model reads. Without `documents`, each sentence stands alone."""
        text = replace(_text(self.config, sentences), documents=documents, learning=learning)
        examples = Examples(text.lengths, padding_label=len(self.tagset.tags) - 1)
        for feature in self.features:
            examples = feature.featurize(self.config, text, examples)
        return examples

    def labelled(self, corpus: Corpus, learning: bool = False) -> Examples:
        """The same with `labels`; and if some are unknown, with the tags that are `allowed`."""
        examples = self.featurize(corpus.sentences, corpus.documents(), learning)
        labels = self.tagset.vectorize(corpus)
        if learning:
            whole, examples = examples, examples.for_training()
            labels = self.tagset.forget_across(labels, np.setdiff1d(examples.starts, whole.starts))
        if (labels == UNLABELLED).any():
            examples = examples.with_arrays(allowed=self.tagset.allowed(corpus, labels))
        return examples.with_arrays(labels=labels)

    def extended(self, config: Config, train: Corpus, cutter: Cutter) -> Featurizer:
        """For fine-tuning: with the words, characters, features and types of `train` added."""
        text = replace(_text(config, train.sentences), learning=True)
        features = [feature.extended(config, text) for feature in self.features]
        return Featurizer(config, features, self.tagset.extended(train), cutter)

    def origins(self, old: Featurizer) -> dict[str, np.ndarray]:
        """Along each axis that grows, every row's place in the featurizer that this extends."""
        tags = self.tagset.tags
        if old.tagset.inner is not self.tagset.inner:  # B-X and I-X both start as the old X
            types = (self.tagset.inner.split(tag)[1] for tag in tags)
            tags = [old.tagset.inner.tags([label] if label else [])[0] for label in types]
        origins = {"tags": places_in(old.tagset.tags, tags)}
        for feature, earlier in zip(self.features, old.features, strict=True):
            origins |= feature.origins(earlier)
        return origins


def load_and_preprocess_data(
    config: Config, train: Corpus, sources: Sources | None = None, cutter: Cutter | None = None
) -> Featurizer:
    """A featurizer with the features that the run asks for, learnt from `train`."""
    for name in config.features:
        look_up("feature", name, {kind.name: kind for kind in FEATURES})
    tagset = TagSet.empty(train.scheme, config.scheme).extended(train)
    text = replace(_text(config, train.sentences), documents=train.documents(), learning=True)
    features: list[Feature] = []
    for kind in FEATURES:
        if feature := kind.create(config, text, replace(sources or Sources(), features=features)):
            features.append(feature)
    return Featurizer(config, features, tagset, cutter or Cutter())


def _text(config: Config, sentences: Sequence[Sentence]) -> Text:
    columns = {name: read_column(sentences, name) for name in config.feature_column}
    return replace(Text.of(sentences, config.zero_digits), columns=columns)
