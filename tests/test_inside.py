"""What a tagger tells of its insides, against enumeration and NumPy."""

import json
from collections import Counter
from functools import cache
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pytest

import ner
from ner import inside
from ner.config import Config
from ner.corpus.schemes import BIO, SCHEMES
from ner.features.featurizer import load_and_preprocess_data
from ner.model.cells import CELLS, RNNCell
from ner.model.runner import SessionRunner

STORED = Path(__file__).parent / "stored_runs"
TOKENS = ["Peter", "Blackburn", "said"]
CORPUS = [(TOKENS, ["B-PER", "I-PER", "O"]), (["in", "Oslo"], ["O", "B-LOC"])]


@cache
def stored(name):
    return ner.load(STORED / name)


def at_random(preset, **settings):
    """A tagger whose every weight is random."""
    featurizer = load_and_preprocess_data(Config.create(preset, **settings), ner.read(CORPUS))
    runner, random = SessionRunner.build(featurizer), np.random.default_rng(0)
    weights = {v.op.name: random.normal(size=v.shape) for v in runner.network.variables}
    runner.network.weights.assign(runner.session, weights)
    return ner.Tagger(featurizer, runner)


def every_tagging(tagger, length=3):
    return [*product(tagger.tags, repeat=length)]


def marginals_of(tagger, probabilities):
    ids = np.array([*product(range(len(tagger.tags)), repeat=3)])
    return np.array([np.bincount(column, probabilities) for column in ids.T])


@pytest.mark.parametrize("decoder", ["crf", "memm"])
def test_marginals_and_taggings_equal_enumeration_with_the_previous_tag_in_a_feature(decoder):
    tagger = at_random(decoder, scheme="bio", templates=["lower[0]", "lower[0]+tag[-1]"])
    w = {name.rpartition("/")[2]: value for name, value in tagger.weights().items()}
    arrays, tags = tagger.featurize([TOKENS]).per_token, tagger.tags
    own, crossed = arrays["features"][:, 0], arrays["crossed"][:, 0]

    def mass(tagging):
        if BIO.illegal(tagging):
            return 0
        total = 0
        for t, (before, tag) in enumerate(pairwise([None, *map(tags.index, tagging)])):
            scores = w["feature_weights"][own[t]].astype(float)
            if t:
                scores += w["transitions"][before] + w["pairs"][crossed[t], before]
            else:
                scores += w["start"] + w["firsts"][crossed[t]]
            legal = [BIO.allows(tags[before] if t else "O", each) for each in tags]
            total += scores[tag] - (np.log(np.exp(scores[legal]).sum()) if decoder == "memm" else 0)
        return np.exp(total + (w["end"][tag] if decoder == "crf" else 0))

    taggings = every_tagging(tagger)
    expected = np.array([*map(mass, taggings)])
    expected /= expected.sum()
    assert tagger.probability([TOKENS] * len(taggings), taggings) == pytest.approx(expected, 1e-4)
    marginals, empty, _ = tagger.probabilities([TOKENS, [], TOKENS * 2])
    assert marginals == pytest.approx(marginals_of(tagger, expected), abs=1e-5)
    assert empty.shape == (0, len(tags))


def test_the_previous_tag_and_a_word_together_learn_what_neither_can(tmp_path, cli):
    """After `same` a token keeps the type before it, and after `other` it takes the other."""
    pairs = [("a same", "A A"), ("b same", "B B"), ("a other", "A B"), ("b other", "B A")]
    tokens, tags = ([pair[side].split() for pair in pairs] for side in (0, 1))
    settings = {"preset": "crf", "templates": ["tag[-1]+lower[0]"], "epochs": 5, "verbose": False}
    tagger = ner.train(
        [*zip(tokens, tags, strict=True)] * 9, model_path=tmp_path / "run", **settings
    )
    assert tagger.tag_tokens(tokens) == tags
    rows = json.loads(cli("weights", "-m", tagger.source, "--json").out)["features"]
    assert {row["feature"].split(" = ")[1] for row in rows if row["tag"] == "A"} >= {
        "<START> a",
        "A same",
        "B other",
    }
    with pytest.raises(ner.SettingsError, match="a softmax cannot see"):
        at_random("crf", decoder="softmax", templates=settings["templates"])


