"""Vectors that tokens look up in a table of words.

A batch has far fewer distinct words than tokens, so what is done to each vector on its own costs
less on the table.
"""

from collections.abc import Callable

from ner.model.backend import Tensor, tf
from ner.model.layers import affine


class Vectors:
    """[B, T, D] as a `table` [U, D] and `rows` [B, T]; or with no rows, as the tensor itself."""

    def __init__(self, table: Tensor, rows: Tensor = None) -> None:
        self.table, self.rows = table, rows
        self.tensor = table if rows is None else tf.gather(table, rows)  # computed only if used

    def affine(self, W: Tensor, b: Tensor = None) -> Vectors:
        """`x W + b` for each vector."""
        return Vectors(affine(self.table, W, b), self.rows)

    def sizes(self) -> list[Tensor]:
        """B and T."""
        return tf.unstack(tf.shape(self.table if self.rows is None else self.rows))[:2]

    def at(self, index: Tensor) -> Tensor:
        """`tensor[index]`"""
        return tf.gather(self.table, index if self.rows is None else tf.gather(self.rows, index))

    def split(self, sizes: Tensor) -> list[Vectors]:
        """Groups of so many sentences, whose products go token by token."""
        return [Vectors(part) for part in tf.split(self.tensor, sizes)]

    def rearranged(self, order: Tensor, shape: list[Tensor]) -> Vectors:
        """The vectors, counted through in `order`, as [*shape, D]."""
        if self.rows is not None:
            rows = tf.gather(tf.reshape(self.rows, [-1]), order)
            return Vectors(self.table, tf.reshape(rows, shape))
        D = self.table.shape[-1]
        return Vectors(tf.reshape(_permute(tf.reshape(self.table, [-1, D]), order), [*shape, D]))


class SideBySide(Vectors):
    """Several `Vectors` as one. A product goes part by part, so that each keeps its table."""

    def __init__(self, parts: list[Vectors], tensor: Tensor = None) -> None:
        super().__init__(tf.concat([x.tensor for x in parts], -1) if tensor is None else tensor)
        self.parts = parts

    def affine(self, W: Tensor, b: Tensor = None) -> Vectors:
        blocks = tf.split(W, [part.table.shape[-1] for part in self.parts])
        return _Sum(self.parts[0].affine(blocks[0], b), self.parts[1:], blocks[1:])

    def sizes(self) -> list[Tensor]:
        return self.parts[0].sizes()

    def rearranged(self, order: Tensor, shape: list[Tensor]) -> Vectors:
        return SideBySide([part.rearranged(order, shape) for part in self.parts])


class _Sum(Vectors):
    """`first`, plus each of these parts times its block of weights."""

    def __init__(self, first: Vectors, parts: list[Vectors], blocks: list[Tensor]) -> None:
        self.first = first
        self.terms = [(x, W, x.affine(W)) for x, W in zip(parts, blocks, strict=True)]
        super().__init__(tf.add_n([first.tensor, *(product.tensor for *_, product in self.terms)]))

    def at(self, index: Tensor) -> Tensor:
        """Summed for this step alone, so that the whole never leaves the cache."""
        total = self.first.at(index)
        for x, W, product in self.terms:
            total += x.at(index) @ W if x.rows is None else product.at(index)
        return total


class Window(SideBySide):
    """`places` [B, T, n] in one table of `words`. Its product goes `by_word`, or else by token."""

    def __init__(self, words: Tensor, places: Tensor, by_word: bool = True) -> None:
        B, T, _ = tf.unstack(tf.shape(places))
        tensor = tf.reshape(tf.gather(words, places), [B, T, places.shape[2] * words.shape[1]])
        super().__init__([Vectors(words, rows) for rows in tf.unstack(places, axis=2)], tensor)
        self.words, self.places, self.by_word = words, places, by_word

    def affine(self, W: Tensor, b: Tensor = None) -> Vectors:
        return super().affine(W, b) if self.by_word else Vectors(self.tensor).affine(W, b)

    def split(self, sizes: Tensor) -> list[Vectors]:
        def own_table() -> Tensor:  # so that each group adds up its own part of the gradient
            return tf.reshape(self.words, [-1, self.words.shape[1]])

        return [Window(own_table(), places, False) for places in tf.split(self.places, sizes)]

    def rearranged(self, order: Tensor, shape: list[Tensor]) -> Vectors:
        size = self.places.shape[2]
        places = tf.gather(tf.reshape(self.places, [-1, size]), order)
        return Window(self.words, tf.reshape(places, [*shape, size]), self.by_word)


def window(words: Tensor, rows: Tensor) -> Vectors:
    """For each token, the `rows` [B, T, n] of `words` [U, D] side by side."""
    return Vectors(words, tf.squeeze(rows, 2)) if rows.shape[2] == 1 else Window(words, rows)


def side_by_side(parts: list[Vectors]) -> Vectors:
    """Neighbouring parts that have no table are joined at once, to share one product."""
    if len(parts) == 1:
        return parts[0]
    joined: list[Vectors] = []
    for part in (each for x in parts for each in (x.parts if isinstance(x, SideBySide) else [x])):
        if joined and joined[-1].rows is None and part.rows is None:
            part = Vectors(tf.concat([joined.pop().tensor, part.tensor], axis=-1))
        joined.append(part)
    return joined[0] if len(joined) == 1 else SideBySide(joined)


@tf.custom_gradient
def _permute(rows: Tensor, order: Tensor) -> tuple[Tensor, Callable]:
    """`tf.gather` for a permutation, whose gradient is a copy too and not a scattered sum."""
    return tf.gather(rows, order), lambda d: (tf.gather(d, tf.invert_permutation(order)), None)
