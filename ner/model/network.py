"""The network that joins features, encoder and decoder."""

from ner.config import look_up, read_by
from ner.errors import SettingsError
from ner.features.feature import WordFeature
from ner.features.featurizer import Featurizer
from ner.model.backend import Tensor, tf
from ner.model.context import Context
from ner.model.decoders import DECODERS
from ner.model.encoders import ENCODERS
from ner.model.features import TagScores, add_feature
from ner.model.layers import Dropout, dense
from ner.model.tuned.lookups import Vectors, side_by_side, window
from ner.preprocessing.batching import Batch, Shapes

OUTPUT_LAYER = "output"


class Network:
    """A tagger's graph, built in the default graph. Networks of one `scope` share variables."""

    def __init__(
        self,
        featurizer: Featurizer,
        shapes: Shapes,
        scope: str,
        dropout: Dropout,
        static_steps: int | None = None,
    ) -> None:
        self.featurizer, self.config, self.dropout = featurizer, featurizer.config, dropout
        self.placeholders = self.add_placeholders(shapes)
        mask = self.placeholders["mask"]
        lengths = tf.reduce_sum(tf.cast(mask, tf.int32), axis=1)
        self.context = Context(self.config, featurizer.tagset, mask, lengths, dropout, static_steps)
        self.encoder = look_up("encoder", self.config.encoder, ENCODERS)
        with tf.variable_scope(scope, reuse=tf.AUTO_REUSE, auxiliary_name_scope=False):
            self.logits = self.add_prediction_op()
            with tf.variable_scope("decoder"):
                decoder = look_up("decoder", self.config.decoder, DECODERS)
                self.decoder = decoder(self.logits, self.context)
        self.variables = tf.trainable_variables(f"{scope}/")

    def add_placeholders(self, shapes: Shapes) -> dict[str, Tensor]:
        """One for each array of a batch: the mask, each feature's own, and any labels."""
        return {name: tf.placeholder(dtype, shape, name) for name, (dtype, shape) in shapes.items()}

    def create_feed_dict(self, batch: Batch) -> dict[Tensor, object]:
        return {self.placeholders[name]: values for name, values in batch.items()}

    def add_embedding(self) -> tuple[Tensor | None, list[Tensor]]:
        """The features' vectors side by side, [B, T, D], and the tag scores of those that score."""
        of_words, of_tokens, scores = [], [], []
        with tf.variable_scope("features"):
            for feature in self.featurizer.features:
                output = add_feature(feature, self.placeholders, self.context)
                if isinstance(output, TagScores):
                    scores.append(output.logits)
                elif isinstance(feature, WordFeature):
                    of_words.append(output)
                else:
                    of_tokens.append(Vectors(output))
            if of_words:  # each token gets the vectors of the words in its window
                words = self.dropout(tf.concat(of_words, axis=1), self.config.shared_dropout)
                of_tokens = [window(words, self.placeholders["words"]), *of_tokens]
        if of_tokens:
            self.context.embedded = side_by_side(of_tokens)
            return self.context.embedded.tensor, scores
        if self.config.encoder != "none" or not scores:
            raise SettingsError("the encoder has no features to read; raise --embed-size above 0")
        return None, scores

    def add_prediction_op(self) -> Tensor:
        """Embed, encode, score: logits [B, T, K]."""
        x, scores = self.add_embedding()
        if x is not None:
            with tf.variable_scope("encoder"):
                x = self.dropout(x, self.config.input_dropout)
                h = self.context.shown["hidden"] = self.encoder(x, self.context)
                h = self.dropout(h, self.config.dropout)
            K = len(self.featurizer.tagset.tags)
            scores.append(dense(h, K, OUTPUT_LAYER, "tags", self.config.zero_output))
        return tf.add_n(scores)

    def add_loss_op(self) -> Tensor:
        """The mean loss of the unmasked tokens."""
        with tf.name_scope("loss"):
            mask = tf.cast(self.context.mask, tf.float32)
            return tf.reduce_sum(self.token_losses() * mask) / tf.reduce_sum(mask)

    def token_losses(self) -> Tensor:
        """[B, T]. Where some labels are unknown, a batch says which tags are `allowed`."""
        if "allowed" in self.placeholders:
            return self.decoder.partial_loss(self.placeholders["allowed"])
        return self.decoder.loss(self.placeholders["labels"])

    def settings_read(self) -> set[str]:
        """The settings that make a difference to this network."""
        parts = [*self.featurizer.features, self.decoder]
        if not self.context.embedded:
            return read_by(parts, self.config)
        own = {"input_dropout", "dropout", "zero_output"}
        return own | read_by([*parts, self.encoder], self.config)
