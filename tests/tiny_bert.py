"""A fixture: a transformer too small to know anything."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file

PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "Ada", "in", "Oslo", "saw", "x", "##x", "."]
TAGS = ["O", "I-PER", "I-LOC", "B-LOC"]  # IOB1, and in another order than ours


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """A one-layer classifier in the hub's layout, which tags "Ada" and "Oslo" by their pieces."""
    folder, H, random = tmp_path_factory.mktemp("tiny"), 16, np.random.default_rng(0)
    weights = {
        "embeddings.word_embeddings.weight": np.eye(len(PIECES), H),
        "embeddings.position_embeddings.weight": random.normal(0, 0.02, (100, H)),
        "embeddings.token_type_embeddings.weight": np.zeros((2, H)),
    }
    layer = "encoder.layer.0."
    for name in ("embeddings", layer + "attention.output", layer + "output"):
        weights |= {f"{name}.LayerNorm.gamma": np.ones(H), f"{name}.LayerNorm.beta": np.zeros(H)}
    attention = [
        f"attention.{end}" for end in ("self.query", "self.key", "self.value", "output.dense")
    ]
    for name in (*attention, "intermediate.dense", "output.dense"):
        weights[f"{layer}{name}.weight"] = random.normal(0, 0.05, (H, H))
        weights[f"{layer}{name}.bias"] = np.zeros(H)
    weights = {f"bert.{name}": value for name, value in weights.items()}
    weights["classifier.weight"] = np.zeros((len(TAGS), H))
    weights["classifier.weight"][[1, 2], [PIECES.index("Ada"), PIECES.index("Oslo")]] = 3
    weights["classifier.bias"] = np.array([4.0, 0, 0, 0])
    save_file(
        {name: value.astype("f4") for name, value in weights.items()}, folder / "model.safetensors"
    )
    (folder / "vocab.txt").write_text("\n".join(PIECES))
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    config = {"model_type": "bert", "num_attention_heads": 2, "id2label": dict(enumerate(TAGS))}
    config["architectures"] = ["BertForTokenClassification"]
    (folder / "config.json").write_text(json.dumps(config))
    return folder
