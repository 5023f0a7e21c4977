"""What gradient descent and counting share: a model's graph, first weights and dev loss."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ner.capacity import Capacity
from ner.config import read_by, reads
from ner.corpus.sentence import Corpus
from ner.errors import TrainingError
from ner.features.featurizer import Featurizer
from ner.features.templates.feature import Templates
from ner.model.backend import new_graph, tf
from ner.model.checkpoints import Variables
from ner.model.feature_table import to_carry_over
from ner.model.runner import SessionRunner, TaggingNetwork
from ner.preprocessing.batching import Examples
from ner.tagger import Tagger
from ner.training.schedule import Schedule


class Update(NamedTuple):
    """What came of one batch."""

    tokens: int
    loss: float  # their mean
    scalars: dict[str, float]  # what else there is to plot


@reads("preset", "embed_size", "char_filters", "templates", "feature_column", "features")
@reads("document_size", "pretrained", "zero_digits", "encoder", "decoder", "scheme")
class Fitter:
    """A model in training. It starts afresh, from a checkpoint, or from an earlier tagger."""

    schedule: Schedule

    def __init__(
        self,
        featurizer: Featurizer,
        train: Corpus,
        dev: Corpus | None = None,
        start: Path | Tagger | None = None,
    ) -> None:
        self.config = featurizer.config
        self.examples = featurizer.labelled(train, learning=True)
        self.dev = featurizer.cutter.for_tagging(dev or Corpus([], train.scheme))
        self.dev_examples = featurizer.labelled(self.dev)
        capacity = Capacity(featurizer)
        for examples in (self.examples, self.dev_examples):
            capacity.require(examples.lengths, all_paths=True)
        with new_graph():
            tf.set_random_seed(self.config.seed)
            self.model = TaggingNetwork(
                featurizer, self.examples.shapes() | self.dev_examples.shapes()
            )
            on_first_weights = self.add_learning()
            self.state = Variables(tf.global_variables())  # with the optimiser's
            initialize = tf.global_variables_initializer()
        if size := self.schedule.batch_size:
            capacity.require_batches(self.examples, size, self.config.batch_unit)
        runner = SessionRunner(self.model)
        self.session, self.tagger = runner.session, Tagger(featurizer, runner)

        if isinstance(start, Path):
            self.state.restore(self.session, start)
            return
        self.session.run(initialize)
        runner.start_from_given_values()
        if start:
            origins = featurizer.origins(start.featurizer)
            old = to_carry_over(start.weights(), self.model.context, featurizer.feature(Templates))
            self.model.weights.carry_over(self.session, old, origins)
        self.session.run(on_first_weights)

    def add_learning(self) -> list[tf.Operation]:
        """Plan the `schedule` and add to the graph. Returns what to run on the first weights."""
        raise NotImplementedError

    def run_epoch(self, epoch: int, step: int) -> Iterator[Update]:
        """One pass over the training data, after `step` updates."""
        raise NotImplementedError

    def evaluate(self) -> tuple[Corpus, float]:
        """The model's tags for the dev data, and its mean loss there."""
        tags, loss = self.tags_and_loss(self.dev_examples)
        return self.dev.with_tags(tags, self.tagger.featurizer.tagset.outer), loss

    def tags_and_loss(self, examples: Examples) -> tuple[list[list[str]], float]:
        tagset = self.tagger.featurizer.tagset
        if "allowed" in self.model.placeholders.keys() - examples.per_token:
            # The other split has unknown labels; here, each token allows its own alone.
            allowed = examples.per_token["labels"][:, None] == range(len(tagset.tags))
            examples = examples.with_arrays(allowed=allowed)
        results = self.tagger.per_sentence(
            examples, ["path", "losses"], lambda path, losses: (tagset.answer(path), sum(losses))
        )
        loss = sum(loss for _, loss in results) / int(examples.lengths.sum())
        return [tags for tags, _ in results], require_finite(loss)

    def settings_read(self) -> set[str]:
        """The settings that make a difference to this run."""
        return read_by([self], self.config)


def require_finite(value: float) -> float:
    if not math.isfinite(value):
        raise TrainingError(
            "the loss became NaN or infinite; lower --learning-rate or set --max-grad-norm"
        )
    return value
