"""A hidden Markov model's weights, found by counting.

By Bayes' rule P(word | tag) ∝ P(tag | word) / P(tag), and the factor is the same for every path.
The templates run from the general to the specific: shape, shape and suffix, the word itself. Each
one's estimate of P(tag | ·) is smoothed towards the one before, and its weight is the log ratio of
the two. So a token's weights add up to the most specific estimate that training can offer, and an
unknown word falls back on its suffix and shape.
"""

import numpy as np

from ner.preprocessing.batching import Examples
from ner.preprocessing.featurizer import Featurizer

TRANSITION_PRIOR = 0.1  # added to the count of each legal transition
BACKOFF_PRIOR = 10.0  # how many words the more general estimate is worth, for shapes and suffixes
WORD_PRIOR = 0.5  # and how many tokens, for the word itself
RARE = 5  # unknown words resemble those seen at most this often


def estimate(featurizer: Featurizer, examples: Examples) -> dict[str, np.ndarray]:
    """Values for the variables of a CRF over sparse features, by name."""
    labels = examples.per_token["labels"]
    follows, may_start, may_end = featurizer.tagset.rules()
    K = len(may_start)

    # The sentence's edge is state K, which starts every sentence and follows its last tag.
    states = np.append(np.insert(labels, examples.starts, K), K)
    counts = TRANSITION_PRIOR * np.block([[follows, may_end[:, None]], [may_start, False]])
    np.add.at(counts, (states[:-1], states[1:]), 1)
    moves = np.log(np.where(counts > 0, counts / counts.sum(axis=1, keepdims=True), 1))

    emissions = _emissions(examples.per_token["features"], labels, len(featurizer.features), K)
    return {
        "model/decoder/transitions": moves[:K, :K],
        "model/decoder/start": moves[K, :K],
        "model/decoder/end": moves[:K, K],
        "model/features/feature_weights": emissions,
    }


def _emissions(features: np.ndarray, labels: np.ndarray, n_features: int, K: int) -> np.ndarray:
    """[n_features, K] from feature ids [N, templates] and tag ids [N]."""
    words = features[:, -1]
    rare = np.bincount(words)[words] <= RARE
    prior = (np.bincount(labels, minlength=K) + 1) / (len(labels) + K)
    estimates = np.tile(prior, (n_features, 1))  # P(tag | feature); row 0 stays P(tag)
    table = np.zeros((n_features, K))
    general = np.zeros(len(labels), int)
    for level, ids in enumerate(features.T, start=1):
        is_word = level == features.shape[1]
        counts = np.zeros((n_features, K))
        np.add.at(counts, (ids, labels), 1 if is_word else rare)
        rows, example = np.unique(ids, return_index=True)
        before, strength = estimates[general[example]], WORD_PRIOR if is_word else BACKOFF_PRIOR
        smoothed = counts[rows] + strength * before
        estimates[rows] = smoothed / smoothed.sum(axis=1, keepdims=True)
        table[rows] = np.log(estimates[rows] / before)
        general = ids
    return table
