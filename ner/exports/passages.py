"""Loops that convert to ONNX, in which a pretrained transformer reads its rows in float32.

They must not be nested: the runtime arranges weights for speed only one loop deep.
"""

from collections.abc import Callable

from ner.features.bert.feature import Transformer
from ner.features.bert.files import Bert
from ner.model import bert
from ner.model.backend import Tensor, tf, while_loop
from ner.model.context import Context
from ner.model.features import Arrays, add_feature


class ByRow(Transformer):
    """It reads a row at a time."""


class ByPassage(Transformer):
    """It reads each passage alone, and so with the very same arithmetic in any batch.

    Neighbours in a row change the last digits of its sums, which int8's rounding would magnify.
    """


@add_feature.register
def _by_row(feature: ByRow, arrays: Arrays, context: Context) -> Tensor:
    def read(r: Tensor) -> Tensor:
        pieces, positions = (tf.gather(arrays[name], r) for name in ("pieces", "positions"))
        return _transform(pieces, positions, feature.bert)

    return tf.gather_nd(_each(read, tf.shape(arrays["pieces"])[0], feature.bert), arrays["slots"])


@add_feature.register
def _by_passage(feature: ByPassage, arrays: Arrays, context: Context) -> Tensor:
    pieces, positions = (tf.reshape(arrays[name], [-1]) for name in ("pieces", "positions"))
    following = tf.concat([positions[1:], [0]], axis=0)
    opens, closes = tf.equal(following, 1), following < positions  # padding has only zeros
    # A batch of empty sentences has no passage. The extra 0 then stands for one of a single piece.
    firsts, lasts = (
        tf.concat([tf.cast(tf.where(marks)[:, 0], tf.int32), [0]], axis=0)
        for marks in (opens, closes)
    )
    longest = tf.reduce_max(positions) + 1

    def read(p: Tensor) -> Tensor:
        places = tf.range(tf.gather(firsts, p), tf.gather(lasts, p) + 1)
        states = _transform(tf.gather(pieces, places), tf.gather(positions, places), feature.bert)
        return tf.pad(states, [[0, longest - tf.size(places)], [0, 0]])

    passages = tf.maximum(tf.cumsum(tf.cast(opens, tf.int32)) - 1, 0)  # each piece's, from 0
    states = _each(read, passages[-1] + 1, feature.bert)
    rows, columns = tf.unstack(arrays["slots"], axis=2)
    slots = rows * tf.shape(arrays["pieces"])[1] + columns
    return tf.gather_nd(states, tf.gather(tf.stack([passages, positions], axis=1), slots))


def _transform(pieces: Tensor, positions: Tensor, model: Bert) -> Tensor:
    """[L] → [L, H]"""
    x = bert.embed(pieces[None], positions[None], model)
    return bert.transform(x, positions[None], range(model.layers), model, tf.float32)[0]


def _each(read: Callable[[Tensor], Tensor], count: Tensor, model: Bert) -> Tensor:
    """[count, L, H]: `read` of 0, of 1 and so on."""

    def body(n: Tensor, done: tf.TensorArray) -> tuple[Tensor, tf.TensorArray]:
        return n + 1, done.write(n, read(n))

    with tf.variable_scope("bert"):
        done = tf.TensorArray(tf.float32, count, element_shape=[None, model.size])
        return while_loop(lambda n, _: n < count, body, (0, done))[1].stack()
