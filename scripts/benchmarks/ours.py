"""This project's side of each job. TensorFlow is imported only by those that need it."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np

import ner
from benchmarks.processes import Answer, Sentences, Side, passes, timed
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


def _trainer(config: Config, train: Corpus, dev: Corpus, vectors: list[str]) -> Trainer:
    from ner.training.trainer import Trainer

    return Trainer(load_and_preprocess_data(config, train, Sources(vectors)), train, dev)


def epochs(train: str, dev: str, vectors: list[str], count: int, **settings: Any) -> Side:
    """The real training loop, with its batching and TensorBoard's records."""
    from ner.training.summaries import Summaries

    config = Config.create(**(WITH_FROZEN_VECTORS if vectors else {}) | settings)
    trainer = _trainer(config, ner.read(train), ner.read(dev), vectors)
    with TemporaryDirectory() as scratch:
        summaries = Summaries(Path(scratch), config, trainer.session.graph, [])
        for epoch in range(1, count + 1):
            with summaries.of(range(epoch, epoch + 1), trainer.schedule.batches):
                for update in trainer.run_epoch(epoch, summaries.step):
                    summaries.add_update(update)
                answer: Answer = {"seconds": summaries.end_training()["train_seconds"]}
            if epoch == count:
                answer["tags"] = [sentence.tags for sentence in trainer.evaluate()[0]]
            yield answer


def tag_tokens(model: str, sentences: Sentences) -> Side:
    yield from passes(ner.load(model).tag_tokens, [sentences], "tags")


def tag_documents(model: str, path: str) -> Side:
    """The same, from a corpus that tells which sentences make a document."""
    yield from passes(ner.load(model).tag_tokens, [ner.read(path)], "tags")


def tag_texts(model: str, texts: list[str]) -> Side:
    tagger = ner.load(model)
    yield from passes(lambda texts: list(tagger.tag_many(texts)), [texts])


def tag_singly(model: str, texts: list[str]) -> Side:
    yield from passes(ner.load(model).tag, texts)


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

    return {"dtype": product_type("auto", training=True).name}


def score(gold: Sentences, guess: Sentences, as_corpora: bool) -> Side:
    """From lists of tags, as seqeval gets them, or from corpora, as training has them."""
    both = [ner.read(zip(gold, t, strict=True)) if as_corpora else t for t in (gold, guess)]
    yield from passes(lambda pair: ner.score(*pair).summary(), [both])


def read_corpus(path: str) -> Answer:
    return {"seconds": timed(ner.read, [path])[0]}


def read_vectors(path: str, words: list[str]) -> Answer:
    extra = Config().extra_vectors
    return {"seconds": timed(lambda p: load_frozen_vectors(words, Sources([p]), extra), [path])[0]}
