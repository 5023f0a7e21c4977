"""Features: from the ids that a batch holds to vectors."""

from collections.abc import Callable

from ner.model.backend import Tensor, tf
from ner.model.layers import Dropout, weights, zeros

CHARACTER_SIZE = 32
CHARACTER_WINDOW = 3


def character_cnn(
    characters: Tensor, alphabet_size: int, filters: int, dropout: Callable
) -> Tensor:
    """The strongest match of each filter anywhere in a word: [U, L] ids → [U, filters]."""
    with tf.variable_scope("characters"):
        initializer = tf.random_normal_initializer()
        table = weights("table", [alphabet_size, CHARACTER_SIZE], initializer, ("characters", None))
        kernel = weights("filters", [1, CHARACTER_WINDOW, CHARACTER_SIZE, filters])
        matches = tf.nn.conv2d(dropout(tf.gather(table, characters[:, None])), kernel, 1, "VALID")
        strongest = tf.nn.max_pool2d(matches, [1, matches.shape[2]], 1, "VALID")
        return tf.reshape(strongest, [-1, filters])


def sparse_scores(
    features: Tensor, table_shape: list[int], dropout: Dropout, rate: float
) -> Tensor:
    """The summed tag weights of each token's hand-made features: [B, T, F] ids → [B, T, K]."""
    table = zeros("feature_weights", table_shape, ("features", "tags"))
    if not dropout.training:  # row 0 stays zero, and with no gradient to find, this is all
        return tf.reduce_sum(tf.gather(table, tf.transpose(features, [2, 0, 1])), axis=0)
    B, T, F = tf.unstack(tf.shape(features))
    features = tf.reshape(features, [-1])
    present = features > 0  # 0 stands for padding, and for a feature that training never saw
    if dropout.active(rate):
        present &= dropout.keep(tf.shape(features), rate)
    places = tf.cast(tf.where(present)[:, 0], tf.int32)
    distinct, rows = tf.unique(tf.gather(features, places))  # one gradient row for each
    # The cast keeps TensorFlow from "simplifying" this into a copy of the whole table.
    used = tf.gather(table, tf.cast(distinct, tf.int64))
    sums = tf.sparse.segment_sum(used, rows, places // F, num_segments=B * T)
    scores = tf.reshape(sums, [B, T, table_shape[1]])
    return scores / (1 - rate) if dropout.active(rate) else scores
