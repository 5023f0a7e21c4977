"""The assignment's input, in a first product of little more than half the size.

Half of each word's vector is the embedding of its case, and there are only four. So four one-hot
numbers can stand for it, if the weights that it would meet are multiplied by those embeddings.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from ner.model.backend import Tensor, tf
from ner.model.tuned.lookups import Vectors, Window
from ner.preprocessing.words import CASES


class Embeddings(NamedTuple):
    table: Tensor  # [rows, D]
    ids: Tensor  # [U, 2]: each word's row, and that of its case
    first_case: int  # the rows of the others follow


def with_cases_folded(inputs: Vectors, embeddings: Embeddings) -> Vectors:
    """The same vectors. It takes effect if they are windows of these embeddings and no more."""
    table, ids, first = embeddings
    if not isinstance(inputs, Window) or inputs.words.shape[1] != 2 * table.shape[1]:
        return inputs
    n, D = inputs.places.shape[2], table.shape[1]
    cases = tf.gather(table, first + tf.range(len(CASES)))
    words = tf.concat([tf.gather(table, ids[:, 0]), tf.one_hot(ids[:, 1] - first, len(CASES))], 1)

    @cache  # for the lanes
    def fold(W: Tensor) -> Tensor:
        of_words, of_cases = tf.split(tf.reshape(W, [n, 2 * D, -1]), 2, axis=1)
        return tf.reshape(tf.concat([of_words, cases @ of_cases], axis=1), [-1, W.shape[1]])

    return _Folded(inputs, Window(words, inputs.places, by_word=False), fold)


class _Folded(Vectors):
    def __init__(self, whole: Vectors, narrow: Vectors, fold: Callable[[Tensor], Tensor]) -> None:
        super().__init__(whole.tensor)
        self.whole, self.narrow, self.fold = whole, narrow, fold

    def affine(self, W: Tensor, b: Tensor = None) -> Vectors:
        return self.narrow.affine(self.fold(W), b)

    def sizes(self) -> list[Tensor]:
        return self.narrow.sizes()

    def split(self, sizes: Tensor) -> list[Vectors]:
        groups = zip(self.whole.split(sizes), self.narrow.split(sizes), strict=True)
        return [_Folded(whole, narrow, self.fold) for whole, narrow in groups]

    def rearranged(self, order: Tensor, shape: list[Tensor]) -> Vectors:
        whole, narrow = (x.rearranged(order, shape) for x in (self.whole, self.narrow))
        return _Folded(whole, narrow, self.fold)
