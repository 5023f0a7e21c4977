"""What must hold for every model, whatever its parts."""

import pickle
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

import ner
from ner.config import Config
from ner.features.featurizer import load_and_preprocess_data
from ner.model.backend import new_graph, tf
from ner.model.cells import CELLS
from ner.model.decoders import DECODERS
from ner.model.encoders import ATTENTION_SPAN, ENCODERS
from ner.model.layers import Dropout
from ner.model.learning import UPKEEP_EVERY, Step
from ner.model.tuned.private import forget_custom_gradients
from ner.model.tuned.session import new_session
from ner.training.trainer import Trainer

CORPUS = ner.read(
    (tokens.split(), tags.split())
    for tokens, tags in [
        ("Ada Lovelace lived in London .", "B-PER I-PER O O B-LOC O"),
        ("Rain", "O"),
        ("The Bank of Peru hired Omar in 1999", "O B-ORG I-ORG I-ORG O B-PER O O"),
        ("Oslo Lima", "B-LOC B-LOC"),
    ]
)
TOKENS, TAGS = [list(s.tokens) for s in CORPUS], [list(s.tags) for s in CORPUS]
SMALL = {"embed_size": 8, "char_filters": 4, "hidden_size": 12, "heads": 2}
# To overfit, a model this small needs far less regularisation than the preset has.
SMALL |= dict.fromkeys(("dropout", "shared_dropout", "inner_dropout", "word_dropout"), 0.05)
EVERYTHING = np.arange(len(CORPUS))


def build(preset, corpus=CORPUS, sources=None, **settings):
    featurizer = load_and_preprocess_data(Config.create(preset, **settings), corpus, sources)
    return Trainer(featurizer, corpus, corpus)


PAIRS = [pair for pair in product(ENCODERS, DECODERS) if pair[1] != "hmm"]


@pytest.fixture(scope="module", params=PAIRS, ids="-".join)
def trained(request):
    encoder, decoder = request.param
    layers = 2 if decoder == "softmax" else 1
    cell = [*CELLS][[*DECODERS].index(decoder) % len(CELLS)]
    input_dropout = 0.05 if decoder == "memm" else 0.0  # without it, words are projected once
    settings = {"cell": cell, "layers": layers, "input_dropout": input_dropout}
    trainer = build("bilstm-crf", **SMALL, encoder=encoder, decoder=decoder, **settings)
    batch = trainer.examples.batch(EVERYTHING)
    for number in range(100):
        trainer.network.train_on_batch(trainer.session, batch, Step(number, 0.03))
        if number == 2:  # by now no weight that starts at zero stands in another's way
            gradients = gradients_by_name(trainer, batch)
    return SimpleNamespace(tagger=trainer.tagger, gradients=gradients)


def gradients_by_name(trainer, batch):
    network = trainer.network
    feed = network.create_training_feed(batch, Step(0, 0.0))
    found = trainer.session.run(network.gradients, feed)
    return {v.op.name: found.get(v.op.name, np.zeros(1)) for v in network.variables}


def test_it_overfits_a_few_sentences(trained):
    assert trained.tagger.tag_tokens(TOKENS) == TAGS


def test_gradients_reach_every_weight(trained):
    for name, gradient in trained.gradients.items():
        if not name.endswith("key/b"):  # it raises a query's scores alike, which softmax undoes
            assert np.abs(gradient).max() > 1e-6, name


def logits(tagger, sentences):
    examples = tagger.featurizer.featurize([ner.Sentence(tokens) for tokens in sentences])
    network, batch = tagger.runner.network, examples.batch(np.arange(len(sentences)))
    values = tagger.runner.session.run(network.logits, network.create_feed_dict(batch))
    return [row[: len(sentence)] for row, sentence in zip(values, sentences, strict=True)]


def test_it_reloads_to_the_same_output(trained):
    copy = pickle.loads(pickle.dumps(trained.tagger))
    assert copy.tag_tokens(TOKENS) == TAGS
    np.testing.assert_array_equal(logits(copy, TOKENS)[2], logits(trained.tagger, TOKENS)[2])


