"""Pretrained transformers: a tiny random one for the mechanics, and the smallest real one."""

import json
import math
import pickle
import shutil
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file

import ner
from ner.features.bert.files import describe_bert, read_bert_weights
from ner.features.bert.passages import MARGIN, pack
from ner.features.hub import WordPieces, load_tokenizer, model_file
from ner.model import bert
from ner.model.backend import new_graph, tf
from ner.model.checkpoints import Variables
from ner.model.tuned.memory import remembered
from ner.model.tuned.session import new_session
from ner.preprocessing.batching import Examples
from ner.preprocessing.words import Text

SMALLEST = "sentence-transformers/all-MiniLM-L6-v2"
CASED = "google-bert/bert-base-cased"  # only its tokenizer
TRAIN = [
    (["Ada", "saw", "Oslo", "."], ["B-PER", "O", "B-LOC", "O"]),
    (["xxx", "in", "Oslo", "Oslo"], ["O", "O", "B-LOC", "I-LOC"]),
    (["in", "xx", "xxx"] * 40, ["O", "B-PER", "I-PER"] * 40),  # longer than a row
]


def downloaded(name, filename):
    with suppress(ner.DataError):
        if path := model_file(name, filename):
            return path
    return pytest.skip(f"{name} cannot be downloaded")


def bert_in_numpy(w, ids, heads):
    def dense(x, name):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * w[f"{name}.LayerNorm.weight"] + w[f"{name}.LayerNorm.bias"]

    rows = {"word": ids, "position": range(len(ids)), "token_type": 0}
    x = norm(sum(w[f"embeddings.{k}_embeddings.weight"][i] for k, i in rows.items()), "embeddings")
    for at in (f"encoder.layer.{n}" for n in range(6)):
        q, k, v = (
            dense(x, f"{at}.attention.self.{name}").reshape(len(ids), heads, -1).swapaxes(0, 1)
            for name in ("query", "key", "value")
        )
        scores = np.exp(q @ k.swapaxes(1, 2) / math.sqrt(q.shape[-1]))
        mixed = np.hstack(scores / scores.sum(-1, keepdims=True) @ v)
        x = norm(x + dense(mixed, f"{at}.attention.output.dense"), f"{at}.attention.output")
        h = dense(x, f"{at}.intermediate.dense")
        h = h * (1 + np.vectorize(math.erf)(h / math.sqrt(2))) / 2
        x = norm(x + dense(h, f"{at}.output.dense"), f"{at}.output")
    return x


def test_a_real_model_follows_the_formulas_with_two_passages_in_a_row():
    path = downloaded(SMALLEST, "model.safetensors")
    model, weights = describe_bert(SMALLEST), read_bert_weights(SMALLEST)
    passages = [[101, 15262, 2973, 1999, 2414, 102], [101, 4542, 102]]
    pieces, positions = [[*passages[0], *passages[1], 102]], [[*range(6), *range(3), 0]]
    with new_graph() as graph:
        states = bert.for_tagging(tf.constant(pieces), tf.constant(positions), model, tf.float32)
        variables = Variables(tf.trainable_variables())
    with new_session(graph) as session:
        variables.assign(session, weights)
        found = session.run(states)[0, :9]
    expected = np.vstack([bert_in_numpy(load_file(path), ids, model.heads) for ids in passages])
    np.testing.assert_allclose(found, expected, atol=1e-4)


words = st.sampled_from(["Ada", "xxx", "x" * 90, "\u200b", "雨"])
documents = st.lists(st.lists(st.lists(words, max_size=70), min_size=1, max_size=4), max_size=4)


@pytest.fixture(scope="module")
def tiny_model(tiny_bert):
    return describe_bert(str(tiny_bert))


@given(documents)
def test_every_token_is_read_once_with_its_own_documents_context(tiny_model, documents):
    sentences = [sentence for document in documents for sentence in document]
    numbers = [n for n, document in enumerate(documents) for _ in document]
    text = Text.of([*map(ner.Sentence, sentences)])
    packed = pack(Examples(text.lengths, {}), text, numbers, tiny_model, 96)
    batches = packed.minibatches(200, "tokens", random=np.random.default_rng(0))
    assert sorted(s for batch in batches for s in batch) == [*range(len(sentences))]
    assert len(np.unique(packed.per_token["slots"], axis=0)) == len(text.tokens)

    ids = {"Ada": [4], "xxx": [8, 9, 9], "x" * 90: [8] + [9] * 31}
    places = {}
    for sentences_of_batch in batches:
        batch = packed.batch(sentences_of_batch)
        for s, slots in zip(sentences_of_batch, batch["slots"], strict=True):
            places[s] = [(batch["pieces"][row].tolist(), column) for row, column in slots]
    for number, document in enumerate(documents):
        stream, done = [i for sentence in document for w in sentence for i in ids.get(w, [1])], 0
        for s in (s for s, n in enumerate(numbers) if n == number):
            for word, (row, column) in zip(sentences[s], places[s], strict=False):
                before = min(done, MARGIN)
                wanted = stream[done - before : done + MARGIN]
                wanted = [2] * (done == 0) + wanted + [3] * (done + MARGIN > len(stream))
                start = column - before - (done == 0)
                assert row[start : start + len(wanted)] == wanted
                done += len(ids.get(word, [1]))


