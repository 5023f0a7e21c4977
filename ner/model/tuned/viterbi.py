"""The best path, as `lattice.viterbi` finds it, in fewer and cheaper operations.

A step weighs each tag against each one before it. But a scheme lets few tags lead into `I-` and
`E-`, and only those that end a span into the rest, which in BIOES leaves a quarter of the pairs.
Scores are float32, as the logits were; taking off each step's peak keeps them small, and so exact.
"""

from typing import NamedTuple

import numpy as np

from ner.model.backend import Tensor, tf, while_loop
from ner.model.lattice import Lattice

FEW_TAGS = 24  # up to which one operation on all pairs beats several on the legal ones


class Block(NamedTuple):
    """J tags, each with P tags that may stand before it."""

    tags: np.ndarray  # [J]
    before: np.ndarray  # [P, J]; or [P, 1], if all have the same


def blocks_of(follows: np.ndarray) -> list[Block]:
    """The tags that many others may lead into, and then the rest. `follows` is [K, K], boolean."""
    K, counts = len(follows), follows.sum(axis=0)
    is_open = counts > counts.max() // 2
    if K <= FEW_TAGS or is_open.all():
        return [Block(np.arange(K), np.arange(K)[:, None])]
    shared = np.flatnonzero(follows[:, is_open].any(axis=1))
    own = np.argsort(~follows[:, ~is_open], axis=0, kind="stable")[: counts[~is_open].max()]
    return [Block(np.flatnonzero(is_open), shared[:, None]), Block(np.flatnonzero(~is_open), own)]


def viterbi(lattice: Lattice, follows: np.ndarray) -> Tensor:
    """[B, T], for [K, K] transitions that are impossible wherever `follows` is false."""
    emissions, transitions, start, end = (tf.cast(part, tf.float32) for part in lattice[:4])
    emissions = tf.transpose(emissions, [1, 0, 2])  # [T, B, K], so that a step is in one piece
    K, T = len(follows), tf.shape(emissions)[0]
    best = _best_arrivals(emissions, transitions, start, blocks_of(follows))

    leading_to = tf.concat([tf.transpose(transitions), end[None]], axis=0)  # row K is the end
    steps = tf.range(T - 1, -1, -1)
    ended = tf.cast(steps[:, None] >= lattice.lengths - 1, tf.int64) * K  # [T, B], last step first

    def step_back(i: Tensor, following: Tensor, path: tf.TensorArray) -> tuple:
        moves = tf.gather(leading_to, tf.maximum(following, tf.gather(ended, i)))
        tags = tf.argmax(tf.gather(best, tf.gather(steps, i)) + moves, axis=1)
        return i + 1, tags, path.write(i, tags)

    first = 0, ended[0], tf.TensorArray(tf.int64, T, element_shape=[None])
    path = while_loop(lambda i, *_: i < T, step_back, first)[2].stack()
    return tf.cast(tf.transpose(tf.gather(path, steps)), tf.int32)


def _best_arrivals(
    emissions: Tensor, transitions: Tensor, start: Tensor, blocks: list[Block]
) -> Tensor:
    """[T, B, K]: the best score of a path to each tag, with its emission, less the step's peak."""
    T, K = tf.shape(emissions)[0], start.shape[0]
    flat = tf.reshape(transitions, [-1])
    weights = [tf.gather(flat, (before * K + tags).astype(np.int32)) for tags, before in blocks]
    places = np.argsort(np.concatenate([block.tags for block in blocks]))

    def max_product(scores: Tensor) -> Tensor:
        if len(blocks) == 1:
            return tf.reduce_max(tf.expand_dims(scores, 2) + transitions, axis=1)
        parts = [
            tf.reduce_max(tf.gather(scores, block.before, axis=1) + moves, axis=1)  # of [B, P, J]
            for block, moves in zip(blocks, weights, strict=True)
        ]
        return tf.gather(tf.concat(parts, axis=1), places, axis=1)

    def step(t: Tensor, arrived: Tensor, best: tf.TensorArray) -> tuple:
        scores = arrived + tf.gather(emissions, t)
        scores -= tf.reduce_max(scores, axis=1, keepdims=True)
        return t + 1, max_product(scores), best.write(t, scores)

    best = tf.TensorArray(tf.float32, T, element_shape=[None, K])
    first = 0, tf.zeros_like(emissions[0]) + start, best
    return while_loop(lambda t, *_: t < T, step, first)[2].stack()
