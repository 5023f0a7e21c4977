"""What `lattice.span_shares` gives, in one loop that keeps two numbers for each token.

The forward and the backward pass run side by side, along an axis of size 2, and each counts its
own steps. They multiply masses instead of adding scores: a step's masses are divided by their
sum, and the logarithms of those sums are added afterwards.
"""

import numpy as np

from ner.model.backend import Tensor, tf, while_loop
from ner.model.lattice import Lattice

_FLOOR = 1e-300  # as in `sum_product`, but never added: ONNX Runtime would take that for 0


def span_shares(lattice: Lattice, path: Tensor, continues: np.ndarray) -> Tensor:
    """[B, T], for [K, K] transitions. In between, all is [T, B], and tag K is a sentence's edge."""
    emissions, transitions, start, end, lengths = lattice
    K, shape = len(continues), tf.shape(path)
    scores = tf.reshape(emissions, [-1, K])
    scores -= tf.reduce_max(scores, axis=1, keepdims=True)
    places = tf.transpose(tf.reshape(tf.range(tf.size(path)), shape))  # the rows of `scores`
    real = places - places[:1] < lengths
    path = tf.transpose(path)

    def mirrored(values: Tensor) -> Tensor:
        return tf.reverse_sequence(values, lengths, seq_axis=0, batch_axis=1)

    def both_ways(values: Tensor) -> Tensor:
        return tf.stack([values, mirrored(values)], axis=1)

    def following(tags: Tensor) -> Tensor:
        return tf.pad(tags[1:], [[0, 1], [0, 0]], constant_values=K)

    tags = tf.where_v2(real, path, K)
    after = following(tags)
    ahead = tf.stack([after, following(mirrored(tags)) + (K + 1)], axis=1)
    parting = _parting(tf.exp(scores), both_ways(places), ahead, lattice, continues)
    forward, backward = tf.unstack(parting, 2, axis=1)
    enter = tf.concat([tf.gather(start, path[:1]), forward[:-1]], axis=0)
    leave = mirrored(tf.concat([tf.gather(end, mirrored(path)[:1]), backward[:-1]], axis=0))
    log_z = mirrored(forward)[:1]

    moves = path * (K + 1) + after
    goes_on = tf.gather(np.pad(continues, [(0, 0), (0, 1)]).ravel(), moves)
    moved = tf.gather(tf.reshape(tf.pad(transitions, [[0, 0], [0, 1]]), [-1]), moves)
    opens = tf.pad(1 - tf.cast(goes_on[:-1], tf.float64), [[1, 0], [0, 0]], constant_values=1)
    emitted = tf.gather(tf.reshape(scores, [-1]), places * K + path)
    return tf.transpose((enter - log_z) * opens + emitted + tf.where_v2(goes_on, moved, leave))


def _parting(
    masses: Tensor, places: Tensor, ahead: Tensor, lattice: Lattice, continues: np.ndarray
) -> Tensor:
    """[T, 2, B]: log Σ of the paths so far that go to the tag `ahead` without continuing a span.

    The backward pass's tags are counted from K + 1.
    """
    factors, start, end = (tf.exp(part) for part in lattice[1:4])
    breaks = factors * tf.cast(~continues, tf.float64)
    into = tf.concat([tf.transpose(breaks), end[None], breaks, start[None]], axis=0)
    factors, T = tf.stack([factors, tf.transpose(factors)]), tf.shape(ahead)[0]

    def step(t: Tensor, arrived: Tensor, sums: tf.TensorArray, parts: tf.TensorArray) -> tuple:
        here = arrived * tf.gather(masses, tf.gather(places, t))  # [2, B, K]
        total = tf.reduce_sum(here, axis=2, keepdims=True)
        here /= total
        part = tf.reduce_sum(here * tf.gather(into, tf.gather(ahead, t)), axis=2, keepdims=True)
        return t + 1, tf.maximum(here @ factors, _FLOOR), sums.write(t, total), parts.write(t, part)

    edges = tf.reshape(tf.concat([start, end], axis=0), [2, 1, len(continues)])
    arrived = tf.maximum(edges, _FLOOR) + tf.zeros_like(lattice.lengths[:, None], tf.float64)
    arrays = [tf.TensorArray(tf.float64, T, element_shape=[2, None, 1]) for _ in range(2)]
    sums, parts = while_loop(lambda t, *_: t < T, step, (0, arrived, *arrays))[2:]
    sums, parts = sums.stack(), tf.maximum(parts.stack(), _FLOOR)
    return tf.squeeze(tf.cumsum(tf.log(sums)) + tf.log(parts), 3)
