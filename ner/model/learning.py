"""The network that learns: its gradients, its optimiser and the average of its weights."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial

from ner.config import reads
from ner.model.backend import Tensor, tf
from ner.model.layers import Dropout
from ner.model.network import Network
from ner.model.runner import SCOPE
from ner.preprocessing.batching import Batch, Shapes

OPTIMIZERS = {
    "adam": tf.train.AdamOptimizer,
    "adagrad": partial(tf.train.AdagradOptimizer, initial_accumulator_value=1e-8),
}
UPKEEP_EVERY = 5  # updates; decay and averaging each cost a pass over all weights, and can wait


@dataclass(frozen=True)
class Step:
    """What one update is told beside its batch."""

    number: int  # from 0, over the whole run
    learning_rate: float
    weight: float = 1.0  # of the batch's loss


@reads("optimizer", "max_grad_norm", "weight_decay", "averaging", "seed")
class TrainingNetwork(Network):
    """A twin of `model` with dropout, unrolled if asked, and the operation that updates it.

    The two share their variables, unless `model` is to hold a running average of this one's.
    """

    def __init__(self, model: Network, shapes: Shapes, static_steps: int | None = None) -> None:
        config = model.config
        with tf.name_scope("training"):
            self.step_number = tf.placeholder(tf.int64, [], "step_number")
            self.learning_rate = tf.placeholder(tf.float32, [], "learning_rate")
            self.weight = tf.placeholder(tf.float32, [], "weight")
            dropout = Dropout(seed=self.step_number + (config.seed << 32))
            scope = "learner" if config.averaging else SCOPE
            super().__init__(model.featurizer, shapes, scope, dropout, static_steps)
            self.loss = self.add_loss_op()
            self.train_op = self.add_training_op(self.loss * self.weight)
            twins = zip(self.variables, model.variables, strict=True)
            self._twins = [(own, average) for own, average in twins if own is not average]
            self.copy_from_model = [own.assign(average) for own, average in self._twins]
            self.upkeep = [
                op for op in (self.add_decay_op(), self.add_average_op()) if op.control_inputs
            ]

    def add_training_op(self, loss: Tensor) -> tf.Operation:
        """One step of the optimiser. `gradient_norm` is taken before clipping."""
        found = zip(tf.gradients(loss, self.variables), self.variables, strict=True)
        gradients, self._trained = zip(*((g, v) for g, v in found if g is not None), strict=True)
        if self.config.optimizer == "adam":
            # Adam moves every row of a table anyway, and on a dense gradient it is one operation.
            gradients = tuple(map(_dense, gradients, self._trained, strict=True))
        self.gradients = {v.op.name: g for v, g in zip(self._trained, gradients, strict=True)}
        self.gradient_norm = tf.linalg.global_norm(gradients)
        if limit := self.config.max_grad_norm:
            gradients, _ = tf.clip_by_global_norm(gradients, limit, self.gradient_norm)

        pretrained = {variable.op.name for variable in self.context.pretrained}
        by_factor = defaultdict(list)  # new weights have further to go than pretrained ones
        for gradient, variable in zip(gradients, self._trained, strict=True):
            is_fresh = pretrained and variable.op.name not in pretrained
            by_factor[self.config.fresh_rate if is_fresh else 1.0].append((gradient, variable))
        optimizer = OPTIMIZERS[self.config.optimizer]
        return tf.group(
            [optimizer(self.learning_rate * k).apply_gradients(by_factor[k]) for k in by_factor]
        )

    def add_decay_op(self) -> tf.Operation:
        """AdamW's decay, of matrices only."""
        rate = self.learning_rate * (self.config.weight_decay * UPKEEP_EVERY)
        matrices = [v for v in self._trained if v.shape.rank > 1 and self.config.weight_decay]
        return tf.group([v.assign_sub(rate * v, read_value=False) for v in matrices])

    def add_average_op(self) -> tf.Operation:
        """Move the average towards these weights, ever more slowly, to suit a run of any length."""
        moves = tf.cast(self.step_number // UPKEEP_EVERY, tf.float32)
        rate = 1 / (1 + self.config.averaging * moves)
        return tf.group(
            [mean.assign_add(rate * (own - mean), read_value=False) for own, mean in self._twins]
        )

    def create_training_feed(self, batch: Batch, step: Step) -> dict[Tensor, object]:
        return self.create_feed_dict(batch) | {
            self.step_number: step.number,
            self.learning_rate: step.learning_rate,
            self.weight: step.weight,
        }

    def train_on_batch(self, session: tf.Session, batch: Batch, step: Step) -> tuple[float, float]:
        """Update the weights once; returns the batch's loss and the gradient's norm."""
        feed = self.create_training_feed(batch, step)
        _, loss, norm = session.run([self.train_op, self.loss, self.gradient_norm], feed)
        if step.number % UPKEEP_EVERY == 0:
            for upkeep in self.upkeep:
                session.run(upkeep, feed)
        return float(loss), float(norm)


def _dense(gradient: Tensor, variable: Tensor) -> Tensor:
    if not isinstance(gradient, tf.IndexedSlices):
        return gradient
    return tf.unsorted_segment_sum(gradient.values, gradient.indices, variable.shape[0])
