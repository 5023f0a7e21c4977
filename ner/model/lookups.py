"""Vectors that tokens look up in a table of words, and operations that take advantage of it.

A batch has far fewer distinct words than tokens. `look_up` gives an ordinary tensor, with a note of
its `origin`; the functions here work on the table if they find that note, else on the tensor.
"""

from collections.abc import Callable

from ner.model.backend import Tensor, tf


def look_up(table: Tensor, rows: Tensor) -> Tensor:
    """[U, D] and [B, T] → [B, T, D]. The result remembers its `origin`, the two arguments."""
    vectors = tf.gather(table, rows)
    vectors.origin = table, rows
    return vectors


def rearranged(x: Tensor, order: Tensor, shape: list[Tensor]) -> Tensor:
    """The vectors of `x`, counted through in `order`, as [*shape, D]."""
    if hasattr(x, "origin"):
        table, rows = x.origin
        return look_up(table, tf.reshape(tf.gather(tf.reshape(rows, [-1]), order), shape))
    return tf.reshape(_permute(tf.reshape(x, [-1, x.shape[-1]]), order), [*shape, x.shape[-1]])


@tf.custom_gradient
def _permute(rows: Tensor, order: Tensor) -> tuple[Tensor, Callable]:
    """`tf.gather` for a permutation, whose gradient is a copy too and not a scattered sum."""
    return tf.gather(rows, order), lambda d: (tf.gather(d, tf.invert_permutation(order)), None)


def leading_sizes(x: Tensor) -> list[Tensor]:
    """The first two sizes. Of looked-up vectors, these are known without looking any up."""
    return tf.unstack(tf.shape(x.origin[1] if hasattr(x, "origin") else x))[:2]


def at_step(x: Tensor, t: Tensor) -> Tensor:
    """[T, B, H] → [B, H]. Looked-up vectors come straight from their table, a step at a time."""
    if hasattr(x, "origin"):
        table, rows = x.origin
        return tf.gather(table, tf.gather(rows, t))
    return tf.gather(x, t)


def side_by_side(parts: list[Tensor]) -> Tensor:
    """Join vectors along the last axis. A single part stays itself, with its `origin`."""
    return parts[0] if len(parts) == 1 else tf.concat(parts, axis=-1)


def affine(inputs: Tensor, W: Tensor, b: Tensor) -> Tensor:
    """`x W + b` on the last axis. Of looked-up vectors, it is worked out once for each word."""
    if hasattr(inputs, "origin"):
        table, rows = inputs.origin
        return look_up(affine(table, W, b), rows)
    if inputs.shape.rank == 2:
        return tf.nn.bias_add(inputs @ W, b)
    outputs = affine(tf.reshape(inputs, [-1, W.shape[0]]), W, b)
    return tf.reshape(outputs, [*tf.unstack(tf.shape(inputs))[:-1], W.shape[1]])
