"""Remembering what frozen layers made of a row of pieces, from one epoch to the next."""

from collections.abc import Callable

from ner.model.backend import Tensor, tf

MAX_NUMBERS = 2**27  # half a gigabyte; rows beyond that are worked out each time


def remembered(function: Callable[[], Tensor], rows: Tensor, shape: list[int]) -> Tensor:
    """`function()`, [R, *shape], each row of which depends on that of `rows` [R, ...] alone."""
    size = shape[0] * shape[1]
    keys = tf.bitcast(tf.fingerprint(rows), tf.int64)
    table = tf.lookup.experimental.MutableHashTable(
        tf.int64, tf.float32, tf.zeros([size]), checkpoint=False
    )
    known = table.lookup(keys)

    def work_out() -> Tensor:
        values = tf.reshape(function(), [-1, size])
        room = tf.maximum(MAX_NUMBERS // size - table.size(), 0)
        with tf.control_dependencies([table.insert(keys[:room], values[:room])]):
            return tf.identity(values)

    all_known = tf.reduce_all(tf.reduce_any(tf.not_equal(known, 0), axis=1))
    return tf.reshape(tf.cond(all_known, lambda: known, work_out), [-1, *shape])
