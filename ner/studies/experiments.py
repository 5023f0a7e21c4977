"""Published experiments: their data, their settings and the figures to compare ours with."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Experiment:
    dataset: str  # a name in `datasets.DATASETS`
    files: Mapping[str, str]  # by split
    figures: tuple[str, ...]  # of `runs.figures`; the first is the one that was published
    published: Mapping[str, str]  # by preset
    settings: Mapping[str, Any] = field(default_factory=dict)
    vectors: tuple[str, ...] = ()  # hub models, for a data set that comes with no vectors
    without_vectors: tuple[str, ...] = ()  # presets
    domains: tuple[str, ...] = ("",)  # the folders that each hold such files
    peer: tuple[str, ...] = ()  # another system's name, then its figure for each domain
    note: str = ""
    epoch_curves: bool = False  # whether to draw the first run's loss


EXPERIMENTS = {
    "tiny": Experiment(
        "assignment",
        {"train": "tiny.conll", "dev": "tiny.conll"},
        ("last_f1", "last_loss"),
        {"rnn": "F1 54, loss 0.33 (Peng's post)"},
        {"batch_size": 140, "min_batches": 0, "epochs": 10, "unroll": "static"},
        epoch_curves=True,
    ),
    "assignment": Experiment(
        "assignment",
        {"train": "train.conll", "dev": "dev.conll"},
        ("dev_f1",),
        {
            "window": "83.2 (a public run; 81 required)",
            "rnn": "86.2 (a public run; 85 required)",
            "gru": "85.5 (a public run; 85 required)",
        },
    ),
    "conll2003": Experiment(
        "conll2003",
        {"train": "eng.train", "dev": "eng.testa", "test": "eng.testb"},
        ("test_f1", "dev_f1"),
        {
            "hmm": "",
            "memm": "85.5 (Stanford's MEMM)",
            "crf": "83.0 (Huang et al. 2015)",
            "bilstm-crf": "91.2 (Ma and Hovy 2016)",
            "idcnn": "90.5 (ID-CNN with a CRF)",
            "transformer": "",
        },
        vectors=("google-bert/bert-base-uncased",),
        without_vectors=("hmm", "memm", "crf"),  # hand-made features stand alone
    ),
    "crossner": Experiment(
        "crossner",
        {"train": "train.txt", "test": "test.txt"},
        ("test_f1",),
        dict.fromkeys(("bert", "bilstm-crf", "crf", "rnn"), ""),
        vectors=("google-bert/bert-base-uncased",),
        without_vectors=("bert", "crf", "rnn"),
        domains=("ai", "music", "politics"),
        peer=("Transformers, tuned", "62.4", "73.4", "71.2"),
        note=(
            " Ours use no dev data.\nThe last row is our measurement of Transformers: "
            "roberta-base, 20 epochs, batches of 8, AdamW at 5e-5,\n"
            "with 60 dev sentences to pick the epoch."
        ),
    ),
}
