"""A BERT-family model's description and weights, under the names of our own layers."""

import re
from dataclasses import dataclass

import numpy as np

from ner.errors import DataError
from ner.features.hub import WordPieces, load_tokenizer, read_json, read_shapes, read_weights

FAMILIES = ("bert", "distilbert", "roberta", "xlm-roberta")  # MiniLM is a small "bert"

_LAYERS = {  # how a published name ends, in BERT and in DistilBERT: our scope
    r"attention\.(self\.query|q_lin)": "attention/query",
    r"attention\.(self\.key|k_lin)": "attention/key",
    r"attention\.(self\.value|v_lin)": "attention/value",
    r"attention\.(output\.dense|out_lin)": "attention/output",
    r"attention\.output\.LayerNorm|sa_layer_norm": "norm_1",
    r"intermediate\.dense|ffn\.lin1": "expand",
    r"output\.dense|ffn\.lin2": "contract",
    r"output\.LayerNorm|output_layer_norm": "norm_2",
}
_SCOPES = {
    r"embeddings\.word_embeddings": "pieces",
    r"embeddings\.position_embeddings": "positions",
    r"embeddings\.token_type_embeddings": "segment",
    r"embeddings\.LayerNorm": "norm",
    **{rf"layer\.(\d+)\.({end})": rf"layer_\1/{ours}" for end, ours in _LAYERS.items()},
}


@dataclass(frozen=True)
class Bert:
    """All that is needed, beside its weights, to rebuild a pretrained transformer and feed it."""

    tokenizer_json: str
    start: int  # the ids of three special pieces
    end: int
    unknown: int
    n_pieces: int
    n_positions: int
    layers: int
    size: int
    inner_size: int
    heads: int
    epsilon: float


def describe_bert(name: str) -> Bert:
    config = read_json(name, "config.json")
    _require_supported(name, config)
    shapes = {_our_name(key): shape for key, shape in read_shapes(name, _our_name).items()}
    if "layer_0/expand/W" not in shapes:
        raise DataError(f"{name}: found no weights in safetensors form; choose another model")
    pieces = WordPieces(load_tokenizer(name).to_str())
    inner_size, size = shapes["layer_0/expand/W"]
    return Bert(
        pieces.tokenizer_json,
        start=_special(name, pieces, "[CLS]", "<s>"),
        end=_special(name, pieces, "[SEP]", "</s>"),
        unknown=_special(name, pieces, "[UNK]", "<unk>"),
        n_pieces=shapes["pieces"][0],
        n_positions=shapes["positions"][0] - _unused_positions(config),
        layers=sum(key.endswith("expand/W") for key in shapes),
        size=size,
        inner_size=inner_size,
        heads=config.get("num_attention_heads") or config["n_heads"],
        epsilon=config.get("layer_norm_eps", 1e-12),
    )


def read_bert_weights(name: str) -> dict[str, np.ndarray]:
    """A value for each variable of `model/bert.py`, by its name there."""
    weights = {}
    for key, value in read_weights(name, _our_name).items():
        ours = _our_name(key)
        weights[ours] = value.T if ours.endswith("/W") else value  # PyTorch keeps [out, in]
    positions = weights["positions"][_unused_positions(read_json(name, "config.json")) :]
    # All text is in the first segment, whose one vector can join every position's.
    weights["positions"] = positions + weights.pop("segment", [0])[0]
    return weights


def _unused_positions(config: dict) -> int:
    return config["pad_token_id"] + 1 if "roberta" in config["model_type"] else 0


def _special(name: str, pieces: WordPieces, *spellings: str) -> int:
    for spelling in spellings:
        if (piece := pieces.tokenizer.token_to_id(spelling)) is not None:
            return piece
    raise DataError(f"{name}: its tokenizer has no {' or '.join(spellings)}; choose another model")


def _require_supported(name: str, config: dict) -> None:
    if not config:
        raise DataError(
            f"{name}: no such model folder or hub model; check the name and the network"
        )
    family = config.get("model_type")
    activation = config.get("hidden_act", config.get("activation", "gelu"))
    positions = config.get("position_embedding_type", "absolute")
    if family not in FAMILIES:
        problem = f"the architecture {family!r}"
    elif (activation, positions) != ("gelu", "absolute"):
        problem = f"{family} with {activation} activation and {positions} positions"
    else:
        return
    raise DataError(f"{name}: {problem} is not supported; choose a plain {', '.join(FAMILIES)}")


def _our_name(key: str) -> str:
    """Empty for a tensor that a tagger has no use for."""
    module, _, part = key.rpartition(".")
    for pattern, scope in _SCOPES.items():
        if match := re.search(f"(?:{pattern})$", module):
            if module.endswith("_embeddings"):
                return scope
            variable = "b" if part in ("bias", "beta") else "gain" if "norm" in scope else "W"
            return f"{match.expand(scope)}/{variable}"
    return ""
