"""How long a run is, and how large its batches and steps. One rule serves a corpus of any size.

A small corpus gets smaller batches, and as many more epochs as it takes to make enough updates.
It is then scored and saved only after every few epochs: as often in all as a large one is.
"""

import math
from dataclasses import dataclass

from ner.config import Config, reads
from ner.preprocessing.batching import Examples

SMALLEST_BATCH = {"sentences": 4, "tokens": 256}
SHORTEST_EPOCH = 200  # updates; the step size must not wind down before a small corpus is learnt


def _unless_epochs_are_given(config: Config) -> bool:
    return config.epochs is None


@reads("epochs", "batch_size", "batch_unit", "min_batches")
@reads("learning_rate", "warmup_steps", "half_life", "linear_decay")
@reads(min_epochs=_unless_epochs_are_given, min_updates=_unless_epochs_are_given)
@dataclass(frozen=True)
class Schedule:
    config: Config
    epochs: int
    stride: int = 1  # epochs from one dev score to the next
    batch_size: int = 0
    batches: int = 1  # in an epoch, or about so many

    @classmethod
    def plan(cls, config: Config, examples: Examples) -> Schedule:
        unit, size = config.batch_unit, config.batch_size
        total = int(examples.lengths.sum()) if unit == "tokens" else len(examples.lengths)
        if config.min_batches:
            size = min(size, max(SMALLEST_BATCH[unit], total // config.min_batches))
        batches = len(examples.minibatches(size, unit))
        if config.epochs:
            return cls(config, config.epochs, 1, size, batches)
        stride = math.ceil(config.min_updates / (config.min_epochs * batches)) or 1
        return cls(config, config.min_epochs * stride, stride, size, batches)

    def next_epochs(self, done: int) -> range:
        """Those up to the next dev score, counted from 1."""
        return range(done + 1, min(done + self.stride, self.epochs) + 1)

    def learning_rate(self, step: int, epochs_done: float) -> float:
        """Warm-up, then decay. Only linear decay looks ahead, so other runs can be extended."""
        config = self.config
        warmup = min(1.0, (step + 1) / (config.warmup_steps + 1))
        halvings = min(epochs_done, step / SHORTEST_EPOCH) / (config.half_life or math.inf)
        remaining = 1 - epochs_done / self.epochs if config.linear_decay else 1
        return config.learning_rate * warmup * 0.5**halvings * remaining
