"""How much text a model takes at once, so that memory stays under 2 GB whatever comes.

Memory grows with a batch's tokens times the scores that the lattice has for each of them.
"""

import numpy as np

from ner.corpus.text import MAX_SENTENCE_TOKENS
from ner.errors import DataError, SettingsError
from ner.features.featurizer import Featurizer
from ner.features.templates.attributes import PREVIOUS_TAG
from ner.features.templates.crossed import CrossedTemplates
from ner.features.templates.feature import Templates
from ner.preprocessing.batching import Examples

SENTENCE_SCORES = 22_000_000
# At its preset's size, an encoder takes as much memory for a token as so many scores.
ENCODER_SCORES, ATTENTION_SCORES = 90, 500
ALL_PATHS = 2.5  # times the memory of the best path and its confidence
MAX_N_BEST = 1000
N_BEST_TOKENS = 1_000_000  # a sentence's tokens, times the paths that are asked for
BATCH_SCORES = 2**21
BATCH_TAG_PAIRS = 2**24  # a batch's sentences times K², which one step of Viterbi weighs
CACHED_TAG_PAIRS = 2**17  # so many of those stay in a core's own cache
TEXT_TOKENS = 100_000  # a longer text is read in parts, between sentences


def check_n_best(n: int) -> None:
    if not 1 <= n <= MAX_N_BEST:
        raise SettingsError(f"--n-best must be from 1 to {MAX_N_BEST}, not {n}")


class Capacity:
    def __init__(self, featurizer: Featurizer) -> None:
        self._tags = self._scores = len(featurizer.tagset.tags)
        if crossed := featurizer.feature(CrossedTemplates):  # each token has its own transitions
            self._scores *= self._tags * (2 + len(crossed.index.templates) // 4)
        config = featurizer.config
        attends = config.encoder == "transformer" or config.pretrained
        self._beside = ATTENTION_SCORES if attends else ENCODER_SCORES * (config.encoder != "none")
        self._sentences = max(1, BATCH_TAG_PAIRS // self._tags**2)
        if all(isinstance(feature, Templates) for feature in featurizer.features):
            # No work is shared within a batch, so it need only be worth the loops' steps.
            self._sentences = min(self._sentences, max(32, CACHED_TAG_PAIRS // self._tags**2))

    def longest(self, all_paths: bool, n: int = 1) -> int:
        """The most tokens in a sentence. Probabilities, `n` best and training need `all_paths`."""
        per_token = self._scores * (ALL_PATHS if all_paths else 1) + self._beside
        return min(MAX_SENTENCE_TOKENS, int(SENTENCE_SCORES / per_token), N_BEST_TOKENS // n)

    def problem(self, tokens: int, all_paths: bool, n: int = 1) -> str | None:
        """What is wrong with a sentence of so many tokens, if anything."""
        if tokens <= (most := self.longest(all_paths, n)):
            return None
        if tokens <= self.longest(all_paths):
            return f"a sentence of more than {most:,} tokens; split it, or lower --n-best"
        why = f", the limit with {self._tags:,} tags" * (most < MAX_SENTENCE_TOKENS)
        return f"a sentence of more than {most:,} tokens{why}; split it"

    def require(self, lengths: np.ndarray, all_paths: bool, n: int = 1) -> None:
        if problem := self.problem(lengths.max(initial=0), all_paths, n):
            raise DataError(problem)

    def require_batches(self, examples: Examples, size: int, unit: str) -> None:
        """Where each token has its own transitions, a batch of usual size may be too much."""
        if self._scores == self._tags:
            return
        padded = (len(b) * examples.lengths[b].max() for b in examples.minibatches(size, unit))
        if (tokens := max(padded, default=0)) > self.longest(all_paths=True):
            raise SettingsError(
                f"a batch of {tokens:,} tokens is too large for {PREVIOUS_TAG} with {self._tags:,} "
                "tags; lower --batch-size, or leave out the templates that have it"
            )

    def batches(self, examples: Examples, n: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Those that may run side by side, and those that may not; each path is kept `n` times."""
        if len(examples.lengths) == 1:
            return [], [np.zeros(1, int)]
        tokens = min(examples.tokens_at_once(), BATCH_SCORES // self._scores)
        usual, huge = list[np.ndarray](), list[np.ndarray]()
        for batch in examples.minibatches(max(1, tokens // n), "tokens"):
            size = int(examples.lengths[batch].max()) * (self._scores + self._beside + n)
            parts = np.array_split(batch, -(-len(batch) // self._sentences))
            (huge if size > BATCH_SCORES else usual).extend(parts)
        return usual, huge
