"""Vectors that tokens look up in a table of words.

A batch has far fewer distinct words than tokens, so what is done to each vector on its own costs
less on the table.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from ner.model.backend import Tensor, tf


@dataclass
class Vectors:
    """[B, T, D] as a `table` [U, D] and `rows` [B, T]; or with no rows, as the tensor itself."""

    table: Tensor
    rows: Tensor = None
    tensor: Tensor = field(init=False)  # it is only computed if something uses it

    def __post_init__(self) -> None:
        self.tensor = self.table if self.rows is None else tf.gather(self.table, self.rows)

    def map(self, function: Callable[[Tensor], Tensor]) -> "Vectors":
        """A function of each vector."""
        return Vectors(function(self.table), self.rows)

    def sizes(self) -> list[Tensor]:
        """B and T."""
        return tf.unstack(tf.shape(self.table if self.rows is None else self.rows))[:2]

    def at(self, index: Tensor) -> Tensor:
        """`tensor[index]`"""
        return tf.gather(self.table, index if self.rows is None else tf.gather(self.rows, index))

    def rearranged(self, order: Tensor, shape: list[Tensor]) -> "Vectors":
        """The vectors, counted through in `order`, as [*shape, D]."""
        if self.rows is not None:
            rows = tf.gather(tf.reshape(self.rows, [-1]), order)
            return Vectors(self.table, tf.reshape(rows, shape))
        D = self.table.shape[-1]
        return Vectors(tf.reshape(_permute(tf.reshape(self.table, [-1, D]), order), [*shape, D]))


def side_by_side(parts: list[Vectors]) -> Vectors:
    return parts[0] if len(parts) == 1 else Vectors(tf.concat([x.tensor for x in parts], axis=-1))


@tf.custom_gradient
def _permute(rows: Tensor, order: Tensor) -> tuple[Tensor, Callable]:
    """`tf.gather` for a permutation, whose gradient is a copy too and not a scattered sum."""
    return tf.gather(rows, order), lambda d: (tf.gather(d, tf.invert_permutation(order)), None)
