"""An epoch of the assignment's RNN and GRU: the tuned path, PyTorch, and the static graph.

All get the same sizes and the same batching code. Ours is the real training loop, with its progress
and TensorBoard records. The tuned path and PyTorch take turns, and each one's median counts.
"""

import statistics
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from ner.config import Config
from ner.corpus.reading import read
from ner.corpus.sentence import Corpus
from ner.preprocessing.batching import minibatches
from ner.preprocessing.featurizer import EMBEDDINGS, load_and_preprocess_data
from ner.summaries import Summaries
from ner.training import Trainer

ROUNDS = 5

Epoch = Callable[[int], float]  # from its number to its seconds


def measure(data_dir: Path) -> list[tuple[str, str, float, float]]:
    train, rows = read(data_dir / "assignment" / "train.conll"), []
    for preset in ("rnn", "gru"):
        config = Config.create(preset)
        sides = _ours(config, train), _pytorch(config, train)
        rounds = [[side(epoch) for side in sides] for epoch in range(1, ROUNDS + 1)]
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        static = _ours(Config.create(preset, unroll="static"), train)(1)
        rows.append((f"an epoch of {preset}", "PyTorch, length-sorted, fused Adam", ours, theirs))
        rows.append((f"an epoch of {preset}", "--unroll static", ours, static))
    return rows


def _ours(config: Config, train: Corpus) -> Epoch:
    featurizer, weights = load_and_preprocess_data(config, train)
    trainer = Trainer(featurizer, train, train)
    trainer.weights.assign(trainer.session, weights)

    def run(epoch: int) -> float:
        with TemporaryDirectory() as scratch:
            summaries = Summaries(Path(scratch), config, trainer.session.graph, epoch - 1)
            with summaries.epoch(epoch):
                return trainer.run_epoch(epoch, 0, summaries)["train_seconds"]

    return run


def _pytorch(config: Config, train: Corpus) -> Epoch:
    """PyTorch's own layers, time-major. Its RNN has tanh for the sigmoid, at the same cost."""
    torch.set_flush_denormal(True)  # as TensorFlow does; Adam's decaying moments are slow otherwise
    featurizer, weights = load_and_preprocess_data(config, train)
    examples = featurizer.featurize_corpus(train)
    embedding = torch.nn.Embedding.from_pretrained(torch.tensor(weights[EMBEDDINGS]), freeze=False)
    layer = {"rnn": torch.nn.RNN, "gru": torch.nn.GRU}[config.cell]
    recurrent = layer(examples.per_token["ids"].shape[1] * config.embed_size, config.hidden_size)
    output = torch.nn.Linear(config.hidden_size, len(featurizer.tagset.tags))
    model = torch.nn.ModuleList([embedding, recurrent, output])
    optimizer = torch.optim.Adam(model.parameters(), config.learning_rate, fused=True)

    def run(epoch: int) -> float:
        started, random = time.perf_counter(), np.random.default_rng(epoch)
        for sentences in minibatches(examples.lengths, config.batch_size, random=random):
            batch = examples.batch(sentences)
            ids = torch.from_numpy(batch["ids"]).transpose(0, 1)
            labels = torch.from_numpy(np.where(batch["mask"], batch["labels"], -100).T).long()
            hidden, _ = recurrent(embedding(ids).flatten(2))
            logits = output(torch.nn.functional.dropout(hidden, config.dropout))
            loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), labels.flatten())
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            loss.item()
        return time.perf_counter() - started

    return run
