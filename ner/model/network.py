"""The network that joins features, encoder and decoder, and its operations for tagging."""

import numpy as np

from ner.features.bert.files import Bert
from ner.features.featurizer import Featurizer
from ner.model import bert, lattice
from ner.model.backend import Tensor, tf
from ner.model.decoders import DECODERS, Decoder
from ner.model.embeddings import character_cnn, sparse_scores
from ner.model.encoders import ENCODERS, Context
from ner.model.layers import Dropout, dense, weights
from ner.model.lookups import look_up, side_by_side
from ner.preprocessing.batching import Batch
from ner.preprocessing.vocabulary import SPELLING_LENGTH


class Network:
    """A tagger's graph, built in the default graph. Networks of one `scope` share variables."""

    def __init__(
        self, featurizer: Featurizer, scope: str, dropout: Dropout, static_steps: int | None = None
    ) -> None:
        self.config, self.featurizer, self.dropout = featurizer.config, featurizer, dropout
        self.placeholders = self.add_placeholders()
        self.mask = self.placeholders["mask"]
        self.lengths = tf.reduce_sum(tf.cast(self.mask, tf.int32), axis=1)
        self.context = Context(self.config, self.mask, self.lengths, dropout, static_steps)
        with tf.variable_scope(scope, reuse=tf.AUTO_REUSE, auxiliary_name_scope=False):
            self.logits = self.add_prediction_op()
            with tf.variable_scope("decoder"):
                decoder = DECODERS[self.config.decoder]
                self.decoder = decoder(self.logits, self.lengths, featurizer.tagset)
        self.variables = tf.trainable_variables(f"{scope}/")
        self.losses = self.add_loss_op(self.decoder)

    def add_placeholders(self) -> dict[str, Tensor]:
        """One for each array that a batch can hold."""
        window = 2 * self.config.window_size + 1
        vector_size = sum(source.table.shape[1] for source in self.featurizer.vectors)
        arrays = {
            "features": (tf.int32, [None, None, len(self.config.templates)]),
            "words": (tf.int32, [None, None, window]),  # rows of the next three
            "ids": (tf.int32, [None, 2]),  # [U, (word, case)]
            "characters": (tf.int32, [None, SPELLING_LENGTH]),  # [U, L]
            "vectors": (tf.float32, [None, vector_size]),  # [U, D]
            "slots": (tf.int32, [None, None, 2]),  # the row and column in the next two
            "pieces": (tf.int32, [None, None]),  # [R, L]
            "positions": (tf.int32, [None, None]),
            "mask": (tf.bool, [None, None]),
            "labels": (tf.int32, [None, None]),
        }
        return {name: tf.placeholder(*kind, name) for name, kind in arrays.items()}

    def create_feed_dict(self, batch: Batch) -> dict[Tensor, object]:
        return {self.placeholders[name]: values for name, values in batch.items()}

    def add_embedding(self) -> Tensor:
        """The trained embeddings of each word and of its case, side by side, [U, D]."""
        config, vocabulary, ids = self.config, self.featurizer.vocabulary, self.placeholders["ids"]
        shape = [len(vocabulary.rows), self.featurizer.embed_size]
        # A run starts by assigning the values that `load_embeddings` made.
        table = weights("embeddings", shape, tf.zeros_initializer(), ("words", None))
        if self.dropout.active(config.word_dropout):
            kept = self.dropout.keep(tf.shape(ids), config.word_dropout) | [False, True]
            ids = tf.where_v2(kept, ids, vocabulary.unknown)
        return tf.reshape(tf.gather(table, ids), [-1, 2 * shape[1]])

    def add_word_features(self) -> list[Tensor]:
        """Embeddings, characters and frozen vectors, as far as the model has them, each [U, D]."""
        config, parts = self.config, []
        if config.embed_size:
            parts.append(self.add_embedding())
        if config.char_filters:
            shape = len(self.featurizer.alphabet.rows), config.char_filters
            characters = self.placeholders["characters"]
            parts.append(character_cnn(characters, *shape, self.context.inner_dropout))
        if self.featurizer.vectors:
            vectors = self.placeholders["vectors"]
            if self.dropout.active(config.word_dropout):  # as if no source had the word
                kept = self.dropout.keep([tf.shape(vectors)[0], 1], config.word_dropout)
                vectors *= tf.cast(kept, tf.float32)
            parts.append(vectors)
        return parts

    def add_pretrained_features(self, model: Bert) -> Tensor:
        """A pretrained transformer's vector for each token's first piece, [B, T, D]."""
        rows = self.placeholders["pieces"], self.placeholders["positions"]
        dtype = bert.product_type(self.config.precision)
        if self.dropout.training:
            frozen = int(model.layers * self.config.frozen_share)
            pieces = bert.for_training(*rows, model, dtype, self.context.inner_dropout, frozen)
        else:
            pieces = bert.for_tagging(*rows, model, dtype)
        return tf.gather_nd(pieces, self.placeholders["slots"])

    def add_prediction_op(self) -> Tensor:
        """Logits [B, T, K]. Dense features go through the encoder, and sparse ones around it."""
        config, n_tags = self.config, len(self.featurizer.tagset.tags)
        features, logits = [], []
        with tf.variable_scope("features"):
            if parts := self.add_word_features():
                words = self.dropout(side_by_side(parts), config.shared_dropout)
                window = tf.unstack(self.placeholders["words"], axis=2)
                features += [look_up(words, rows) for rows in window]  # each [B, T, D]
            if self.featurizer.bert:
                features.append(self.add_pretrained_features(self.featurizer.bert))
            if config.templates:
                shape, ids = [len(self.featurizer.features), n_tags], self.placeholders["features"]
                logits.append(sparse_scores(ids, shape, self.dropout, config.input_dropout))
        if features:
            with tf.variable_scope("encoder"):
                x = self.dropout(side_by_side(features), config.input_dropout)  # the whole window
                h = self.dropout(ENCODERS[config.encoder](x, self.context), config.dropout)
            logits.append(dense(h, n_tags, "output", axis="tags"))
        return tf.add_n(logits)

    def add_loss_op(self, decoder: Decoder) -> Tensor:
        """Each sentence's loss, summed over its unmasked tokens, [B]. Training takes the mean."""
        with tf.name_scope("loss"):
            return decoder.loss(self.placeholders["labels"], self.mask)


