"""Every dynamic program against the enumeration of all paths, under every decoder."""

from itertools import pairwise, product
from types import SimpleNamespace

import numpy as np
import pytest

from ner.config import Config
from ner.corpus.schemes import BARE, BIO, BIOES, TOKEN
from ner.model import lattice, readings
from ner.model.backend import new_graph, tf
from ner.model.context import Context
from ner.model.decoders import DECODERS
from ner.model.layers import Dropout
from ner.model.tuned.session import new_session
from ner.preprocessing.tagset import TagSet

LENGTHS = [3, 0, 1, 4, 2]
N = 5
TAGSETS = {
    "bio": TagSet(["PER", "LOC"], BIO, BIO),
    "bioes": TagSet(["PER"], BIO, BIOES),
    "bare": TagSet(["PER", "LOC"], BARE, BARE),
    "bioes for bare": TagSet(["PER"], BARE, BIOES),
    "token": TagSet(["NOUN", "VERB"], TOKEN, TOKEN),
}
CASES = [*product(["softmax", "memm", "crf"], ["bio", "bioes"])]
CASES += [("softmax", "bare"), ("crf", "bioes for bare"), ("memm", "token"), ("hmm", "bare")]
CASES += [("crf", "bioes", "crossed"), ("memm", "bio", "crossed")]  # transitions for each step
CASES += [("softmax", "bioes", "unconstrained"), ("memm", "bio", "unconstrained")]


def is_legal(tagset, path):
    """A path is legal if it comes back unchanged from the answer that the user would get."""
    spans = tagset.outer.decode(tagset.answer(path))
    return tagset.inner.encode(spans, len(path)) == [tagset.tags[k] for k in path]


def enumerate_paths(decoder, tagset, logits, weights, constraints=True):
    """Each legal path's probability, from the decoder's definition."""
    T, K = logits.shape
    paths = [
        path for path in product(range(K), repeat=T) if not constraints or is_legal(tagset, path)
    ]
    start, end = weights.get("start", np.zeros(K)), weights.get("end", np.zeros(K))
    transitions = weights.get("transitions", np.zeros((K, K)))
    steps = transitions + weights.get("pairs", np.zeros((T, K, K)))

    def log_mass(path):
        total = 0.0
        for t, tag in enumerate(path):
            scores = logits[t] + (steps[t - 1, path[t - 1]] if t else start)
            if decoder == "memm":
                rivals = sorted({other[t] for other in paths if other[:t] == path[:t]})
                scores = scores - np.log(np.exp(scores[rivals]).sum())
            total += scores[tag]
        return total + (end[path[-1]] if path else 0)

    masses = np.exp([log_mass(path) for path in paths])
    return dict(zip(paths, masses / masses.sum(), strict=True)), np.log(masses.sum())


def reading(tagset, path):
    """What `reading_score` needs to sum the paths that hold the same spans as this one."""
    continues = tagset.continues()
    goes_on = tf.gather_nd(continues, tf.stack([path, tf.roll(path, -1, 1)], axis=2))
    return tf.gather(tagset.same_type(), path), goes_on, tf.constant(continues)


