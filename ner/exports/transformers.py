"""A fine-tuned transformer as a folder that Hugging Face's Transformers loads.

All the families that we read compute the same, once RoBERTa's unused positions are cut off, so
each is written as a BERT.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save

from ner.corpus.schemes import BILOU, BIOES
from ner.errors import ModelError
from ner.features.bert.classifier import OUR_TAGS
from ner.features.bert.feature import Transformer
from ner.features.bert.files import Bert
from ner.features.featurizer import Featurizer
from ner.features.hub import WordPieces
from ner.preprocessing.tagset import TagSet

FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")

_MODULES = {  # our scope: its name there
    "attention/query": "attention.self.query",
    "attention/key": "attention.self.key",
    "attention/value": "attention.self.value",
    "attention/output": "attention.output.dense",
    "norm_1": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "norm_2": "output.LayerNorm",
}
_AS_BIO = {"S-": "B-", "U-": "B-", "E-": "I-", "L-": "I-"}


def require_writable(featurizer: Featurizer) -> Bert:
    """Transformers' classifier is a pretrained model and a softmax, with nothing else."""
    config, transformer = featurizer.config, featurizer.feature(Transformer)
    others = [feature.name for feature in featurizer.features if feature is not transformer]
    if not transformer:
        problem = "no pretrained transformer"
    elif others:
        problem = f"further features ({', '.join(others)})"
    elif (config.encoder, config.decoder) != ("none", "softmax"):
        problem = f"--encoder {config.encoder} and --decoder {config.decoder}"
    else:
        return transformer.bert
    raise ModelError(
        f"Transformers has no class for this model, which has {problem}; export it as ONNX, "
        "or train --preset bert with --encoder none and --decoder softmax"
    )


def transformers_files(
    featurizer: Featurizer, weights: Mapping[str, np.ndarray], words: Sequence[str]
) -> dict[str, bytes]:
    """Each file's content. The tokenizer is tried on `words`."""
    bert = require_writable(featurizer)
    tokenizer, ours = _first_layout(bert), WordPieces(bert.tokenizer_json)
    if WordPieces(json.dumps(tokenizer))(words) != ours(words):
        raise ModelError("this model's tokenizer cannot be written for Transformers; use ONNX")
    spell = ours.tokenizer.id_to_token
    pads = [pad for pad in ("[PAD]", "<pad>") if ours.tokenizer.token_to_id(pad) is not None]
    tokenizer_config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_max_length": bert.n_positions,
        "cls_token": spell(bert.start),
        "sep_token": spell(bert.end),
        "unk_token": spell(bert.unknown),
        "pad_token": pads[0] if pads else spell(bert.end),
    }
    documents = {
        "config.json": _config(bert, featurizer.tagset),
        "tokenizer.json": tokenizer,
        "tokenizer_config.json": tokenizer_config,
    }
    files = {name: json.dumps(content, indent=1).encode() for name, content in documents.items()}
    return files | {"model.safetensors": save(_tensors(bert, weights), {"format": "pt"})}


def is_transformers_export(folder: Path) -> bool:
    config = folder / "config.json"
    return config.is_file() and f'"{OUR_TAGS}"'.encode() in config.read_bytes()


def _config(bert: Bert, tagset: TagSet) -> dict[str, Any]:
    labels = tagset.tags
    if tagset.inner in (BIOES, BILOU):  # the pipeline would end an entity at every S-, E- or L-
        labels = [_AS_BIO.get(tag[:2], tag[:2]) + tag[2:] for tag in labels]
    return {
        "architectures": ["BertForTokenClassification"],
        "model_type": "bert",
        "vocab_size": bert.n_pieces,
        "max_position_embeddings": bert.n_positions,
        "type_vocab_size": 1,
        "num_hidden_layers": bert.layers,
        "hidden_size": bert.size,
        "intermediate_size": bert.inner_size,
        "num_attention_heads": bert.heads,
        "hidden_act": "gelu",
        "layer_norm_eps": bert.epsilon,
        "id2label": dict(enumerate(labels)),
        "label2id": {label: labels.index(label) for label in labels},
        OUR_TAGS: dict(enumerate(tagset.tags)),
    }


def _tensors(bert: Bert, weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    at = "model/features/bert"
    tensors = {
        "bert.embeddings.word_embeddings.weight": weights[f"{at}/pieces"],
        "bert.embeddings.position_embeddings.weight": weights[f"{at}/positions"],
        "bert.embeddings.token_type_embeddings.weight": np.zeros((1, bert.size), np.float32),
    }
    modules = {f"{at}/norm": "bert.embeddings.LayerNorm", "model/output": "classifier"}
    for n in range(bert.layers):
        modules |= {
            f"{at}/layer_{n}/{a}": f"bert.encoder.layer.{n}.{b}" for a, b in _MODULES.items()
        }
    for scope, module in modules.items():
        weight = weights[f"{scope}/gain"] if "norm" in scope else weights[f"{scope}/W"].T
        tensors[f"{module}.weight"] = np.ascontiguousarray(weight)
        tensors[f"{module}.bias"] = weights[f"{scope}/b"]
    return tensors


def _first_layout(bert: Bert) -> dict[str, Any]:
    """Its `tokenizer.json` in version 1.0, since Transformers' tokenizers cannot read a later."""
    new = json.loads(bert.tokenizer_json)
    splitter, decoder = new["pre_tokenizer"], new["decoder"]
    framing: dict[str, Any] = {"type": "BertProcessing"}
    if new["model"].pop("byte_level", False):
        splitter = decoder = {"type": "ByteLevel", "add_prefix_space": True, "trim_offsets": True}
        framing = splitter | {"type": "RobertaProcessing"}
    elif marker := new.get("piece_normalizer"):
        decoder = {"type": "Metaspace", "replacement": marker.get("replacement", "▁")}
        decoder |= {"prepend_scheme": "always", "split": True}
        splitter = {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, decoder]}
    spell = WordPieces(bert.tokenizer_json).tokenizer.id_to_token
    ends = {"cls": [spell(bert.start), bert.start], "sep": [spell(bert.end), bert.end]}
    for token in new["added_tokens"]:
        token.pop("control", None)
    return {
        "version": "1.0",
        "added_tokens": new["added_tokens"],
        "normalizer": new["normalizer"],
        "pre_tokenizer": splitter,
        "post_processor": framing | ends,
        "decoder": decoder,
        "model": new["model"],
    }
