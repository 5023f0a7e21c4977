import json

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models

from ner.errors import DataError, SettingsError
from ner.features.hub import load_tokenizer
from ner.features.vectors.pieces import PieceVectors
from ner.features.vectors.sources import is_model, load_vectors

PIECES = ["[PAD]", "[UNK]", "the", "play", "##ing", "##s", "Paris", "paris", "a", "中", "-", "A"]
TABLE = np.random.default_rng(0).normal(size=(len(PIECES), 6)).astype(np.float32)
KEY = "bert.embeddings.word_embeddings.weight"


@pytest.fixture
def model(tmp_path):
    (tmp_path / "vocab.txt").write_text("\n".join(PIECES) + "\n", encoding="utf-8")
    (tmp_path / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    weights = {KEY: TABLE, "bert.embeddings.position_embeddings.weight": np.ones((20, 6))}
    save_file(weights, tmp_path / "model.safetensors")
    return tmp_path


def test_a_word_is_the_mean_of_its_pieces(model):
    pieces = PieceVectors.from_hub(model)
    found = pieces.embed(["playings", "Paris", "中中", "ж", "play\ud800", "\u200b", "", "\udc00"])
    means = [pieces.table[ids].mean(axis=0) for ids in ([3, 4, 5], [6], [9], [1], [3])]
    np.testing.assert_allclose(found, np.vstack([*means, np.zeros((3, 6))]), atol=1e-6)
    assert found.dtype == np.float32
    assert pieces.embed([]).shape == (0, 6)
    assert np.isfinite(pieces.embed(["a-" * 50_000])).all()


def test_the_reduction_is_pca(model):
    left, lengths, _ = np.linalg.svd(TABLE - TABLE.mean(axis=0), full_matrices=False)
    ours, expected = PieceVectors.from_hub(f"{model}:3").table, (left * lengths)[:, :3]
    np.testing.assert_allclose(ours * np.sign(ours[0] * expected[0]), expected, atol=1e-4)


def test_the_stored_fields_are_enough_even_in_half_precision(model):
    pieces, words = PieceVectors.from_hub(model), ["playing", "Paris"]
    restored = PieceVectors(pieces.tokenizer_json, pieces.table.astype(np.float16))
    np.testing.assert_allclose(restored.embed(words), pieces.embed(words), atol=2e-3, strict=True)


def test_every_word_gets_a_vector_and_extras_are_whole_words(model):
    assert is_model(model)
    vectors = load_vectors(f"{model}:4", {"plays", "Paris", "Oslo"}, extra=3)
    assert vectors.words == ["the", "play", "Paris", "paris", "a", "Oslo", "plays"]
    expected = PieceVectors.from_hub(f"{model}:4").embed(vectors.words)
    np.testing.assert_array_equal(vectors.table, expected)


def test_an_uncased_model_folds_case(model):
    (model / "tokenizer_config.json").write_text('{"do_lower_case": true}')
    pieces = PieceVectors.from_hub(model)
    np.testing.assert_array_equal(pieces.embed(["PARIS"]), pieces.table[[7]])


def test_tokenizer_json_and_bfloat16_shards(model):
    expected = PieceVectors.from_hub(f"{model}:1").embed(["playing"])
    load_tokenizer(str(model)).save(model / "tokenizer.json")
    (model / "vocab.txt").unlink()
    (model / "model.safetensors").unlink()
    save_file({KEY: TABLE.astype(ml_dtypes.bfloat16)}, model / "2.safetensors")
    index = {"weight_map": {"pooler.weight": "1.safetensors", KEY: "2.safetensors"}}
    (model / "model.safetensors.index.json").write_text(json.dumps(index))
    found = PieceVectors.from_hub(f"{model}:1").embed(["playing"])
    np.testing.assert_allclose(found, expected, atol=0.03)


def test_a_tokenizer_that_marks_words_by_a_leading_space():
    tokenizer = Tokenizer(models.BPE({"a": 0, " ": 1, " a": 2}, [(" ", "a")]))
    pieces = PieceVectors(tokenizer.to_str(), np.eye(3))
    assert pieces.embed(["a", ""]).tolist() == [[0, 0, 1], [0, 0, 0]]


@pytest.mark.parametrize(
    ("filename", "content", "message"),
    [
        ("vocab.txt", None, "has no tokenizer"),
        ("model.safetensors", None, "has no model.safetensors"),
        ("model.safetensors", "cut short", "is damaged"),
        ("tokenizer.json", "{", "is damaged"),
        ("vocab.txt", "\n".join([*PIECES, "more"]), "more pieces than"),
    ],
)
def test_a_broken_model_is_named(model, filename, content, message):
    (model / filename).unlink(missing_ok=True)
    if content:
        (model / filename).write_text(content, encoding="utf-8")
    with pytest.raises(DataError, match=message):
        load_vectors(model, ["the"])


@pytest.mark.parametrize("dimension", [0, 7])
def test_an_impossible_dimension(model, dimension):
    with pytest.raises(SettingsError, match="from 1 to 6"):
        load_vectors(f"{model}:{dimension}", ["the"])