@pytest.fixture(scope="module", params=CASES, ids="-".join)
def case(request):
    name, tagset = request.param[0], TAGSETS[request.param[1]]
    random, K = np.random.default_rng(0), len(tagset.tags)
    constraints = "unconstrained" not in request.param
    with new_graph() as graph:
        logits = tf.placeholder(tf.float32, [None, None, K])
        lengths, labels = tf.placeholder(tf.int32, [None]), tf.placeholder(tf.int32, [None, None])
        mask = tf.sequence_mask(lengths, tf.shape(logits)[1])
        context = Context(Config(constraints=constraints), tagset, mask, lengths, Dropout())
        if "crossed" in request.param:  # as of a word that all sentences share at each step
            table = tf.get_variable("pairs", [max(LENGTHS), K, K])
            steps = tf.zeros_like(mask, tf.int32) + tf.range(tf.shape(mask)[1]) % max(LENGTHS)
            context.transition_scores.append(tf.cast(tf.gather(table, steps), tf.float64))
        decoder = DECODERS[name](logits, context)
        scores, variables = decoder.lattice, tf.trainable_variables()
        log_z, best = lattice.log_partition(scores), lattice.viterbi(scores)
        allowed = tf.placeholder(tf.bool, [None, None, K])
        loss, partial_loss = (
            tf.reduce_sum(losses * tf.cast(mask, tf.float32), axis=1)
            for losses in (decoder.loss(labels), decoder.partial_loss(allowed))
        )
        partial = [partial_loss, tf.gradients(partial_loss, logits)[0]]
        fetches = {
            "log_z": log_z,
            "best": best,
            "marginals": lattice.marginals(scores),
            "score": lattice.path_score(scores, labels),
            "n_best": lattice.n_best(scores, tf.constant(N)),
            "shares": lattice.span_shares(scores, best, tf.constant(tagset.continues())),
            "any_shares": readings.span_shares(
                scores, best, tf.constant(tagset.continues()), tagset.same_type()
            ),
            "reading": readings.reading_score(scores, *reading(tagset, best)),
            "loss": loss,
            "gradients": [
                tf.convert_to_tensor(g) for g in tf.gradients(loss, [logits, *variables])
            ],
        }
        weights = {v.op.name: random.normal(size=v.shape).astype("f4") for v in variables}
        assign = [v.assign(weights[v.op.name]) for v in variables]
    session = new_session(graph)
    session.run(assign)

    def run(values, sizes, paths=None):
        paths = np.full(values.shape[:2], K - 1) if paths is None else paths
        feed = {logits: values, lengths: sizes, labels: paths}
        return SimpleNamespace(**session.run(fetches, feed))

    values = 2 * random.normal(size=(len(LENGTHS), max(LENGTHS), K)).astype("f4")
    truths = [
        enumerate_paths(name, tagset, v[:n], weights, constraints)
        for v, n in zip(values, LENGTHS, strict=True)
    ]
    gold = [list(paths)[random.integers(len(paths))] for paths, _ in truths]
    padded = np.array([[*path, *[0] * (max(LENGTHS) - len(path))] for path in gold])
    found = run(values, LENGTHS, padded)
    return SimpleNamespace(**locals())


def paths_of(case, logits, weights):
    return enumerate_paths(case.name, case.tagset, logits, weights, case.constraints)[0]


def sentences(case):
    return [(b, n, case.truths[b][0]) for b, n in enumerate(LENGTHS)]


def test_forward_algorithm(case):
    assert case.found.log_z == pytest.approx([log_z for _, log_z in case.truths], abs=1e-5)


def test_path_score(case):
    expected = [paths[case.gold[b]] for b, _, paths in sentences(case)]
    assert np.exp(case.found.score - case.found.log_z) == pytest.approx(expected, rel=1e-4)


def test_viterbi(case):
    for b, n, paths in sentences(case):
        assert tuple(case.found.best[b, :n]) == max(paths, key=paths.get)


def test_marginals(case):
    for b, n, paths in sentences(case):
        expected = np.zeros_like(case.found.marginals[b])
        for path, probability in paths.items():
            expected[range(n), path] += probability
        assert case.found.marginals[b] == pytest.approx(expected, abs=1e-5)


def test_n_best(case):
    found, scores = case.found.n_best
    for b, n, paths in sentences(case):
        expected = sorted(paths, key=paths.get, reverse=True)[:N]
        exists = scores[b] > lattice.IMPOSSIBLE / 2
        assert [tuple(path[:n]) for path in found[b].T[exists]] == expected
        probabilities = np.exp(scores[b][exists] - case.found.log_z[b])
        assert probabilities == pytest.approx([paths[path] for path in expected], rel=1e-4)


def test_span_confidence(case):
    checked = 0
    for b, n, paths in sentences(case):
        for span in case.tagset.spans(case.found.best[b, :n]):
            expected = sum(p for path, p in paths.items() if span in case.tagset.spans(path))
            for shares in [case.found.any_shares] + [case.found.shares] * case.constraints:
                found = np.exp(shares[b, span.start : span.end].sum())
                assert found == pytest.approx(expected, rel=1e-4)
            checked += 1
    assert checked


def test_all_paths_with_the_same_spans(case):
    for b, n, paths in sentences(case):
        spans = case.tagset.spans(case.found.best[b, :n])
        expected = sum(p for path, p in paths.items() if case.tagset.spans(path) == spans)
        assert np.exp(case.found.reading - case.found.log_z)[b] == pytest.approx(expected, rel=1e-4)


