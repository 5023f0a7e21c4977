"""Sums over all the paths that read as the same spans.

A scheme's constraints leave one way to write a span. Without them there are several: after `O`,
both `B-PER` and `I-PER` open one. A reading gives the tags that are `allowed` [B, T, K] at each
token, and whether its span `goes_on` [B, T] into the next; `continues` [K, K] says which tags do.
"""

from ner.model.backend import Tensor, tf
from ner.model.lattice import (
    Lattice,
    along,
    at,
    backward,
    forward,
    log_z_from,
    penalty,
    sum_product,
    sweep,
)


def reading_score(lattice: Lattice, allowed: Tensor, goes_on: Tensor, continues: Tensor) -> Tensor:
    """[B]: the summed paths that have this reading."""
    return log_z_from(lattice, _forward(lattice, allowed, goes_on, continues))


def span_shares(lattice: Lattice, path: Tensor, continues: Tensor, same_type: Tensor) -> Tensor:
    """As in lattice.py, but however a span is written. Its last token gets its whole share."""
    alpha, last = forward(lattice), lattice.last_step() > 0
    goes_on = along(continues, path) & ~last
    within = _forward(lattice, tf.gather(same_type, path), goes_on, continues, alpha)
    ahead = tf.roll(backward(lattice) + lattice.emissions, -1, axis=1)
    parting = tf.exp(lattice.transitions + penalty(continues))
    leave = tf.where_v2(
        last[:, :, None], lattice.end, sum_product(ahead, tf.matrix_transpose(parting))
    )
    shares = tf.reduce_logsumexp(within + leave, axis=2) - log_z_from(lattice, alpha)[:, None]
    return shares * tf.cast(~goes_on, tf.float64)


def _forward(
    lattice: Lattice, allowed: Tensor, goes_on: Tensor, continues: Tensor, alpha: Tensor = None
) -> Tensor:
    """α of the paths that keep to a reading. Given the α of all, they keep to it span by span."""
    kept = lattice._replace(emissions=lattice.emissions + penalty(~allowed))
    joining, parting = (tf.exp(lattice.transitions + penalty(x)) for x in (~continues, continues))

    def move(scores: Tensor, t: Tensor) -> Tensor:
        joined = sum_product(scores, at(joining, t))
        parted = sum_product(scores if alpha is None else at(alpha, t), at(parting, t))
        return tf.where_v2(tf.gather(goes_on, [t], axis=1), joined, parted)

    return sweep(kept, move) + kept.emissions
