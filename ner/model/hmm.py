"""A hidden Markov model's weights, found by counting.

By Bayes' rule P(word | tag) ∝ P(tag | word) / P(tag), and the factor is the same for every path.
The templates run from the general to the specific: the shape, ever longer suffixes, the word in
lower case, the word itself. Each one's counts are smoothed towards the estimate so far, and its
weight is the log ratio of the two. So a token's weights add up to the most specific estimate that
training can offer, and an unknown word falls back on its suffix and shape.
"""

from typing import NamedTuple

import numpy as np

from ner.preprocessing.tagset import UNLABELLED
from ner.presets import HMM_TEMPLATES

TRANSITION_PRIOR = 0.1  # added to the count of each legal transition
SUFFIX_PRIOR = 20.0  # how many tokens the estimate so far is worth, against a shape or a suffix
WORD_PRIOR = 0.7  # and against a word
RARE = 2  # unknown words resemble those seen at most this often, so shapes and suffixes count those


class Tables(NamedTuple):
    """The weights of a CRF over hand-made features."""

    transitions: np.ndarray  # [K, K]
    start: np.ndarray  # [K]
    end: np.ndarray  # [K]
    features: np.ndarray  # [features, K]


def estimate(
    features: np.ndarray, n_features: int, labels: np.ndarray, starts: np.ndarray, rules: tuple
) -> Tables:
    """From feature ids [N, templates], tag ids [N], sentences' first tokens and `TagSet.rules`."""
    follows, may_start, may_end = rules
    K, known = len(may_start), labels != UNLABELLED

    # The sentence's edge is state K, which starts every sentence and follows its last tag.
    states = np.append(np.insert(labels, starts, K), K)
    pairs = np.stack([states[:-1], states[1:]])
    counts = TRANSITION_PRIOR * np.block([[follows, may_end[:, None]], [may_start, False]])
    np.add.at(counts, tuple(pairs[:, (pairs != UNLABELLED).all(axis=0)]), 1)
    moves = np.log(np.where(counts > 0, counts / counts.sum(axis=1, keepdims=True), 1))

    emissions = _emissions(features[known], labels[known], n_features, K)
    return Tables(moves[:K, :K], moves[K, :K], moves[:K, K], emissions)


def _emissions(features: np.ndarray, labels: np.ndarray, n_features: int, K: int) -> np.ndarray:
    """[n_features, K] from feature ids [N, templates] and tag ids [N]; W counts distinct words."""
    _, firsts, words = np.unique(features[:, -1], return_index=True, return_inverse=True)
    counts = _summed(np.arange(K) == labels[:, None], words)  # [W, K]
    rare = counts.sum(axis=1, keepdims=True) <= RARE
    prior = _normalized(counts.sum(axis=0) + 1)
    estimates = np.tile(prior, (len(counts), 1))  # P(tag | word), as far as the templates so far go
    table = np.zeros((n_features, K))
    for template, ids in zip(HMM_TEMPLATES, features[firsts].T, strict=True):
        rows, groups = np.unique(ids, return_inverse=True)
        of_unknowns = template.startswith("shape")
        evidence, strength = (counts * rare, SUFFIX_PRIOR) if of_unknowns else (counts, WORD_PRIOR)
        before = _normalized(_summed(estimates * (evidence.sum(axis=1)[:, None] + 1e-9), groups))
        table[rows] = np.log(_normalized(_summed(evidence, groups) + strength * before) / before)
        estimates = _normalized(estimates * np.exp(table[ids]))
    return table


def _summed(rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(groups, column) for column in rows.T])


def _normalized(masses: np.ndarray) -> np.ndarray:
    return masses / masses.sum(axis=-1, keepdims=True)