def loss_by_enumeration(case, values, weights):
    total = 0.0
    for logits, n, gold in zip(values, LENGTHS, case.gold, strict=True):
        if case.name == "softmax":  # trained token by token; the scheme's rules apply in decoding
            total += sum(np.log(np.exp(logits[t]).sum()) - logits[t, gold[t]] for t in range(n))
        else:
            total -= np.log(paths_of(case, logits[:n], weights)[gold])
    return total


def test_loss_and_its_gradient(case):
    random, step = np.random.default_rng(1), 1e-5
    point = [case.values, *case.weights.values()]
    direction = [random.normal(size=array.shape) for array in point]

    def loss_at(distance):
        values, *weights = (p + distance * d for p, d in zip(point, direction, strict=True))
        return loss_by_enumeration(case, values, dict(zip(case.weights, weights, strict=True)))

    assert case.found.loss.sum() == pytest.approx(loss_at(0), rel=1e-4)
    slope = sum((g * d).sum() for g, d in zip(case.found.gradients, direction, strict=True))
    assert slope == pytest.approx((loss_at(step) - loss_at(-step)) / (2 * step), abs=1e-3)


@pytest.mark.parametrize("b", [LENGTHS.index(0), LENGTHS.index(1)])
def test_the_shortest_sentences_alone(case, b):
    n, alone = LENGTHS[b], case.run(case.values[[b], :1], [LENGTHS[b]], case.padded[[b], :1])
    assert alone.loss[0] == pytest.approx(case.found.loss[b], abs=1e-5)
    assert alone.log_z[0] == pytest.approx(case.found.log_z[b])
    assert list(alone.best[0, :n]) == list(case.found.best[b, :n])
    assert all(np.isfinite(gradient).all() for gradient in alone.gradients)


def test_scores_that_favour_an_illegal_path_still_give_a_legal_one(case):
    K = len(case.tagset.tags)
    wishes = np.array([*product(range(K), repeat=3)])
    found = case.run(80 * np.eye(K, dtype="f4")[wishes], [3] * len(wishes))
    assert all(is_legal(case.tagset, path) for path in found.best) == case.constraints
    assert found.marginals.sum(axis=2) == pytest.approx(1)


def test_a_long_sentence_stays_exact(case):
    K, T = len(case.tagset.tags), 3000
    feed = {case.logits: np.random.default_rng(2).normal(0, 9, (1, T, K)), case.lengths: [T]}
    marginals, best = case.session.run([case.fetches["marginals"], case.best], feed)
    np.testing.assert_allclose(marginals.sum(axis=2), 1, rtol=1e-6)
    follows = case.tagset.rules(case.constraints)[0]
    assert all(follows[pair] for pair in pairwise(best[0]))


@pytest.mark.parametrize("share_unknown", [0, 0.4, 1])
def test_a_partial_loss_sums_the_paths_that_agree(case, share_unknown):
    random, K = np.random.default_rng(3), case.values.shape[2]
    unknown = random.random((*case.padded.shape, 1)) < share_unknown
    denied = random.random(case.values.shape) < 0.3 * (share_unknown < 1)
    allowed = np.eye(K, dtype=bool)[case.padded] | (unknown & ~denied)

    def by_enumeration(values):
        for logits, n, may in zip(values, LENGTHS, allowed, strict=True):
            paths = paths_of(case, logits[:n], case.weights)
            if case.name == "softmax":  # every path counts, as in its plain loss
                shares = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
                paths = {p: shares[range(n), p].prod() for p in product(range(K), repeat=n)}
            yield -np.log(sum(p for path, p in paths.items() if may[range(n), path].all()))

    feed = {case.logits: case.values, case.lengths: LENGTHS, case.allowed: allowed}
    losses, gradient = case.session.run(case.partial, feed)
    values, nudge = case.values.astype(float), 1e-5 * random.normal(size=case.values.shape)
    assert losses == pytest.approx([*by_enumeration(values)], abs=1e-4)
    if share_unknown == 0.4:
        rise = sum(by_enumeration(values + nudge)) - sum(by_enumeration(values))
        assert (gradient * nudge).sum() == pytest.approx(rise, abs=1e-8)