def test_with_no_constraints_all_paths_count_and_answers_stay_well_formed():
    tagger = at_random("crf", templates=["lower[0]"], constraints=False)
    paths, inner = every_tagging(tagger), tagger.featurizer.tagset.inner
    found = tagger.probability([TOKENS] * len(paths), paths)
    assert found.min() > 0 and found.sum() == pytest.approx(1)
    assert tagger.probabilities([TOKENS])[0] == pytest.approx(marginals_of(tagger, found))
    answers, spans = Counter(), Counter()
    for path, probability in zip(paths, found, strict=True):
        answers[tuple(BIO.encode(inner.decode(path), 3))] += probability
        spans.update(dict.fromkeys(inner.decode(path), probability))
    expected = pytest.approx([*answers.values()])
    assert tagger.probability([TOKENS] * len(answers), answers) == expected
    assert {tuple(t): p for t, p in tagger.n_best([TOKENS], 1000)[0]} == pytest.approx(answers)
    best = inner.decode(paths[found.argmax()])
    assert best and inner.illegal(paths[found.argmax()])
    confidences = [entity.confidence for entity in tagger.tag(" ".join(TOKENS))]
    assert confidences == pytest.approx([spans[span] for span in best])


@pytest.mark.parametrize("scheme", ["bio", "bioes", "bilou", "iob1", "io", "bare"])
def test_a_tagging_may_be_in_any_scheme(scheme):
    tagger, tags = stored("hmm"), SCHEMES[scheme].encode([(0, 2, "PER")], 3)
    expected = tagger.probability([TOKENS], [["B-PER", "E-PER", "O"]])
    named = scheme if scheme in ("iob1", "io") else None
    assert 0 < tagger.probability([TOKENS], [tags], named) == pytest.approx(expected)


def test_a_corpus_gives_its_own_tags_and_scheme():
    tagger, corpus = stored("hmm"), ner.read(CORPUS)
    expected = tagger.probability(*zip(*CORPUS, strict=True))
    assert expected.min() > 0
    assert tagger.probability(corpus, corpus.in_scheme(SCHEMES["iob1"])) == pytest.approx(expected)


def test_what_the_model_cannot_give_has_no_probability():
    tagger, taggings = stored("hmm"), [["O", "E-PER", "O"], ["S-DOG", "O", "O"], []]
    assert [*tagger.log_probability([TOKENS, TOKENS, []], taggings)] == [-np.inf, -np.inf, 0]
    assert tagger.probability([], []).shape == (0,)
    for tags in (["O"], ["O", "?", "O"], [0, 1, 2], ["S-PER", "U-PER", "O"]):
        with pytest.raises(ner.DataError):
            tagger.probability([TOKENS], [tags])


def test_a_hub_taggers_answer_has_the_probability_of_both_ways_to_open_a_span(tiny_bert):
    tagger, tokens = ner.load(tiny_bert), [["in", "Oslo"], ["in", "in", "Ada"]]
    marginals, tags = tagger.probabilities(tokens)[0], tagger.tags
    place = marginals[1, tags.index("B-LOC")] + marginals[1, tags.index("I-LOC")]
    found = tagger.probability(tokens, tagger.tag_tokens(tokens))[0]
    assert found == pytest.approx(marginals[0, tags.index("O")] * place)
    goes_on = marginals[0, [tags.index("B-LOC"), tags.index("I-LOC")]].sum()
    alone = place - goes_on * marginals[1, tags.index("I-LOC")]
    assert tagger.tag("in Oslo")[0].confidence == pytest.approx(alone)
    assert [len(states) for states in inside.hidden_states(tagger, tokens)] == [2, 3]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gru(gate, h, c):
    z, r = sigmoid(gate("z", h)), sigmoid(gate("r", h))
    candidate = np.tanh(gate("c", r * h))
    return {"z": z, "r": r, "c": candidate, "h": z * h + (1 - z) * candidate}