def test_capitals_are_read_in_the_case_with_the_fewest_pieces():
    downloaded(CASED, "tokenizer.json")
    cut = WordPieces(load_tokenizer(CASED).to_str())
    assert len(cut(["LONDON"])[0]) > 1
    written, read = "LONDON DECISION NATO McCoys U.S.", "London decision NATO McCoys U.S."
    assert cut.recased([*written.split(), ""]) == cut([*read.split(), ""])


@pytest.mark.parametrize(("precision", "batch_size"), [("float32", 256), ("bfloat16", 1100)])
def test_frozen_layers_stay_as_they_are(tiny_bert, tmp_path, precision, batch_size):
    folder = shutil.copytree(tiny_bert, tmp_path / "model")
    weights = load_file(folder / "model.safetensors")
    weights |= {name.replace("layer.0", "layer.1"): w.copy() for name, w in weights.items()}
    save_file(weights, folder / "model.safetensors")
    settings = {"pretrained": str(folder), "frozen_share": 0.5, "precision": precision}
    settings |= {"epochs": 2, "batch_size": batch_size, "min_batches": 0, "verbose": False}
    after = ner.train(TRAIN, TRAIN, model_path=tmp_path / "run", **settings).weights()
    before = read_bert_weights(str(folder))
    changed = {n for n, w in before.items() if (after[f"model/features/bert/{n}"] != w).any()}
    assert {name.split("/")[0] for name in changed} == {"layer_1"}


def test_a_hub_classifier_tags_with_no_training(tiny_bert):
    tagger = ner.load(tiny_bert)
    assert tagger.tag_tokens([["Ada", "in", "Oslo", "Oslo", "\u200b"], []]) == [
        ["B-PER", "O", "B-LOC", "I-LOC", "O"],
        [],
    ]
    assert tagger.tag_tokens([]) == []
    text = "x in Oslo Oslo " * 1500  # one sentence over many rows, with entities at their edges
    found = pickle.loads(pickle.dumps(tagger)).tag(text)
    assert [(e.start, e.text) for e in found] == [(5 + 15 * n, "Oslo Oslo") for n in range(1500)]


def test_fine_tuning_feeds_any_decoder_resumes_exactly_and_stands_alone(tiny_bert, tmp_path):
    copy = shutil.copytree(tiny_bert, tmp_path / "model")
    settings = {"pretrained": str(copy), "decoder": "crf", "learning_rate": 0.02, "warmup_steps": 0}
    settings |= {"linear_decay": False, "batch_size": 200, "verbose": False}
    data = TRAIN * 10
    whole = ner.train(data, TRAIN, model_path=tmp_path / "a", epochs=2, **settings)
    ner.train(data, TRAIN, model_path=tmp_path / "b", epochs=1, **settings)
    shutil.rmtree(copy)
    resumed = ner.train(
        data, TRAIN, model_path=tmp_path / "b", epochs=2, resume=True, verbose=False
    )
    last = [(tmp_path / run / "model/last-2.data-00000-of-00001").read_bytes() for run in "ab"]
    assert last[0] == last[1]
    assert resumed.tag_tokens([TRAIN[0][0]]) == whole.tag_tokens([TRAIN[0][0]]) == [TRAIN[0][1]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "deberta-v2"}, "'deberta-v2' is not supported"),
        ({"hidden_act": "relu"}, "relu activation"),
        ({"architectures": ["BertForMaskedLM"]}, "--preset bert --pretrained"),
    ],
)
def test_an_unsuitable_model_is_named(tiny_bert, tmp_path, change, message):
    config = shutil.copytree(tiny_bert, tmp_path / "model") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(ner.NerError, match=message):
        ner.load(config.parent)


def test_remembered_rows_are_worked_out_once():
    with new_graph() as graph:
        rows, calls = tf.placeholder(tf.int32, [None, 2]), tf.Variable(0.0)

        def function():
            return tf.cast(rows, tf.float32)[:, :, None] + 100 * calls.assign_add(1.0)

        values = remembered(function, rows, [2, 1])
    with new_session(graph) as session:
        session.run(calls.initializer)
        found = [session.run(values, {rows: r})[0, :, 0].tolist() for r in ([[1, 2]], [[2, 1]]) * 2]
    assert found == [[101, 102], [202, 201]] * 2


def test_new_weights_take_larger_steps_than_pretrained_ones(tiny_bert, tmp_path):
    """Adam's first step is as long as its rate."""
    settings = {"pretrained": str(tiny_bert), "epochs": 1, "warmup_steps": 0, "weight_decay": 0}
    settings |= {"learning_rate": 0.01, "zero_output": False, "verbose": False}
    after = ner.train(TRAIN[:1], model_path=tmp_path / "run", **settings).weights()
    steps = [np.abs(after[f"model/{name}/b"]).max() for name in ("output", "features/bert/norm")]
    assert steps == pytest.approx([0.1, 0.01], rel=0.01)


def test_batches_have_few_widths_as_kernels_for_each_stay_in_memory(tiny_model):
    widths = set()
    for length in range(1, 200):
        text = Text.of([ner.Sentence(["Ada"] * length)])
        packed = pack(Examples(text.lengths, {}), text, [0], tiny_model, 96)
        widths.add(packed.batch(np.array([0]))["pieces"].shape[1])
    assert widths == {16, 32, 48, 64, 80, 96}
