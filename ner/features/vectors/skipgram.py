"""Training skip-gram word vectors (Mikolov et al. 2013) on raw text, with gensim."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from ner.corpus.cutting import Cutter
from ner.errors import DataError, NerError, SettingsError
from ner.files import replacing

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SkipGram:
    """The settings of a training run."""

    dimension: int = 100
    window: int = 5
    min_count: int = 5
    epochs: int = 5
    workers: int = 1  # threads race for the weights, so only one gives the same vectors twice
    seed: int = 0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            low, high = (0, 2**32 - 1) if name == "seed" else (1, 10_000)
            if not low <= value <= high:
                raise SettingsError(f"--{name.replace('_', '-')} must be from {low} to {high:,}")


def train_vectors(lines: Iterable[str], output: Path, settings: SkipGram) -> None:
    """Write a word2vec file: binary if its name has `.bin`, compressed if it ends in `.gz`."""
    try:
        from gensim.models import Word2Vec
        from gensim.models.callbacks import CallbackAny2Vec
    except ImportError:
        raise NerError("embed needs gensim; run: python scripts/install_gensim.py") from None

    class Progress(CallbackAny2Vec):
        def on_epoch_end(self, model: Word2Vec) -> None:
            epochs.update()

    with replacing(output) as scratch, TemporaryDirectory() as folder:
        scratch.touch()  # an output that cannot be written should fail now, not after training
        corpus = Path(folder, "sentences.txt")
        _write_sentences(lines, corpus)
        model = Word2Vec(
            sg=1,
            vector_size=settings.dimension,
            window=settings.window,
            min_count=settings.min_count,
            workers=settings.workers,
            seed=settings.seed,
        )
        model.build_vocab(corpus_file=str(corpus))
        if len(model.wv) < 2:
            raise DataError(
                f"fewer than two words occur {settings.min_count} times; "
                "give more text or lower --min-count"
            )
        with tqdm(total=settings.epochs, unit="epoch", leave=False, disable=None) as epochs:
            model.train(
                corpus_file=str(corpus),
                total_words=model.corpus_total_words,
                epochs=settings.epochs,
                callbacks=[Progress()],
            )
        model.wv.save_word2vec_format(str(scratch.absolute()), binary=".bin" in output.suffixes)
    logger.info(f"{output}: {len(model.wv):,} words from {model.corpus_total_words:,} tokens")


def _write_sentences(lines: Iterable[str], path: Path) -> None:
    """Tokenize once, into a file that gensim's compiled code streams in every epoch."""
    cutter = Cutter()
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for line in tqdm(lines, unit=" lines", leave=False, disable=None):
            for sentence in cutter.split(line):
                print(" ".join([line[start:end] for start, end in sentence]), file=file)
