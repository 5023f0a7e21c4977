"""Gradient descent: epochs of minibatches.

Every random choice is a function of the seed and the epoch or step, and the rest of the state is
in the checkpoint. So a resumed run is the same as an unbroken one.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ner.config import read_by, reads
from ner.errors import SettingsError
from ner.model.backend import tf
from ner.model.learning import Step, TrainingNetwork
from ner.training.fitter import Fitter, Update, require_finite
from ner.training.schedule import Schedule

STATIC_STEPS = 120  # the assignment's; more if a sentence is longer
MAX_STATIC_STEPS = 2000


@reads("unroll", "patience", "epoch_curves", sort_batches=lambda c: c.unroll == "dynamic")
class Trainer(Fitter):
    """One graph with two networks on the same variables: one that learns and one that tags."""

    def add_learning(self) -> list[tf.Operation]:
        config, lengths = self.config, self.examples.lengths
        self.sort = config.unroll == "dynamic" and config.sort_batches
        self.static_steps = None
        if (config.batch_unit, config.encoder, config.decoder) == ("tokens", "window", "softmax"):
            # As in the assignment's window model, each token is an example of its own.
            self.examples = replace(self.examples, lengths=np.ones(lengths.sum(), int))
        elif config.unroll == "static":
            self.static_steps = steps = max(STATIC_STEPS, int(lengths.max()))
            if steps > MAX_STATIC_STEPS:
                raise SettingsError(f"cannot unroll {steps:,} steps; use --unroll dynamic")
        self.schedule = Schedule.plan(config, self.examples)
        self.examples = self.examples.in_batches_of(self.schedule.batch_size)
        self.network = TrainingNetwork(self.model, self.examples.shapes(), self.static_steps)
        return self.network.copy_from_model

    def run_epoch(self, epoch: int, step: int) -> Iterator[Update]:
        config, examples = self.config, self.examples
        random = np.random.default_rng([config.seed, epoch])
        size = self.schedule.batch_size
        batches = examples.minibatches(size, config.batch_unit, self.sort, random)
        mean_tokens = int(examples.lengths.sum()) / len(batches)
        for index, sentences in enumerate(batches):
            batch = examples.batch(sentences, self.static_steps)
            tokens = int(examples.lengths[sentences].sum())
            rate = self.schedule.learning_rate(step + index, epoch - 1 + index / len(batches))
            # Sorted batches differ in size, and a short sentence's tokens must not count more.
            update = Step(step + index, rate, tokens / mean_tokens if self.sort else 1.0)
            loss, norm = self.network.train_on_batch(self.session, batch, update)
            require_finite(loss + norm)
            yield Update(tokens, loss, {"gradient_norm": norm, "learning_rate": rate})

    def settings_read(self) -> set[str]:
        own = read_by([self, self.schedule, self.network], self.config)
        return own | self.network.settings_read()
