"""Named choices of features, encoder and decoder: where each differs from `Config`'s defaults."""

from typing import Any


def _around(attribute: str, reach: int) -> list[str]:
    return [f"{attribute}[{offset}]" for offset in range(-reach, reach + 1)]


_SUFFIXES = [f"shape[0]+suffix{size}[0]" for size in (1, 2, 3)]
HMM_TEMPLATES = ("shape[0]", *_SUFFIXES, "lower[0]", "word[0]")

_HAND_MADE = {
    "encoder": "none",
    "embed_size": 0,
    "window_size": 0,
    "tune_vectors": False,
    "scheme": "bioes",
    "templates": (
        "word[0]",
        *_around("lower", 2),
        *_around("shape", 2),
        *(f"{affix}{size}[0]" for affix in ("prefix", "suffix") for size in (1, 2, 3, 4)),
        *("suffix3[-1]", "suffix3[1]", "pattern[0]", "case[0]", "digit[0]", "period[0]"),
        *("lower[-1]+lower[0]", "lower[0]+lower[1]", "lower[-1]+shape[0]", "shape[0]+lower[1]"),
        *("shape[-1]+shape[0]", "shape[0]+shape[1]", "shape[-1]+shape[0]+shape[1]"),
    ),
    "optimizer": "adagrad",
    "learning_rate": 0.1,
    "dropout": 0.0,
    "input_dropout": 0.3,
    "min_batches": 40,
    "min_epochs": 20,
    "min_updates": 500,
    "patience": 4,
}

_FROM_SCRATCH = {
    "embed_scale": 0.3,
    "vocab_size": 5000,
    "window_size": 0,
    "tune_vectors": False,
    "zero_digits": True,
    "char_filters": 96,
    "document_size": 24,
    "hidden_size": 96,
    "layers": 2,
    "decoder": "crf",
    "scheme": "bioes",
    "learning_rate": 0.0015,
    "warmup_steps": 100,
    "half_life": 10.0,
    "weight_decay": 0.2,
    "averaging": 0.2,
    "max_grad_norm": 5.0,
    "input_dropout": 0.4,
    "inner_dropout": 0.2,
    "dropout": 0.2,
    "word_dropout": 0.1,
    "min_epochs": 20,
    "min_updates": 1500,
    "patience": 6,
}

# Beside frozen vectors, trained word embeddings only learn the training names by heart.
WITH_FROZEN_VECTORS: dict[str, Any] = {"vocab_size": 0, "embed_scale": 0.7}

# On a pretrained model, little data must teach the output layer quickly, and cannot teach BIOES's
# twice as many tags. On CoNLL-2003 these settings score a little lower.
LITTLE_DATA = 5000  # entities
PRETRAINED_ON_LITTLE_DATA: dict[str, Any] = {
    "scheme": "bio",
    "zero_output": True,
    "fresh_rate": 10.0,
    "warmup_steps": 25,
}

PRESETS: dict[str, dict[str, Any]] = {
    "window": {
        "encoder": "window",
        "hidden_size": 200,
        "batch_size": 2048,
        "batch_unit": "tokens",
        "min_batches": 50,
        "min_updates": 1000,
        "sort_batches": False,
    },
    "rnn": {},
    "gru": {"cell": "gru"},
    "hmm": {**_HAND_MADE, "decoder": "hmm", "templates": HMM_TEMPLATES},
    "memm": {**_HAND_MADE, "decoder": "memm"},
    "crf": {**_HAND_MADE, "decoder": "crf"},
    "bilstm-crf": {
        **_FROM_SCRATCH,
        "cell": "lstm",
        "bidirectional": True,
        "embed_size": 24,
        "hidden_size": 128,
        "layers": 1,
        "learning_rate": 0.003,
        "half_life": 8.0,
        "input_dropout": 0.0,
        "shared_dropout": 0.5,
        "inner_dropout": 0.15,
        "dropout": 0.4,
    },
    "idcnn": {**_FROM_SCRATCH, "encoder": "idcnn"},
    "transformer": {**_FROM_SCRATCH, "encoder": "transformer", "heads": 6, "inner_dropout": 0.15},
    "bert": {
        "pretrained": "auto",
        "embed_size": 0,
        "window_size": 0,
        "encoder": "none",
        "scheme": "bioes",
        "batch_size": 1024,
        "batch_unit": "tokens",
        "min_batches": 60,
        "recase": True,
        "frozen_share": 0.5,
        "min_epochs": 2,
        "min_updates": 350,
        "learning_rate": 1e-4,
        "max_grad_norm": 1.0,
        "warmup_steps": 40,
        "linear_decay": True,
        "weight_decay": 0.01,
        "dropout": 0.1,
        "inner_dropout": 0.1,
    },
}
