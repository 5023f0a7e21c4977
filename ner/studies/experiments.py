"""Published experiments: their data, their settings and the figures to compare ours with."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Experiment:
    dataset: str  # a name in `datasets.DATASETS`
    files: Mapping[str, str]  # by split
    figures: tuple[str, ...]  # what is reported; the first is the one that was published
    published: Mapping[str, str]  # by preset
    settings: Mapping[str, Any] = field(default_factory=dict)
    vectors: tuple[str, ...] = ()  # hub models, for a data set that comes with no vectors


EXPERIMENTS = {
    "tiny": Experiment(
        "assignment",
        {"train": "tiny.conll", "dev": "tiny.conll"},
        ("last F1", "last loss"),
        {"rnn": "F1 54, loss 0.33 (Peng's post)"},
        {"batch_size": 140, "min_batches": 0, "epochs": 10, "unroll": "static"},
    ),
    "assignment": Experiment(
        "assignment",
        {"train": "train.conll", "dev": "dev.conll"},
        ("dev F1",),
        {
            "window": "83.2 (a public run; 81 required)",
            "rnn": "86.2 (a public run; 85 required)",
            "gru": "85.5 (a public run; 85 required)",
        },
    ),
    "conll2003": Experiment(
        "conll2003",
        {"train": "eng.train", "dev": "eng.testa", "test": "eng.testb"},
        ("test F1", "dev F1"),
        {
            "hmm": "",
            "memm": "85.5 (Stanford's MEMM)",
            "crf": "83.0 (Huang et al. 2015)",
            "bilstm-crf": "91.2 (Ma and Hovy 2016)",
            "idcnn": "90.5 (ID-CNN with a CRF)",
            "transformer": "",
        },
        vectors=("google-bert/bert-base-uncased",),
    ),
}
