"""Self-attention, and a bias that tells it how far away a token is, and on which side."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from ner.model.backend import Tensor, tf
from ner.model.layers import dense, weights

MAX_DISTANCE = 16  # tokens further away share one bias for each side


def relative_bias(heads: int, steps: Tensor) -> Tensor:
    """A learned score for each head and signed distance, [heads, T, T].

    An entity's edges depend on what stands just left and right of a word, which absolute positions
    teach poorly. So heads start out facing left and right in turn, each pair with a wider view.
    """
    distances = np.arange(-MAX_DISTANCE, MAX_DISTANCE + 1)[:, None]
    side, reach = (-1) ** np.arange(heads), 3.0 ** (np.arange(heads) // 2) / 3
    initial = -np.abs(distances - side) / reach - 3.0 * (distances * side <= 0)
    table = weights("relative_bias", list(initial.shape), tf.constant_initializer(initial))
    offsets = tf.range(steps)[None, :] - tf.range(steps)[:, None]
    rows = tf.clip_by_value(offsets, -MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE
    return tf.transpose(tf.gather(table, rows), [2, 0, 1])


def self_attention(
    inputs: Tensor,
    bias: Tensor,
    heads: int,
    fused: Callable[[], AbstractContextManager] = nullcontext,
) -> Tensor:
    """softmax(q kᵀ / √d + bias) v for each head; [B, T, H] → [B, T, H].

    `bias` broadcasts to [B, heads, T, T], and is very negative where attention may not go.
    """
    with tf.variable_scope("attention"):
        B, T, H = tf.shape(inputs)[0], tf.shape(inputs)[1], inputs.shape[-1]
        d = H // heads

        def per_head(name: str) -> Tensor:  # [B, heads, T, d]
            return tf.transpose(tf.reshape(dense(inputs, H, name), [B, T, heads, d]), [0, 2, 1, 3])

        q, k, v = per_head("query"), per_head("key"), per_head("value")
        scores = tf.matmul(q, k, transpose_b=True)
        with fused():
            shares = tf.cast(tf.nn.softmax(tf.cast(scores, tf.float32) * d**-0.5 + bias), v.dtype)
        mixed = tf.transpose(shares @ v, [0, 2, 1, 3])
        return dense(tf.reshape(mixed, [B, T, H]), H, "output")
