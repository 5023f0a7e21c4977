"""A study's corpora: read once, and cut into folds and shares."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ner.corpus.reading import ReadOptions, read
from ner.corpus.sentence import Corpus
from ner.errors import DataError
from ner.runs.inputs import Inputs, sample_file
from ner.runs.splits import Splits

STRETCHES = 20  # of neighbouring sentences in a fold; neighbours share their names


@dataclass(frozen=True)
class Data:
    """The corpora as they were read, and as a run on all of them splits them."""

    corpora: dict[str, Any]  # to stand in for the files among a run's sources
    whole: Splits

    @classmethod
    def read(cls, inputs: Inputs, feature_columns: tuple[str, ...] = ()) -> Data:
        options = inputs.reading | ReadOptions(feature_columns=feature_columns)
        if not (inputs.train or inputs.teacher):
            has_dev = inputs.dev is not None or inputs.held_out is not None
            dev = inputs.dev if has_dev else read(sample_file("dev.conll"))
            inputs = replace(inputs, train=[read(sample_file("train.conll"))], dev=dev)
        corpora: dict[str, Any] = {"train": [read(part, **options) for part in inputs.train]}
        for split in ("dev", "test"):
            if (source := getattr(inputs, split)) is not None:
                corpora[split] = read(source, **options)
        return cls(corpora, Splits.read(replace(inputs, **corpora), feature_columns))

    def sources(self, fold: int | None, folds: int, share: float, seed: int) -> dict[str, Any]:
        """One run's corpora. The dev data is set aside first, so all shares face the same."""
        if fold is None and share == 1:
            return self.corpora
        train, dev = self.whole.train, self.whole.dev
        if fold is not None:
            train, dev = split_fold(train, fold, folds)
        train = share_of(train, share, seed)
        return self.corpora | {"train": [train], "dev": dev, "held_out": None}


def split_fold(corpus: Corpus, fold: int, folds: int) -> tuple[Corpus, Corpus]:
    """The training and dev data of a fold. A sentence and its repetitions stay together."""
    distinct = dict.fromkeys(tuple(sentence.tokens) for sentence in corpus)
    if len(distinct) < folds:
        raise DataError(f"{corpus.source} has too few sentences for {folds} folds; lower --folds")
    stretch = max(1, len(distinct) // (folds * STRETCHES))
    held = {tokens for index, tokens in enumerate(distinct) if index // stretch % folds == fold}
    train = [sentence for sentence in corpus if tuple(sentence.tokens) not in held]
    dev = [sentence for sentence in corpus if tuple(sentence.tokens) in held]
    name = f"fold {fold} of {corpus.source}"
    return replace(corpus, sentences=train), replace(corpus, sentences=dev, source=name)


def share_of(corpus: Corpus, share: float, seed: int) -> Corpus:
    """Random sentences, in their order. For one seed, a larger share holds a smaller one."""
    count = max(1, round(share * len(corpus)))
    drawn = np.random.default_rng(seed).permutation(len(corpus))[:count].tolist()
    return replace(corpus, sentences=[corpus.sentences[index] for index in sorted(drawn)])
