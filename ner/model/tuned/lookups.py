"""Vectors that tokens look up in a table of words.

A batch has far fewer distinct words than tokens, so what is done to each vector on its own costs
less on the table.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from ner.model.backend import Tensor, tf
from ner.model.layers import affine


@dataclass
class Vectors:
    """[B, T, D] as a `table` [U, D] and `rows` [B, T]; or with no rows, as the tensor itself."""

    table: Tensor
    rows: Tensor = None
    tensor: Tensor = field(init=False)  # it is only computed if something uses it

    def __post_init__(self) -> None:
        self.tensor = self.table if self.rows is None else tf.gather(self.table, self.rows)

    def affine(self, W: Tensor, b: Tensor = None) -> "Vectors":
        """`x W + b` for each vector."""
        return Vectors(affine(self.table, W, b), self.rows)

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


class SideBySide(Vectors):
    """Several `Vectors` as one. A product goes part by part, so that each keeps its table."""

    def __init__(self, parts: list[Vectors]) -> None:
        super().__init__(tf.concat([part.tensor for part in parts], axis=-1))
        self.parts = parts

    def affine(self, W: Tensor, b: Tensor = None) -> Vectors:
        first, *others = self.parts
        blocks = tf.split(W, [part.table.shape[-1] for part in self.parts])
        products = [first.affine(blocks[0], b), *map(Vectors.affine, others, blocks[1:])]
        return Vectors(tf.add_n([product.tensor for product in products]))

    def sizes(self) -> list[Tensor]:
        return self.parts[0].sizes()

    def rearranged(self, order: Tensor, shape: list[Tensor]) -> Vectors:
        return SideBySide([part.rearranged(order, shape) for part in self.parts])


def side_by_side(parts: list[Vectors]) -> Vectors:
    """Neighbouring parts that have no table are joined at once, to share one product."""
    joined: list[Vectors] = []
    for part in parts:
        if joined and joined[-1].rows is None and part.rows is None:
            part = Vectors(tf.concat([joined.pop().tensor, part.tensor], axis=-1))
        joined.append(part)
    return joined[0] if len(joined) == 1 else SideBySide(joined)


@tf.custom_gradient
def _permute(rows: Tensor, order: Tensor) -> tuple[Tensor, Callable]:
    """`tf.gather` for a permutation, whose gradient is a copy too and not a scattered sum."""
    return tf.gather(rows, order), lambda d: (tf.gather(d, tf.invert_permutation(order)), None)
