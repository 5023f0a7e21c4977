"""How much text a model takes at once, so that memory stays under 2 GB whatever comes.

Memory grows with a batch's tokens times the scores that the lattice has for each of them.
"""

import numpy as np

from ner.corpus.text import MAX_SENTENCE_TOKENS
from ner.errors import DataError
from ner.features.featurizer import Featurizer
from ner.features.templates.crossed import CrossedTemplates
from ner.preprocessing.batching import Examples

SENTENCE_SCORES = 27_000_000
ENCODER_SCORES = 100  # a preset's encoder takes as much memory for a token as so many scores
BATCH_SCORES = 2**21
BATCH_TAG_PAIRS = 2**24  # a batch's sentences times K², which one step of Viterbi weighs


class Capacity:
    def __init__(self, featurizer: Featurizer) -> None:
        self._tags = self._scores = len(featurizer.tagset.tags)
        if crossed := featurizer.feature(CrossedTemplates):  # each token has its own transitions
            self._scores *= self._tags * len(crossed.index.templates)
        self._beside = ENCODER_SCORES * bool(featurizer.config.encoder != "none")

    def require(self, lengths: np.ndarray, all_paths: bool) -> None:
        """Refuse a sentence that is too long. Scores of `all_paths` take twice the best one's."""
        most = SENTENCE_SCORES // (self._scores * (2 if all_paths else 1) + self._beside)
        if (longest := lengths.max(initial=0)) > most:
            raise DataError(
                f"a sentence of {longest:,} tokens is too long for a model of {self._tags:,} tags; "
                f"split it into sentences of at most {min(most, MAX_SENTENCE_TOKENS):,}"
            )

    def batches(self, examples: Examples, n: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Those that may run side by side, and those that may not; each path is kept `n` times."""
        if len(examples.lengths) == 1:
            return [], [np.zeros(1, int)]
        tokens = min(examples.tokens_at_once(), BATCH_SCORES // self._scores)
        sentences = max(1, BATCH_TAG_PAIRS // self._tags**2)
        usual, huge = list[np.ndarray](), list[np.ndarray]()
        for batch in examples.minibatches(max(1, tokens // n), "tokens"):
            size = int(examples.lengths[batch].max()) * (self._scores + self._beside + n)
            parts = np.array_split(batch, -(-len(batch) // sentences))
            (huge if size > BATCH_SCORES else usual).extend(parts)
        return usual, huge
