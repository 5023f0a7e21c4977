"""Fine-tuning and tagging with the `bert` preset, against Transformers on PyTorch.

Both use the same model and precision and make the same number of updates, after a warm-up that
leaves out compilation. Both read single sentences, so that both do the same work.
"""

import math
import os
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.transformers_peer import ask
from ner.config import Config
from ner.corpus.reading import read
from ner.model.bert import product_type
from ner.model.learning import Step
from ner.preprocessing.featurizer import load_and_preprocess_data
from ner.training import Trainer

SENTENCES = 1200


def measure(data_dir: Path) -> list[tuple[str, str, float, float]]:
    train, dev = (read(data_dir / "conll2003" / name) for name in ("eng.train", "eng.testa"))
    train = replace(train, sentences=train.sentences[:SENTENCES])
    text = [sentence.tokens for sentence in dev.sentences[:SENTENCES]]
    config = Config.create("bert", context=False)
    featurizer, weights = load_and_preprocess_data(config, train)
    trainer = Trainer(featurizer, train, train)
    trainer.weights.assign(trainer.session, weights)
    examples = trainer.examples
    batches = examples.minibatches(config.batch_size, "tokens", random=np.random.default_rng(0))

    def learn(batches: list[np.ndarray]) -> None:
        for number, sentences in enumerate(batches):
            step = Step(number, 5e-5, examples.lengths[sentences].sum())
            trainer.network.train_on_batch(trainer.session, examples.batch(sentences), step)

    learn(batches[:2])
    trainer.tagger.tag_tokens(text[:64])
    started = time.perf_counter()
    learn(batches)
    trained = time.perf_counter()
    trainer.tagger.tag_tokens(text)
    ours = trained - started, time.perf_counter() - trained

    dtype = product_type(config.precision).name
    labels = np.split(examples.per_token["labels"], examples.starts[1:])
    theirs = ask(
        os.environ.get("PEER_PYTHON", "peer/bin/python"),
        "seconds",
        name=config.pretrained,
        train=[sentence.tokens for sentence in train],
        labels=[part.tolist() for part in labels],
        text=text,
        dtype=dtype,
        batch_size=math.ceil(SENTENCES / len(batches)),
    )
    jobs = (f"bert, {job} {SENTENCES:,} sentences" for job in ("fine-tuning on", "tagging"))
    peer = f"Transformers, {dtype}"
    return [(job, peer, our, their) for job, our, their in zip(jobs, ours, theirs, strict=True)]
