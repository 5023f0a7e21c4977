"""The tuned search against the plain one, which test_lattice.py holds against all paths."""

import numpy as np
import pytest

from ner.corpus.schemes import BARE, BIO, BIOES, IO, TOKEN
from ner.model import lattice
from ner.model.backend import new_graph, tf
from ner.model.tuned.session import new_session
from ner.model.tuned.viterbi import blocks_of, viterbi
from ner.preprocessing.tagset import TagSet

LENGTHS = [7, 0, 1, 2000, 2, 30]
SCHEMES = [(BIO, BIOES, 2), (BIO, BIOES, 9), (BIO, BIO, 20), (IO, BIOES, 9), (BARE, BARE, 30)]


def tagset(outer, inner, types):
    return TagSet([f"T{n}" for n in range(types)], outer, inner)


@pytest.mark.parametrize(("outer", "inner", "types"), [*SCHEMES, (TOKEN, TOKEN, 1)])
def test_it_finds_the_same_paths(outer, inner, types):
    rules, random = tagset(outer, inner, types).rules(), np.random.default_rng(0)
    weights = [np.where(r, random.normal(0, 2, r.shape), lattice.IMPOSSIBLE) for r in rules]
    emissions = random.normal(50, 3, (len(LENGTHS), max(LENGTHS), len(rules[1]))).astype("f4")
    with new_graph() as graph:
        given = tf.placeholder(tf.float64, [None, None, len(rules[1])])
        lengths = tf.placeholder(tf.int32, [None])
        scores = lattice.Lattice(given, *map(tf.constant, weights), lengths)
        paths = [viterbi(scores, rules[0]), lattice.viterbi(scores)]
    tuned, plain = new_session(graph).run(paths, {given: emissions, lengths: LENGTHS})
    real = np.arange(max(LENGTHS)) < np.c_[LENGTHS]
    assert (tuned == plain)[real].all()


def test_in_bioes_it_weighs_a_quarter_of_the_pairs():
    follows = tagset(BIO, BIOES, 66).rules()[0]
    pairs = sum(len(block.tags) * len(block.before) for block in blocks_of(follows))
    assert pairs == follows.sum() < 0.26 * follows.size