def test_a_batch_equals_its_sentences_one_by_one(trained):
    long = TOKENS[2] * (ATTENTION_SPAN // 8 + 2)
    sentences = [*TOKENS, [], long, ["Llanfairpwllgwyngyll" * 3, "雨", ""]]
    together = zip(
        logits(trained.tagger, sentences), trained.tagger.tag_tokens(sentences), strict=True
    )
    for sentence, (scores, tags) in zip(sentences, together, strict=True):
        np.testing.assert_allclose(logits(trained.tagger, [sentence])[0], scores, atol=1e-3)
        assert trained.tagger.tag_tokens([sentence]) == [tags]


def test_huge_sentences_and_tokens_get_every_tag_in_order(trained):
    sentences = [TOKENS[0], TOKENS[0] * 850, ["x" * 5000, "\u200b", "\ud800"], TOKENS[2]]
    tags = trained.tagger.tag_tokens(sentences)
    assert list(map(len, tags)) == list(map(len, sentences))
    assert [tags[0], tags[3]] == [TAGS[0], TAGS[2]]


@pytest.mark.parametrize("preset", ["rnn", "gru"])
def test_static_and_dynamic_graphs_agree(preset, tmp_path, monkeypatch):
    monkeypatch.setattr("ner.training.trainer.STATIC_STEPS", 6)
    static = build(preset, hidden_size=7, dropout=0.0, unroll="static")
    dynamic = build(preset, hidden_size=7, dropout=0.0, seed=1)
    assert static.static_steps == 8  # the longest sentence, so that no token is dropped
    static.model.weights.save(static.session, tmp_path / "model")
    dynamic.model.weights.restore(dynamic.session, tmp_path / "model")

    def run(trainer):
        network, batch = trainer.network, trainer.examples.batch(np.arange(2), trainer.static_steps)
        feed = network.create_training_feed(batch, Step(0, 0.0))
        scores, *rest = trainer.session.run(
            [network.logits, network.loss, *network.gradients.values()], feed
        )
        return [scores[batch["mask"]], *rest]

    for expected, found in zip(run(static), run(dynamic), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("limit", [0.0, 0.01])
def test_clipping_bounds_the_gradient_that_adam_sees(limit):
    trainer = build("window", hidden_size=5, max_grad_norm=limit)
    batch = trainer.examples.batch(np.arange(17))
    _, norm = trainer.network.train_on_batch(trainer.session, batch, Step(0, 0.001))
    state = trainer.state.read(trainer.session)
    moments = np.concatenate([v.ravel() for name, v in state.items() if name.endswith("/Adam")])
    assert norm > 0.1
    assert np.linalg.norm(moments) / (1 - 0.9) == pytest.approx(limit or norm, rel=1e-3)


def test_dropout_keeps_the_mean_and_follows_its_seed():
    with new_graph() as graph:
        seed, ones = tf.placeholder(tf.int64, []), tf.ones([200, 501])
        dropout = Dropout(seed)
        outputs = [dropout(ones, 0.3), dropout(ones, 0.3)]
        assert Dropout()(ones, 0.3) is ones
    with new_session(graph) as session:
        (first, second), again, other = (session.run(outputs, {seed: n}) for n in (1, 1, 2))
    assert (first == 0).mean() == pytest.approx(0.3, abs=0.01)
    assert first.mean() == pytest.approx(1, abs=0.01)
    assert (first == again[0]).all()
    assert (first != second).any() and (first != other[0]).any()


def test_the_model_holds_the_running_average_of_decayed_weights():
    trainer = build("window", hidden_size=5, dropout=0.0, averaging=0.5, weight_decay=2.0)
    batch, name = trainer.examples.batch(np.arange(17)), "output/W"
    expected = None
    for n in range(4):
        step = Step(n * UPKEEP_EVERY, 0.01, 1e-30)  # a vanishing gradient leaves the decay alone
        before = trainer.state.read(trainer.session)[f"learner/{name}"].copy()
        trainer.network.train_on_batch(trainer.session, batch, step)
        state = trainer.state.read(trainer.session)
        own = state[f"learner/{name}"].copy()
        expected = own if n == 0 else expected + (own - expected) / (1 + 0.5 * n)
        np.testing.assert_allclose(own, before * (1 - 0.01 * 2.0 * UPKEEP_EVERY), rtol=1e-5)
        np.testing.assert_allclose(state[f"model/{name}"], expected, rtol=1e-5)


def test_tensorflows_private_names_are_not_needed(monkeypatch):
    from tensorflow.python.client.session import BaseSession
    from tensorflow.python.framework import ops

    trainer = build("crf")
    monkeypatch.delattr(BaseSession, "_make_callable_from_options")
    monkeypatch.delattr(ops, "_gradient_registry")
    forget_custom_gradients(trainer.session.graph)
    for epoch in range(5):
        list(trainer.run_epoch(epoch, epoch))
    assert trainer.tagger.tag_tokens(TOKENS) == TAGS
