"""This project's side of each job. TensorFlow is imported only by those that need it."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np

import ner
from benchmarks.processes import ROUNDS, Answer, Sentences, timed
from ner.cli import program
from ner.config import Config
from ner.corpus.sentence import Corpus
from ner.features.feature import Sources
from ner.features.featurizer import load_and_preprocess_data
from ner.features.vectors.frozen import load_frozen_vectors
from ner.presets import WITH_FROZEN_VECTORS

if TYPE_CHECKING:
    from ner.training.trainer import Trainer


def command(arguments: list[str]) -> Answer:
    try:
        program(arguments)
    except SystemExit as end:
        if end.code:
            raise
    return {}


def _trainer(config: Config, train: Corpus, dev: Corpus, vectors: list[str]) -> "Trainer":
    from ner.training.trainer import Trainer

    return Trainer(load_and_preprocess_data(config, train, Sources(vectors)), train, dev)


def epochs(train: str, dev: str, vectors: list[str], count: int, **settings: Any) -> Answer:
    """The real training loop, with its batching and TensorBoard's records."""
    from ner.training.summaries import Summaries

    config = Config.create(**(WITH_FROZEN_VECTORS if vectors else {}) | settings)
    trainer = _trainer(config, ner.read(train), ner.read(dev), vectors)
    seconds = []
    with TemporaryDirectory() as scratch:
        summaries = Summaries(Path(scratch), config, trainer.session.graph, [])
        for epoch in range(1, count + 1):
            with summaries.of(range(epoch, epoch + 1), trainer.schedule.batches):
                for update in trainer.run_epoch(epoch, summaries.step):
                    summaries.add_update(update)
                seconds.append(summaries.end_training()["train_seconds"])
    return {"seconds": np.median(seconds), "tags": [s.tags for s in trainer.evaluate()[0]]}


def tag_tokens(model: str, sentences: Sentences) -> Answer:
    seconds, tags = timed(ner.load(model).tag_tokens, [sentences] * ROUNDS)
    return {"seconds": seconds, "tags": tags}


def tag_texts(model: str, texts: list[str]) -> Answer:
    tagger = ner.load(model)
    return {"seconds": timed(lambda texts: list(tagger.tag_many(texts)), [texts] * ROUNDS)[0]}


def tag_singly(model: str, texts: list[str]) -> Answer:
    return {"seconds": timed(ner.load(model).tag, texts)[0]}


def fine_tune(name: str, train: list, text: Sentences, dtype: str) -> Answer:
    """One pass over `train`, then tagging `text`, sentence by sentence and as they are written."""
    from ner.model.learning import Step

    config = Config.create(
        pretrained=name, context=False, recase=False, precision=dtype, min_batches=0
    )
    trainer = _trainer(config, ner.read(train), ner.read(train[:1]), [])
    examples = trainer.examples
    batches = examples.minibatches(config.batch_size, "tokens", random=np.random.default_rng(0))

    def learn(batches: list[np.ndarray]) -> None:
        for number, sentences in enumerate(batches):
            step = Step(number, 5e-5)
            trainer.network.train_on_batch(trainer.session, examples.batch(sentences), step)

    learn(batches[:1])  # to warm up
    trainer.tagger.tag_tokens(text[:16])
    training, tagging = timed(learn, [batches])[0], timed(trainer.tagger.tag_tokens, [text])[0]
    return {"training": training, "tagging": tagging, "updates": len(batches)}


def native_precision() -> Answer:
    from ner.model.bert import product_type

    return {"dtype": product_type("auto").name}


def score(gold: Sentences, guess: Sentences) -> Answer:
    """From lists of tags, as seqeval gets them, and from corpora, as training has them."""
    corpora = [ner.read(zip(gold, tags, strict=True)) for tags in (gold, guess)]
    from_lists, _ = timed(lambda pair: ner.score(*pair).summary(), [(gold, guess)] * ROUNDS)
    from_corpora, _ = timed(lambda pair: ner.score(*pair).summary(), [corpora] * ROUNDS)
    return {"seconds": from_lists, "from_corpora": from_corpora}


def read_corpus(path: str) -> Answer:
    return {"seconds": timed(ner.read, [path])[0]}


def read_vectors(path: str, words: list[str]) -> Answer:
    extra = Config().extra_vectors
    return {"seconds": timed(lambda p: load_frozen_vectors(words, Sources([p]), extra), [path])[0]}
