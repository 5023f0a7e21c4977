"""The training loop: epochs of minibatches, dev scores, the best model and early stopping.

Every random choice is a function of the seed and the epoch or step, and the rest of the state is
in the checkpoint. So a resumed run is the same as an unbroken one.
"""

import logging
import math
import time

import numpy as np

from ner.config import Config
from ner.corpus.sentence import Corpus
from ner.errors import SettingsError, TrainingError
from ner.evaluation.scores import score
from ner.features.featurizer import Featurizer
from ner.model import hmm
from ner.model.backend import new_graph, tf
from ner.model.checkpoints import Variables
from ner.model.learning import Step, TrainingNetwork
from ner.model.network import TaggingNetwork
from ner.model.session import new_session
from ner.runs.folder import History, RunFolder, best_epoch
from ner.tagger import Tagger
from ner.training.summaries import Summaries

logger = logging.getLogger(__name__)

STATIC_STEPS = 120  # the assignment's; more if a sentence is longer
MAX_STATIC_STEPS = 2000
SHORTEST_EPOCH = 200  # updates; the schedule must not wind down before a small corpus is learnt


def learning_rate(config: Config, step: int, epochs_done: float) -> float:
    """Warm-up, then decay. Only linear decay looks at `epochs`, so other runs can be extended."""
    warmup = min(1.0, (step + 1) / (config.warmup_steps + 1))
    halvings = min(epochs_done, step / SHORTEST_EPOCH) / (config.half_life or math.inf)
    remaining = 1 - epochs_done / config.epochs if config.linear_decay else 1
    return config.learning_rate * warmup * 0.5**halvings * remaining


class Trainer:
    """One graph with two networks on the same variables: one that learns and one that tags."""

    def __init__(self, featurizer: Featurizer, train: Corpus, dev: Corpus) -> None:
        self.config = config = featurizer.config
        self.dev, self.dev_examples = dev, featurizer.featurize_corpus(dev)
        self.examples = featurizer.featurize_for_training(train)
        self.sort = config.sort_batches and config.unroll == "dynamic"
        self.static_steps = None
        if config.unroll == "static" and not config.tags_tokens_alone:
            self.static_steps = max(STATIC_STEPS, int(self.examples.lengths.max()))
            if self.static_steps > MAX_STATIC_STEPS:
                raise SettingsError(
                    f"cannot unroll {self.static_steps:,} steps; use --unroll dynamic"
                )

        with new_graph() as graph:
            tf.set_random_seed(config.seed)
            tagging = TaggingNetwork(featurizer)
            self.network = TrainingNetwork(tagging, self.static_steps)
            self.weights = Variables(tagging.variables)
            self.state = Variables(tf.global_variables())  # with the optimiser's
            initialize = tf.global_variables_initializer()
        self.session = new_session(graph, large=bool(featurizer.bert))
        self.session.run(initialize)
        self.tagger = Tagger(tagging, self.weights, self.session)

    def fit(self, folder: RunFolder) -> Corpus:
        """Train from wherever `folder` left off. Ends with the best weights and their dev tags."""
        history, best_guess = folder.history(), None
        if history:
            self.state.restore(self.session, folder.checkpoint("last", len(history)))
        else:
            self.session.run(self.network.copy_from_model)
        folder.tidy(history)
        summaries = Summaries(folder.path / "tb", self.config, self.session.graph, len(history))
        summaries.start()
        while not self._is_over(history):
            epoch = len(history) + 1
            with summaries.epoch(epoch):
                row = self.run_epoch(epoch, int(history[-1]["steps"]) if history else 0, summaries)
                guess, dev_loss = self.evaluate()
                scores = score(self.dev, guess)
                _require_finite(dev_loss, epoch)
                row["dev_loss"] = dev_loss
                row |= {f"dev_{name}": getattr(scores, name) for name in _DEV_SCORES}
                history.append(row)
                is_best = best_epoch(history) == epoch
                summaries.end_epoch(row, scores, self.weights.read(self.session), is_best)
            if is_best:
                best_guess = guess
                self.weights.save(self.session, folder.checkpoint("best", epoch))
            self.state.save(self.session, folder.checkpoint("last", epoch))
            folder.commit(history)
        self.weights.restore(self.session, folder.best_checkpoint())
        return best_guess or self.evaluate()[0]

    def run_epoch(self, epoch: int, step: int, summaries: Summaries) -> dict[str, float]:
        """One pass over the training data, which starts with update number `step`."""
        started = time.perf_counter()
        if self.config.decoder == "hmm":
            self.weights.assign(self.session, hmm.estimate(self.tagger.featurizer, self.examples))
            loss = self.tagger.evaluate(self.examples)[1]
        else:
            loss, step = self._descend(epoch, step, summaries)
        seconds = time.perf_counter() - started
        return {"epoch": epoch, "steps": step, "train_loss": loss, "train_seconds": seconds}

    def _descend(self, epoch: int, step: int, summaries: Summaries) -> tuple[float, int]:
        config, lengths = self.config, self.examples.lengths
        random = np.random.default_rng([config.seed, epoch])
        size = config.batch_size_for(len(lengths), int(lengths.sum()))
        batches = self.examples.minibatches(size, config.batch_unit, self.sort, random)
        mean_tokens = int(lengths.sum()) / len(batches)
        total_loss = total_tokens = 0.0
        summaries.expect(len(batches))
        for index, sentences in enumerate(batches):
            tokens = int(lengths[sentences].sum())
            rate = learning_rate(config, step, epoch - 1 + index / len(batches))
            # Divided by its own size, a batch of short sentences would make its tokens count more.
            update = Step(step, rate, mean_tokens if self.sort else tokens)
            batch = self.examples.batch(sentences, self.static_steps)
            loss, norm = self.network.train_on_batch(self.session, batch, update)
            _require_finite(loss + norm, epoch)
            total_loss, total_tokens, step = total_loss + loss, total_tokens + tokens, step + 1
            scalars = {"gradient_norm": norm, "learning_rate": rate}
            summaries.batch(step, loss / tokens, total_loss / total_tokens, **scalars)
        return total_loss / total_tokens, step

    def evaluate(self) -> tuple[Corpus, float]:
        """The model's tags for the dev data, and its loss there."""
        tags, loss = self.tagger.evaluate(self.dev_examples)
        return self.dev.with_tags(tags, self.tagger.featurizer.tagset.outer), loss

    def _is_over(self, history: History) -> bool:
        if len(history) >= (1 if self.config.decoder == "hmm" else self.config.epochs):
            return True
        if not any(row["dev_f1"] for row in history):  # a small corpus may need time to take off
            return False
        return 0 < self.config.patience <= len(history) - best_epoch(history)


_DEV_SCORES = ("precision", "recall", "f1", "accuracy")


def _require_finite(loss: float, epoch: int) -> None:
    if not math.isfinite(loss):
        raise TrainingError(
            f"the loss became NaN or infinite in epoch {epoch}; "
            "lower --learning-rate or set --max-grad-norm"
        )
