"""PyTorch's side of training: its own layers, time-major, length-sorted batches and fused Adam.

It borrows our batching, vocabulary and vectors, so that both sides learn from the same arrays.
"""

from itertools import islice
from typing import Any

import numpy as np

import ner
from benchmarks.processes import Side, timed
from ner.config import Config
from ner.features.characters import Characters
from ner.features.feature import Sources
from ner.features.featurizer import Featurizer, load_and_preprocess_data
from ner.features.vectors.frozen import FrozenVectors
from ner.features.words import Words
from ner.preprocessing.batching import Examples


def _assignment_model(featurizer: Featurizer) -> tuple[Any, Any]:
    """The same sizes as ours. PyTorch's RNN has tanh for the sigmoid, at the same cost."""
    import torch
    from torch import nn

    words = featurizer.feature(Words)
    assert words
    config = featurizer.config
    embed = nn.Embedding.from_pretrained(torch.tensor(words.first_table), freeze=False)
    layer = {"rnn": nn.RNN, "gru": nn.GRU}[config.cell]
    recurrent = layer(6 * config.embed_size, config.hidden_size)
    output = nn.Linear(config.hidden_size, len(featurizer.tagset.tags))
    model = nn.ModuleList([embed, recurrent, output])

    def run(batch: dict) -> Any:
        hidden, _ = recurrent(embed(batch["ids"][batch["words"]]).flatten(2))
        logits = output(nn.functional.dropout(hidden, config.dropout, model.training))
        if not model.training:
            return logits.argmax(2).T.tolist()
        gold = torch.where(batch["mask"], batch["labels"], -100)
        return nn.functional.cross_entropy(logits.flatten(0, 1), gold.flatten())

    return model, run


def _bilstm_crf(featurizer: Featurizer) -> tuple[Any, Any]:
    """A character CNN and frozen vectors, 2 × 200 LSTM units, and the package pytorch-crf."""
    import torch
    from torch import nn
    from torchcrf import CRF

    characters, vectors = featurizer.feature(Characters), featurizer.feature(FrozenVectors)
    assert characters and vectors
    n_tags = len(featurizer.tagset.tags)
    embed, convolve = nn.Embedding(len(characters.alphabet.rows), 30), nn.Conv1d(30, 50, 3)
    size = 50 + sum(source.table.shape[1] for source in vectors.sources)
    recurrent, output = nn.LSTM(size, 200, bidirectional=True), nn.Linear(400, n_tags)
    crf = CRF(n_tags)
    model = nn.ModuleList([embed, convolve, recurrent, output, crf])

    def run(batch: dict) -> Any:
        spelling = convolve(embed(batch["characters"]).transpose(1, 2)).amax(2)
        x = torch.cat([spelling, batch["vectors"]], 1)[batch["words"][:, :, 0]]
        hidden, _ = recurrent(nn.functional.dropout(x, 0.5, model.training))
        logits = output(nn.functional.dropout(hidden, 0.5, model.training))
        if not model.training:
            return crf.decode(logits, batch["mask"])
        return -crf(logits, batch["labels"], batch["mask"], reduction="mean")

    return model, run


def _tensors(examples: Examples, sentences: np.ndarray) -> dict:
    import torch

    batch = {name: torch.from_numpy(array) for name, array in examples.batch(sentences).items()}
    batch["labels"] = batch["labels"].long()
    return batch | {name: batch[name].transpose(0, 1) for name in ("mask", *examples.per_token)}


def epochs(train: str, dev: str, vectors: list[str], count: int, preset: str) -> Side:
    import torch

    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # as TensorFlow does; Adam's decaying moments are slow otherwise
    config, corpus = Config.create(preset, document_size=0), ner.read(train)
    featurizer = load_and_preprocess_data(config, corpus, Sources(vectors))
    examples = featurizer.labelled(corpus)
    model, run = (_bilstm_crf if config.decoder == "crf" else _assignment_model)(featurizer)
    optimizer = torch.optim.Adam(model.parameters(), config.learning_rate, fused=True)

    def learn(epoch: int) -> None:
        for sentences in examples.minibatches(32, "sentences", random=np.random.default_rng(epoch)):
            optimizer.zero_grad()
            run(_tensors(examples, sentences)).backward()
            optimizer.step()

    for epoch in range(1, count):
        yield {"seconds": timed(learn, [epoch])[0]}
    seconds, _ = timed(learn, [count])
    unseen, tags = featurizer.labelled(ner.read(dev)), {}
    model.eval()
    with torch.inference_mode():
        for sentences in unseen.minibatches(32, "sentences"):
            for s, path in zip(sentences, run(_tensors(unseen, sentences)), strict=True):
                tags[s] = featurizer.tagset.answer([*islice(path, unseen.lengths[s])])
    yield {"seconds": seconds, "tags": [tags[s] for s in sorted(tags)]}