class TaggingNetwork(Network):
    """The network without dropout and on the tuned path, with the operations that decode."""

    def __init__(self, featurizer: Featurizer) -> None:
        with tf.name_scope("tagging"):
            super().__init__(featurizer, "model", Dropout())
            scores = self.decoder.lattice
            self.pred = lattice.viterbi(scores)
            continues = tf.constant(featurizer.tagset.continues())
            self.span_shares = lattice.span_shares(scores, self.pred, continues)
            self.n = tf.placeholder(tf.int32, [], "n")
            self.n_best, path_scores = lattice.n_best(scores, self.n)
            self.n_best_log_probs = path_scores - lattice.log_partition(scores)[:, None]

    def predict_on_batch(self, session: tf.Session, batch: Batch) -> list[np.ndarray]:
        """The best tag ids, [B, T]."""
        return session.run([self.pred], self.create_feed_dict(batch))

    def evaluate_on_batch(self, session: tf.Session, batch: Batch) -> list[np.ndarray]:
        """Those, and each sentence's loss, [B, 1]."""
        pred, losses = session.run([self.pred, self.losses], self.create_feed_dict(batch))
        return [pred, losses[:, None]]

    def spans_on_batch(self, session: tf.Session, batch: Batch) -> list[np.ndarray]:
        """The best tag ids, and each token's share of its span's log probability, [B, T]."""
        return session.run([self.pred, self.span_shares], self.create_feed_dict(batch))

    def n_best_on_batch(self, session: tf.Session, batch: Batch, n: int) -> list[np.ndarray]:
        """The `n` best paths [B, T, n] and their log probabilities [B, 1, n]."""
        feed = self.create_feed_dict(batch) | {self.n: n}
        paths, log_probs = session.run([self.n_best, self.n_best_log_probs], feed)
        return [paths.swapaxes(1, 2), log_probs[:, None]]
