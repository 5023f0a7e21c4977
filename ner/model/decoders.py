"""Decoders turn logits [B, T, K] into a lattice of tag scores and a loss.

They differ in where they normalise: at each token, at each token given the tag before it, or once
over whole paths. In all of them a path that breaks the tag scheme is impossible.
"""

import numpy as np

from ner.model.backend import Tensor, tf
from ner.model.lattice import IMPOSSIBLE, Lattice, log_partition, path_score, sum_product
from ner.model.layers import zeros
from ner.preprocessing.tagset import TagSet


class Decoder:
    """What all decoders share: the legal paths, scored by the logits alone."""

    def __init__(self, logits: Tensor, lengths: Tensor, tagset: TagSet) -> None:
        self.logits = logits
        rules = (tf.constant(np.where(allowed, 0, IMPOSSIBLE)) for allowed in tagset.rules())
        transitions, start, end = rules
        legal = Lattice(tf.cast(logits, tf.float64), transitions, start, end, lengths)
        self.lattice = self.add_scores(legal)

    def add_scores(self, legal: Lattice) -> Lattice:
        """The lattice with this decoder's own weights."""
        return legal

    def loss(self, labels: Tensor, mask: Tensor) -> Tensor:
        """−log P(labels) for each sentence, [B]."""
        raise NotImplementedError


def _learned(name: str, rule: Tensor) -> Tensor:
    """Weights for tags, or pairs of tags, on top of the scheme's rule."""
    shape = rule.shape.as_list()
    return rule + tf.cast(zeros(name, shape, ("tags",) * len(shape)), tf.float64)


class Softmax(Decoder):
    """P(y | x) = Π P(yₜ | x)"""

    def loss(self, labels: Tensor, mask: Tensor) -> Tensor:
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=self.logits)
        return tf.reduce_sum(losses * tf.cast(mask, tf.float32), axis=1)


class MEMM(Decoder):
    """P(y | x) = Π P(yₜ | yₜ₋₁, x)"""

    def add_scores(self, legal: Lattice) -> Lattice:
        transitions = _learned("transitions", legal.transitions)
        start = _learned("start", legal.start)
        scores = legal.emissions + legal.last_step()[:, :, None] * legal.end
        # A step's normaliser depends on the tag before it, so that tag's emission carries it.
        flat = sum_product(tf.reshape(scores, [-1, scores.shape[-1]]), tf.transpose(transitions))
        later = tf.reshape(flat, tf.shape(scores)) * legal.real_steps()[:, :, None]
        first = tf.reduce_logsumexp(start + scores[:, :1], axis=2, keepdims=True)
        scores -= tf.pad(later[:, 1:], [[0, 0], [0, 1], [0, 0]])
        scores -= tf.pad(first, [[0, 0], [0, tf.shape(scores)[1] - 1], [0, 0]])
        return legal._replace(emissions=scores, transitions=transitions, start=start)

    def loss(self, labels: Tensor, mask: Tensor) -> Tensor:
        return -tf.cast(path_score(self.lattice, labels), tf.float32)


class CRF(Decoder):
    """P(y | x) = exp(score(y)) / Z"""

    def add_scores(self, legal: Lattice) -> Lattice:
        return legal._replace(
            transitions=_learned("transitions", legal.transitions),
            start=_learned("start", legal.start),
            end=_learned("end", legal.end),
        )

    def loss(self, labels: Tensor, mask: Tensor) -> Tensor:
        losses = log_partition(self.lattice) - path_score(self.lattice, labels)
        return tf.cast(losses, tf.float32)


# An HMM is a CRF whose weights are log probabilities, found by counting: see hmm.py.
DECODERS: dict[str, type[Decoder]] = {"softmax": Softmax, "memm": MEMM, "crf": CRF, "hmm": CRF}
