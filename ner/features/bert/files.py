"""A BERT-family model's description and weights, under the names of our own layers."""

import re
from dataclasses import dataclass

import numpy as np

from ner.errors import DataError
from ner.features.hub import (
    WordPieces,
    announce,
    load_tokenizer,
    read_json,
    read_shapes,
    read_weights,
)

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
_SIZES = {  # ours: its key in the config of BERT, and of DistilBERT
    "n_pieces": ("vocab_size",),
    "n_positions": ("max_position_embeddings",),
    "layers": ("num_hidden_layers", "n_layers"),
    "size": ("hidden_size", "dim"),
    "inner_size": ("intermediate_size", "hidden_dim"),
    "heads": ("num_attention_heads", "n_heads"),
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
    announce(name)
    shapes = {_our_name(key): shape for key, shape in read_shapes(name, _our_name).items()}
    sizes = _sizes(name, config, shapes)
    pieces = WordPieces(load_tokenizer(name).to_str())
    if pieces.tokenizer.get_vocab_size() > sizes["n_pieces"]:
        raise _damaged(name, "its tokenizer has more pieces than its table has rows")
    sizes["n_positions"] -= _unused_positions(config)
    return Bert(
        pieces.tokenizer_json,
        start=_special(name, pieces, "[CLS]", "<s>"),
        end=_special(name, pieces, "[SEP]", "</s>"),
        unknown=_special(name, pieces, "[UNK]", "<unk>"),
        epsilon=config.get("layer_norm_eps", 1e-12),
        **sizes,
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


def _sizes(name: str, config: dict, shapes: dict[str, list[int]]) -> dict[str, int]:
    """The sizes of the weights, which must be all there, and as the config says."""
    no_shape = [0, 0]
    sizes = {
        "n_pieces": shapes.get("pieces", no_shape)[0],
        "n_positions": shapes.get("positions", no_shape)[0],
        "layers": max(1, sum(key.endswith("expand/W") for key in shapes)),
        "size": shapes.get("pieces", no_shape)[-1],
        "inner_size": shapes.get("layer_0/expand/W", no_shape)[0],
        "heads": 0,
    }
    for size, keys in _SIZES.items():
        stated = next((config[key] for key in keys if key in config), sizes[size])
        if not isinstance(stated, int) or (size != "heads" and stated != sizes[size]):
            problem = (
                f"config.json gives {keys[0]} as {stated!r}, but the weights have {sizes[size]}"
            )
            raise _damaged(name, problem)
        sizes[size] = stated
    for tensor, shape in _expected_shapes(sizes).items():
        if shapes.get(tensor) != shape:
            raise _damaged(name, f"the weights for {tensor} are missing, or of another shape")
    if sizes["heads"] < 1 or sizes["size"] % sizes["heads"]:
        raise _damaged(name, "config.json has no fitting num_attention_heads")
    return sizes


def _expected_shapes(sizes: dict[str, int]) -> dict[str, list[int]]:
    H, inner = sizes["size"], sizes["inner_size"]
    shapes = {"pieces": [sizes["n_pieces"], H], "positions": [sizes["n_positions"], H]}
    scopes = (f"layer_{n}/{scope}" for n in range(sizes["layers"]) for scope in _LAYERS.values())
    for scope in ("norm", *scopes):
        outputs = inner if scope.endswith("expand") else H
        inputs = inner if scope.endswith("contract") else H
        shapes[f"{scope}/b"] = [outputs]
        shapes |= {f"{scope}/gain": [H]} if "norm" in scope else {f"{scope}/W": [outputs, inputs]}
    return shapes


def _damaged(name: str, problem: str) -> DataError:
    return DataError(f"{name} is damaged ({problem}); fetch the whole model again")


def _unused_positions(config: dict) -> int:
    return config.get("pad_token_id", 1) + 1 if "roberta" in config["model_type"] else 0


def _special(name: str, pieces: WordPieces, *spellings: str) -> int:
    for spelling in spellings:
        if (piece := pieces.tokenizer.token_to_id(spelling)) is not None:
            return piece
    raise DataError(f"{name}: its tokenizer has no {' or '.join(spellings)}; choose another model")


def _require_supported(name: str, config: dict) -> None:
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
