"""Decoders turn logits [B, T, K] into a lattice of tag scores and a loss.

They differ in where they normalise: at each token, at each token given the tag before it, or once
over whole paths. In all of them a path that breaks the tag scheme is impossible, unless its
constraints are turned off.
"""

from ner.config import reads
from ner.model.backend import Tensor, tf
from ner.model.context import Context
from ner.model.lattice import Lattice, log_partition, path_score, penalty, sum_product
from ner.model.layers import zeros


@reads("constraints")
class Decoder:
    """What all decoders share: the legal paths, scored by the logits alone."""

    def __init__(self, logits: Tensor, context: Context) -> None:
        self.logits, self.context, self.config = logits, context, context.config
        rules = context.tagset.rules(self.config.constraints)
        transitions, start, end = (penalty(~rule) for rule in rules)
        transitions = sum(context.transition_scores, transitions)
        legal = Lattice(tf.cast(logits, tf.float64), transitions, start, end, context.lengths)
        self.lattice = self.add_scores(legal)

    def add_scores(self, legal: Lattice) -> Lattice:
        """The lattice with this decoder's own weights."""
        return legal

    def loss(self, labels: Tensor) -> Tensor:
        """Each token's part of −log P(labels), [B, T]."""
        raise NotImplementedError

    def partial_loss(self, allowed: Tensor) -> Tensor:
        """The same where labels are unknown: P sums the paths that keep to `allowed` [B, T, K]."""
        ruled_out = penalty(~allowed & self.context.mask[:, :, None])
        agreeing = self.lattice._replace(emissions=self.lattice.emissions + ruled_out)
        return self.per_token(log_partition(self.lattice) - log_partition(agreeing))

    def per_token(self, losses: Tensor) -> Tensor:
        """Each sentence's loss [B], shared out evenly among its tokens."""
        lengths = tf.cast(tf.maximum(self.context.lengths, 1), tf.float32)
        shares = tf.cast(losses, tf.float32) / lengths
        return tf.broadcast_to(shares[:, None], tf.shape(self.context.mask))

    def learned(self, name: str, rule: Tensor) -> Tensor:
        """Weights for tags, or pairs of tags, on top of the scheme's rule."""
        shape = rule.shape.as_list()[-2:]
        weights = self.context.shown[name] = zeros(name, shape, ("tags",) * len(shape))
        return rule + tf.cast(weights, tf.float64)


class Softmax(Decoder):
    """P(y | x) = Π P(yₜ | x)"""

    def loss(self, labels: Tensor) -> Tensor:
        return tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=self.logits)

    def partial_loss(self, allowed: Tensor) -> Tensor:
        agreeing = tf.where_v2(allowed, self.logits, -1e9)
        return tf.reduce_logsumexp(self.logits, axis=2) - tf.reduce_logsumexp(agreeing, axis=2)


class MEMM(Decoder):
    """P(y | x) = Π P(yₜ | yₜ₋₁, x)"""

    def add_scores(self, legal: Lattice) -> Lattice:
        transitions = self.learned("transitions", legal.transitions)
        start = self.learned("start", legal.start)
        scores = legal.emissions + legal.last_step()[:, :, None] * legal.end
        # A step's normaliser depends on the tag before it, so that tag's emission carries it.
        later = sum_product(tf.roll(scores, -1, axis=1), tf.exp(tf.matrix_transpose(transitions)))
        first = tf.reduce_logsumexp(start + scores[:, :1], axis=2, keepdims=True)
        scores -= later * (legal.real_steps() - legal.last_step())[:, :, None]
        scores -= tf.pad(first, [[0, 0], [0, tf.shape(scores)[1] - 1], [0, 0]])
        return legal._replace(emissions=scores, transitions=transitions, start=start)

    def loss(self, labels: Tensor) -> Tensor:
        return self.per_token(-path_score(self.lattice, labels))


class CRF(Decoder):
    """P(y | x) = exp(score(y)) / Z"""

    def add_scores(self, legal: Lattice) -> Lattice:
        return legal._replace(
            transitions=self.learned("transitions", legal.transitions),
            start=self.learned("start", legal.start),
            end=self.learned("end", legal.end),
        )

    def loss(self, labels: Tensor) -> Tensor:
        return self.per_token(log_partition(self.lattice) - path_score(self.lattice, labels))


# An HMM is a CRF whose weights are log probabilities, found by counting: see hmm.py.
DECODERS: dict[str, type[Decoder]] = {"softmax": Softmax, "memm": MEMM, "crf": CRF, "hmm": CRF}
