"""A loop that converts to ONNX, in which a pretrained transformer reads P passages in G groups.

The passages of a group have one length. So nothing is padded or masked, and each has the very same
arithmetic in any batch: in a shared row, its neighbours would change the last digits of its sums,
and int8's rounding would magnify that.
"""

from ner.features.bert.feature import Transformer
from ner.model import bert
from ner.model.backend import Tensor, tf, while_loop
from ner.model.context import Context
from ner.model.features import Arrays, add_feature

GROUP = 512  # pieces: enough to pay for fetching the weights, and few enough to stay in the cache


class ByLength(Transformer):
    """It reads passages of one length together, in float32."""


@add_feature.register
def _by_length(feature: ByLength, arrays: Arrays, context: Context) -> Tensor:
    pieces, positions = (tf.reshape(arrays[name], [-1]) for name in ("pieces", "positions"))
    passages, firsts, lengths = _passages(positions)
    lengths, order = tf.math.top_k(lengths, tf.size(lengths))
    groups, members = _groups(lengths)
    firsts, room = tf.gather(firsts, order), tf.reduce_max((members + 1) * lengths)

    def read(g: Tensor, done: tf.TensorArray) -> tuple[Tensor, tf.TensorArray]:
        these = _where(tf.equal(groups, g))
        steps = tf.range(tf.gather(lengths, these[0]))[None]
        ids = tf.gather(pieces, tf.gather(firsts, these)[:, None] + steps)
        x = bert.embed(ids, steps, feature.bert)
        x = bert.transform(x, 0.0, range(feature.bert.layers), feature.bert, tf.float32)
        x = tf.reshape(x, [-1, feature.bert.size])
        return g + 1, done.write(g, tf.pad(x, [[0, room - tf.size(ids)], [0, 0]]))

    with tf.variable_scope("bert"):
        G = groups[-1] + 1
        done = tf.TensorArray(tf.float32, G, element_shape=[None, feature.bert.size])
        states = while_loop(lambda g, _: g < G, read, (0, done))[1].stack()  # [G, room, H]

    rows, columns = tf.unstack(arrays["slots"], axis=2)
    slots = rows * tf.shape(arrays["pieces"])[1] + columns
    ranks = tf.math.top_k(-order, tf.size(order)).indices  # where each passage went in the sorting
    own = tf.gather(ranks, tf.gather(passages, slots))
    places = tf.gather(members * lengths, own) + tf.gather(positions, slots)
    return tf.gather_nd(states, tf.stack([tf.gather(groups, own), places], axis=2))


def _passages(positions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each piece's passage; and each passage's first piece and length, [P]."""
    following = tf.concat([positions[1:], [0]], axis=0)
    # Padding has only zeros. A batch of empty sentences gets a passage of its very first piece.
    opens = tf.concat([[True], tf.equal(following, 1)[1:]], axis=0)
    passages, firsts = _running_count(opens), _where(opens)
    closes = following < positions
    lasts = tf.concat([_where(closes), [0]], axis=0)[: tf.size(firsts)]
    return passages, firsts, lasts - firsts + 1


def _groups(lengths: Tensor) -> tuple[Tensor, Tensor]:
    """For passages sorted by length: the group of each, and its place in that group."""
    is_new = tf.not_equal(lengths, tf.concat([[0], lengths[:-1]], axis=0))
    among_equals = tf.range(tf.size(lengths)) - tf.gather(_where(is_new), _running_count(is_new))
    members = among_equals % tf.maximum(1, GROUP // lengths)
    return _running_count(tf.equal(members, 0)), members


def _where(marks: Tensor) -> Tensor:
    return tf.cast(tf.where(marks)[:, 0], tf.int32)


def _running_count(marks: Tensor) -> Tensor:
    """The number of the latest mark, from 0."""
    return tf.cumsum(tf.cast(marks, tf.int32)) - 1