def lstm(gate, h, c):
    (i, f, o), g = (sigmoid(gate(name, h)) for name in "ifo"), np.tanh(gate("g", h))
    return {
        "i": i,
        "f": f,
        "o": o,
        "g": g,
        "h": o * np.tanh(f * c + i * g),
        "memory": f * c + i * g,
    }


def rnn(gate, h, c):
    return {"h": sigmoid(gate("h", h))}


def run_in_numpy(formula, weights, scope, inputs):
    w = {name.removeprefix(f"model/encoder/{scope}/cell/"): v for name, v in weights.items()}
    steps = [{"h": np.zeros(4)}]
    for x in inputs:
        gate = lambda g, h, x=x: x @ w[f"U_{g}"] + w[f"b_{g}"] + h @ w[f"W_{g}"]  # noqa: E731
        steps.append(formula(gate, steps[-1]["h"], steps[-1].get("memory", 0)))
    return {name: np.array([step[name] for step in steps[1:]]) for name in steps[-1]}


@pytest.mark.parametrize(("formula", "layers"), [(rnn, 1), (gru, 2), (lstm, 1)])
def test_gates_and_hidden_states_equal_the_formula(formula, layers):
    settings = {"hidden_size": 4, "embed_size": 3, "window_size": 0, "bidirectional": True}
    tagger = at_random("rnn", cell=formula.__name__, layers=layers, **settings)
    weights, examples = tagger.weights(), tagger.featurize([TOKENS])
    ids = examples.per_word["ids"][examples.per_token["words"][:, 0]]
    x, padded = weights["model/features/embeddings"][ids].reshape(3, -1), [TOKENS, TOKENS * 2, []]
    for layer in range(layers):
        outputs = []
        for direction, order in (("forward", 1), ("backward", -1)):
            expected = run_in_numpy(formula, weights, f"layer_{layer}/{direction}", x[::order])
            found = inside.gates(tagger, padded, layer, direction)[0]
            assert found.keys() == expected.keys()
            for name in found:
                assert found[name] == pytest.approx(expected[name][::order], abs=1e-5)
            outputs.append(expected["h"][::order])
        x = np.hstack(outputs)
    assert inside.hidden_states(tagger, padded)[0] == pytest.approx(x, abs=1e-5)
    with pytest.raises(ner.ModelError, match="there are: 0 forward, 0 backward"):
        inside.gates(tagger, padded, layers)


def test_an_hmms_tables_are_distributions_and_its_joint_gives_the_taggers_probabilities():
    tagger = stored("hmm")
    hmm, taggings = inside.hmm(tagger), every_tagging(tagger)
    assert [hmm.start.sum(), *hmm.transitions.sum(axis=1) + hmm.end] == pytest.approx(
        [1] * (len(tagger.tags) + 1)
    )
    sentences = [TOKENS] * len(taggings)
    joint = np.exp(hmm.log_joint(sentences, taggings))
    assert joint / joint.sum() == pytest.approx(tagger.probability(sentences, taggings), 1e-4)
    assert tagger.probabilities([TOKENS])[0] == pytest.approx(
        marginals_of(tagger, joint / joint.sum()), abs=1e-5
    )


def test_what_a_model_lacks_is_named(monkeypatch):
    class Whole(RNNCell):
        def __call__(self, inputs, state, scope="cell"):
            return super().__call__(inputs, state, scope)

    monkeypatch.setitem(CELLS, "rnn", Whole)
    whole = at_random("rnn", hidden_size=2)
    for ask, message in [
        (lambda: inside.hidden_states(stored("hmm"), [TOKENS]), "no hidden states"),
        (lambda: inside.gates(stored("hmm"), [TOKENS]), "no gates"),
        (lambda: inside.gates(whole, [TOKENS]), "no gates"),
        (lambda: inside.hmm(whole), "the preset hmm"),
    ]:
        with pytest.raises(ner.ModelError, match=message):
            ask()
