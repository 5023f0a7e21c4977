"""The tuned programs against the plain ones, which test_lattice.py holds against all paths."""

from types import SimpleNamespace

import numpy as np
import pytest

from ner.corpus.schemes import BARE, BIO, BIOES, IO, TOKEN
from ner.model import lattice
from ner.model.backend import new_graph, tf
from ner.model.tuned.confidence import span_shares
from ner.model.tuned.session import new_session
from ner.model.tuned.viterbi import blocks_of, viterbi
from ner.preprocessing.tagset import TagSet

LENGTHS = [7, 0, 1, 1000, 2, 30]
REAL = np.arange(max(LENGTHS)) < np.c_[LENGTHS]
CASES = [(BIO, BIOES, 2), (BIO, BIOES, 9), (BIO, BIO, 20), (IO, BIOES, 9), (BARE, BARE, 30)]
CASES += [(TOKEN, TOKEN, 1)]


def tagset(outer, inner, types):
    return TagSet([f"T{n}" for n in range(types)], outer, inner)


@pytest.fixture(scope="module", params=CASES, ids=lambda case: f"{case[1].name} {case[2]}")
def found(request):
    tags, random = tagset(*request.param), np.random.default_rng(0)
    rules, continues, K = tags.rules(), tags.continues(), len(tags.tags)
    weights = [np.where(r, random.normal(0, 2, r.shape), lattice.IMPOSSIBLE) for r in rules]
    emissions = random.normal(50, 3, (*REAL.shape, K))
    emissions[-1] *= 10  # scores that are far apart, and often favour an illegal path
    with new_graph() as graph:
        given = tf.placeholder(tf.float64, [None, None, K])
        lengths = tf.placeholder(tf.int32, [None])
        scores = lattice.Lattice(given, *map(tf.constant, weights), lengths)
        path = lattice.viterbi(scores)
        fetches = {
            "paths": [viterbi(scores, rules[0]), path],
            "shares": [
                span_shares(scores, path, continues),
                lattice.span_shares(scores, path, tf.constant(continues)),
            ],
        }
    feed = {given: emissions.astype("f4"), lengths: LENGTHS}
    return SimpleNamespace(**new_session(graph).run(fetches, feed), tags=tags)


def test_viterbi(found):
    tuned, plain = found.paths
    assert (tuned == plain)[REAL].all()


def test_span_shares(found):
    spans = [(b, s) for b, n in enumerate(LENGTHS) for s in found.tags.spans(found.paths[1][b, :n])]
    tuned, plain = ([each[b, s.start : s.end].sum() for b, s in spans] for each in found.shares)
    assert len(spans) > 100 and tuned == pytest.approx(plain, abs=1e-7)
    assert np.isfinite(found.shares[0]).all()


def test_in_bioes_viterbi_weighs_a_quarter_of_the_pairs():
    follows = tagset(BIO, BIOES, 66).rules()[0]
    pairs = sum(len(block.tags) * len(block.before) for block in blocks_of(follows))
    assert pairs == follows.sum() < 0.26 * follows.size
