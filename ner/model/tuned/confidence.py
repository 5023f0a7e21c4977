"""What `lattice.span_shares` gives, in one loop that keeps two numbers for each token.

The forward and the backward pass run side by side, along an axis of size 2, and each counts its
own steps. They multiply masses instead of adding scores: a step's masses are divided by their
sum, and the logarithms of those sums are added afterwards.
"""

import numpy as np

from ner.model.backend import Tensor, tf, while_loop
from ner.model.lattice import Lattice

_FLOOR = 1e-300  # as in `sum_product`


def span_shares(lattice: Lattice, path: Tensor, continues: np.ndarray) -> Tensor:
    """[B, T], for [K, K] transitions."""
    emissions, transitions, start, end, lengths = lattice
    (B, T), K = tf.unstack(tf.shape(path)), len(continues)
    steps, firsts, tags = tf.range(T), tf.range(B) * T, tf.reshape(path, [-1])
    scores = tf.reshape(emissions, [-1, K])
    peaks = tf.reduce_max(scores, axis=1, keepdims=True)

    # Both passes' places among the B·T tokens, [T + 1, 2, B]; beyond its end a pass stands still.
    counted, last = tf.reshape(tf.range(T + 1), [-1, 1, 1]), tf.maximum(lengths - 1, 0)
    within = tf.minimum(counted, last)
    places = firsts + tf.concat([within, last - within], axis=1)
    met = tf.where_v2(counted < lengths, tf.gather(tags, places), K)  # K is the sentence's edge
    reached = _masses_that_part(tf.exp(scores - peaks), places, met[1:], lattice, continues)

    # [T + 1, 2, B]: the summed paths from a pass's beginning that start a span at each token met.
    edges = tf.stack([tf.gather(start, met[0, 0] % K), tf.gather(end, met[0, 1] % K)])
    reached = tf.reshape(tf.concat([edges[None], reached], axis=0), [-1])
    own, last = tf.expand_dims(tf.range(B), 1), tf.expand_dims(last, 1)
    enter = tf.gather(reached, steps * (2 * B) + own)
    leave = tf.gather(reached, tf.maximum(last - steps, 0) * (2 * B) + (own + B))
    log_z = tf.gather(reached, (last + 1) * (2 * B) + own)

    following = tf.concat([path[:, 1:], path[:, :1]], axis=1)
    moves = path * K + following
    goes_on = tf.gather(continues.ravel(), moves) & (steps < last)
    joined = tf.concat([goes_on[:, -1:], goes_on[:, :-1]], axis=1)
    moved = tf.gather(tf.reshape(transitions, [-1]), moves)
    emitted = tf.gather(tf.reshape(scores, [-1]), tf.range(B * T) * K + tags) - peaks[:, 0]
    arrival = tf.where_v2(joined, tf.constant(0, tf.float64), enter - log_z)
    return arrival + tf.reshape(emitted, [B, T]) + tf.where_v2(goes_on, moved, leave)


def _masses_that_part(
    masses: Tensor, places: Tensor, ahead: Tensor, lattice: Lattice, continues: np.ndarray
) -> Tensor:
    """[T, 2, B]: log Σ of the paths so far that go to the tag `ahead` without continuing a span."""
    T, K = tf.shape(ahead)[0], len(continues)
    factors, start, end = map(tf.exp, lattice[1:4])
    breaks = factors * tf.cast(~continues, tf.float64)
    into = tf.concat([tf.transpose(breaks), end[None], breaks, start[None]], axis=0)
    ahead += [[0], [K + 1]]  # as rows of `into`
    factors = tf.stack([factors, tf.transpose(factors)])

    def step(t: Tensor, arrived: Tensor, sums: tf.TensorArray, parts: tf.TensorArray) -> tuple:
        here = arrived * tf.gather(masses, tf.gather(places, t))  # [2, B, K]
        total = tf.reduce_sum(here, axis=2, keepdims=True)
        here /= total
        part = tf.reduce_sum(here * tf.gather(into, tf.gather(ahead, t)), axis=2, keepdims=True)
        return t + 1, here @ factors + _FLOOR, sums.write(t, total), parts.write(t, part)

    arrived = tf.expand_dims(tf.stack([start, end]) + _FLOOR, 1)
    arrived = tf.tile(arrived, [1, tf.shape(ahead)[2], 1])
    arrays = [tf.TensorArray(tf.float64, T, element_shape=[2, None, 1]) for _ in range(2)]
    sums, parts = while_loop(lambda t, *_: t < T, step, (0, arrived, *arrays))[2:]
    return tf.squeeze(tf.cumsum(tf.log(sums.stack())) + tf.log(parts.stack() + _FLOOR), 3)
