"""The sum of a few rows of a huge table, with a gradient that touches those rows alone."""

from ner.model.backend import Tensor, tf, while_loop
from ner.model.layers import Dropout


def summed_rows(table: Tensor, ids: Tensor, dropout: Dropout, rate: float) -> Tensor:
    """`tf.reduce_sum(tf.gather(table, ids), axis=2)` with dropout: [B, T, F] ids → [B, T, K].

    Row 0 stands for padding, and for a feature that training never saw. It stays zero.
    """
    if not dropout.training:
        return _summed_in_turns(table, ids)
    B, T, F = tf.unstack(tf.shape(ids))
    ids = tf.reshape(ids, [-1])
    present = ids > 0
    if dropout.active(rate):
        present &= dropout.keep(tf.shape(ids), rate)
    places = tf.cast(tf.where(present)[:, 0], tf.int32)
    distinct, rows = tf.unique(tf.gather(ids, places))  # one gradient row for each
    # The cast keeps TensorFlow from "simplifying" this into a copy of the whole table.
    used = tf.gather(table, tf.cast(distinct, tf.int64))
    sums = tf.sparse.segment_sum(used, rows, places // F, num_segments=B * T)
    scores = tf.reshape(sums, [B, T, table.shape[1]])
    return scores / (1 - rate) if dropout.active(rate) else scores


def _summed_in_turns(table: Tensor, ids: Tensor) -> Tensor:
    """A template at a time: all of their rows at once would take F times the result's memory."""
    ids = tf.transpose(ids, [2, 0, 1])

    def add(f: Tensor, sums: Tensor) -> tuple[Tensor, Tensor]:
        return f + 1, sums + tf.gather(table, tf.gather(ids, f))

    return while_loop(lambda f, _: f < ids.shape[0], add, (1, tf.gather(table, ids[0])))[1]
