"""All that a tagger learns of its data before training, and how it turns sentences into arrays."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from ner.config import Config
from ner.corpus.sentence import Corpus, Sentence
from ner.errors import SettingsError
from ner.features.bert.files import Bert, load_bert
from ner.features.bert.passages import PackedExamples, pack
from ner.features.templates.index import FeatureIndex
from ner.features.vectors.frozen import FrozenVectors, load_embeddings, load_frozen_vectors
from ner.preprocessing.batching import Examples
from ner.preprocessing.tagset import TagSet
from ner.preprocessing.vocabulary import Alphabet, Vocabulary
from ner.preprocessing.windows import Text, featurize_windows

EMBEDDINGS = "model/features/embeddings"
_PADDING, _START, _END, _FIRST_WORD = range(4)  # rows of the arrays that are kept per word


@dataclass(frozen=True)
class Featurizer:
    """The ids of words, characters, features and tags, and the frozen vectors."""

    config: Config
    vocabulary: Vocabulary
    alphabet: Alphabet
    features: FeatureIndex
    tagset: TagSet
    embed_size: int  # the setting, unless pretrained vectors start the embeddings
    bert: Bert | None = None
    vectors: Sequence[FrozenVectors] = ()

    @classmethod
    def empty(cls, config: Config, tagset: TagSet, bert: Bert | None) -> "Featurizer":
        features = FeatureIndex(config.templates)
        return cls(config, Vocabulary(), Alphabet(), features, tagset, config.embed_size, bert)

    def extended(self, train: Corpus) -> "Featurizer":
        """With the words, characters, features and types of `train` added."""
        config = self.config
        text = Text.of([s.tokens for s in train], config.zero_digits)
        tags = {tag for sentence in train for tag in sentence.tags}
        labels = filter(None, (train.scheme.split(tag)[1] for tag in tags))
        return replace(
            self,
            vocabulary=self.vocabulary.extended(
                text, config.vocab_size if config.embed_size else 0
            ),
            alphabet=self.alphabet.extended(text) if config.char_filters else self.alphabet,
            features=self.features.extended(text),
            tagset=self.tagset.extended(labels, train.scheme),
        )

    def axes(self) -> dict[str, Sequence[Hashable]]:
        """What each row stands for, along the axes of the weights that `extended` can grow."""
        return {
            "words": self.vocabulary.rows,
            "characters": self.alphabet.rows,
            "features": self.features.rows,
            "tags": self.tagset.tags,
        }

    def origins(self, old: "Featurizer") -> dict[str, np.ndarray]:
        """Along each of those axes, every row's place in the featurizer that this one extends."""
        old_axes, axes = old.axes(), self.axes()
        if old.tagset.inner is not self.tagset.inner:  # B-X and I-X both start as the old X
            types = (self.tagset.inner.split(tag)[1] for tag in self.tagset.tags)
            axes["tags"] = [old.tagset.inner.tags([label] if label else [])[0] for label in types]
        places = {axis: {name: row for row, name in enumerate(old_axes[axis])} for axis in axes}
        return {
            axis: np.array([places[axis].get(name, -1) for name in axes[axis]]) for axis in axes
        }

    def featurize(
        self, sentences: Sequence[Sequence[str]], documents: Sequence[int] = ()
    ) -> Examples:
        """The arrays that the model reads. Without `documents`, each sentence stands alone."""
        config, vocabulary = self.config, self.vocabulary
        text = Text.of(sentences, config.zero_digits)
        per_token, per_word = {}, {}
        if config.templates:
            per_token["features"] = self.features.vectorize(text)
        words = [""] * _FIRST_WORD + text.words
        if config.embed_size:
            per_word["ids"] = vocabulary.vectorize(words)
            per_word["ids"][:_FIRST_WORD] = (0, 0), vocabulary.start, vocabulary.end
        if config.char_filters:
            per_word["characters"] = self.alphabet.vectorize(words)
        if self.vectors:
            per_word["vectors"] = np.hstack([source.embed(words) for source in self.vectors])
        if per_word:
            rows = text.tokens + _FIRST_WORD
            per_token["words"] = featurize_windows(
                rows, text.lengths, _START, _END, config.window_size
            )
        examples = Examples(text.lengths, per_token, per_word, len(self.tagset.tags) - 1)
        if not self.bert:
            return examples
        documents = documents if documents and config.context else range(len(sentences))
        width = min(config.max_pieces, self.bert.n_positions)
        return pack(examples, text, documents, self.bert, width, config.recase)

    def featurize_corpus(self, corpus: Corpus) -> Examples:
        """The same for labelled sentences, with their tags."""
        examples = self.featurize([sentence.tokens for sentence in corpus], corpus.documents())
        examples.per_token["labels"] = self.tagset.vectorize(corpus)
        return examples

    def featurize_for_training(self, corpus: Corpus) -> Examples:
        """The same, with sentences cut up where the model would not notice."""
        config, examples = self.config, self.featurize_corpus(corpus)
        if isinstance(examples, PackedExamples):  # so that no example spans two rows
            rows = examples.per_token["slots"][:, 0]
            cuts = np.union1d([*examples.starts, len(rows)], np.flatnonzero(np.diff(rows)) + 1)
            tags = [tag for sentence in corpus for tag in sentence.tags]
            parts = [Sentence(tags[a:b], tags[a:b]) for a, b in pairwise(cuts)]
            examples.per_token["labels"] = self.tagset.vectorize(Corpus(parts, corpus.scheme))
            batch_rows = max(
                1, config.batch_size_for(len(cuts), len(rows)) // examples.pieces.shape[1]
            )
            return replace(examples, lengths=np.diff(cuts), batch_rows=batch_rows)
        if config.tags_tokens_alone:
            return replace(examples, lengths=np.ones(examples.lengths.sum(), int))
        return replace(examples, lengths=examples.lengths[examples.lengths > 0])


def load_and_preprocess_data(
    config: Config, train: Corpus, sources: Sequence[str | Path] = (), vocab: Path | None = None
) -> tuple[Featurizer, dict[str, np.ndarray]]:
    """A featurizer for `train`, and the weights that start from given values, by name."""
    bert, weights = load_bert(config.pretrained) if config.pretrained else (None, {})
    tagset = TagSet.empty(train.scheme, config.scheme)
    featurizer = Featurizer.empty(config, tagset, bert).extended(train)
    if sources and config.decoder == "hmm":
        raise SettingsError("an HMM counts words and cannot use --vectors; try --preset crf")
    words = Text.of([s.tokens for s in train], config.zero_digits).words
    tuned = sources if config.tune_vectors and config.embed_size else ()
    frozen = load_frozen_vectors(words, () if tuned else sources, vocab, config.extra_vectors)
    dense = config.embed_size or config.char_filters or bert or frozen
    if not dense and (config.encoder != "none" or not config.templates):
        raise SettingsError("the encoder has no features to read; raise --embed-size above 0")
    embeddings = load_embeddings(featurizer.vocabulary, words, tuned, vocab, config)
    weights |= {EMBEDDINGS: embeddings} if config.embed_size else {}
    return replace(featurizer, embed_size=embeddings.shape[1], vectors=frozen), weights
