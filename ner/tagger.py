"""A trained tagger: a graph, its session, and the ways to ask it for tags."""

import math
import os
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ner.config import Config
from ner.corpus.schemes import Span
from ner.corpus.sentence import Corpus
from ner.corpus.text import MAX_LINE_CHARACTERS, MAX_SENTENCE_TOKENS, TOO_MANY_TOKENS
from ner.corpus.tokenization import split_sentences
from ner.errors import DataError, SettingsError
from ner.features.bert.classifier import is_hub_model, load_classifier
from ner.features.featurizer import Featurizer
from ner.features.storage import from_arrays, to_arrays
from ner.model.backend import new_graph, tf
from ner.model.bert import PIECES_AT_ONCE
from ner.model.checkpoints import Variables
from ner.model.lattice import IMPOSSIBLE
from ner.model.network import TaggingNetwork
from ner.model.session import new_session
from ner.preprocessing.batching import Batch, Examples
from ner.runs.folder import RunFolder

BATCH_TOKENS = 8192  # large, since what depends on a word alone is done once for each batch
BATCH_TAG_PAIRS = 2**24
CHUNK_CHARACTERS = 200_000  # `tag_many` reads this far ahead
MAX_N_BEST = 1000

OnBatch = Callable[[tf.Session, Batch], Sequence[np.ndarray]]


@dataclass(frozen=True)
class Entity:
    """`text` is the input's `[start:end]`; `confidence` is the probability of exactly this span."""

    start: int
    end: int
    label: str
    text: str
    confidence: float


class Tagger:
    """Get one from `ner.train` or `ner.load`. Threads may share it, and it can be pickled."""

    def __init__(self, network: TaggingNetwork, variables: Variables, session: tf.Session) -> None:
        self.network, self.variables, self.session = network, variables, session
        self.featurizer = network.featurizer
        self.config = network.config
        self.source: str | None = None  # the run folder or hub model that it was loaded from
        weakref.finalize(self, session.close)

    @classmethod
    def _build(cls, featurizer: Featurizer) -> "Tagger":
        with new_graph() as graph:
            network = TaggingNetwork(featurizer)
            variables = Variables(network.variables)
        return cls(network, variables, new_session(graph, large=bool(featurizer.bert)))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Tagger":
        """The best model of a run folder, or a hub's token classifier by its name or folder."""
        if is_hub_model(path):
            tagger = cls._with_weights(*load_classifier(os.fspath(path)))
        else:
            folder = RunFolder.existing(path)
            tagger = cls._build(folder.featurizer())
            folder.load_best(partial(tagger.variables.restore, tagger.session))
        tagger.source = os.fspath(path)
        return tagger

    @classmethod
    def _with_weights(cls, featurizer: Featurizer, weights: dict) -> "Tagger":
        tagger = cls._build(featurizer)
        tagger.variables.assign(tagger.session, weights)
        return tagger

    @classmethod
    def _unpickle(cls, config: Config, arrays: dict, weights: dict) -> "Tagger":
        return cls._with_weights(from_arrays(config, arrays), weights)

    def __reduce__(self) -> tuple:
        parts = self.config, to_arrays(self.featurizer), self.weights()
        return self._unpickle, parts, {"source": self.source}

    def __repr__(self) -> str:
        return f"<Tagger {self.config.preset}: {', '.join(self.labels)}>"

    @property
    def labels(self) -> list[str]:
        """The entity types, or other labels, that it was trained on."""
        return list(self.featurizer.tagset.labels)

    def weights(self) -> dict[str, np.ndarray]:
        """The model's variables by name."""
        return self.variables.read(self.session)

    def tag(self, text: str) -> list[Entity]:
        """The entities in raw text."""
        return self._find_entities([_checked_text(text)])[0]

    def tag_many(self, texts: Iterable[str]) -> Iterator[list[Entity]]:
        """`tag` for each text, lazily and in order. It is much faster than a call for each."""
        if isinstance(texts, str):
            raise DataError("tag_many takes many texts; for a single one, use tag")
        chunk, size = [], 0
        for text in texts:
            chunk.append(_checked_text(text))
            size += len(text) + 10  # empty texts must fill a chunk too
            if size >= CHUNK_CHARACTERS:
                yield from self._find_entities(chunk)
                chunk, size = [], 0
        yield from self._find_entities(chunk)

    def tag_tokens(self, sentences: Iterable[Sequence[str]]) -> list[list[str]]:
        """A list of tags for each list of tokens, in the scheme of the training data."""
        return self._predict(self._featurize(sentences))

    def tag_corpus(self, corpus: Corpus) -> Corpus:
        """The same sentences under this tagger's tags. Only here are their documents known."""
        examples = self._featurize((sentence.tokens for sentence in corpus), corpus.documents())
        return corpus.with_tags(self._predict(examples), self.featurizer.tagset.outer)

    def n_best(
        self, sentences: Iterable[Sequence[str]], n: int
    ) -> list[list[tuple[list[str], float]]]:
        """For each sentence, up to `n` tag sequences and their probabilities, the best first."""
        if not 1 <= n <= MAX_N_BEST:
            raise SettingsError(f"--n-best must be from 1 to {MAX_N_BEST}, not {n}")
        answer, examples = self.featurizer.tagset.answer, self._featurize(sentences)
        if examples.lengths.max(initial=0) * n > MAX_SENTENCE_TOKENS * 5:
            raise DataError(f"a sentence is too long for its {n} best; lower --n-best or split it")

        def alternatives(steps: list, log_probs: list) -> list[tuple[list[str], float]]:
            if not steps:
                return [([], 1.0)]
            paths = zip(zip(*steps, strict=True), log_probs[0], strict=True)
            return [(answer(path), _probability(p)) for path, p in paths if p > IMPOSSIBLE / 2]

        run = partial(self.network.n_best_on_batch, n=n)
        return self._per_sentence(examples, run, alternatives, cost=n)

    def evaluate(self, examples: Examples) -> tuple[list[list[str]], float]:
        """The tags of labelled, featurized sentences, and the loss per token."""
        answer, run = self.featurizer.tagset.answer, self.network.evaluate_on_batch
        results = self._per_sentence(examples, run, lambda path, loss: (answer(path), sum(loss)))
        loss = sum(loss for _, loss in results) / int(examples.lengths.sum())
        return [tags for tags, _ in results], loss

    def _predict(self, examples: Examples) -> list[list[str]]:
        answer = self.featurizer.tagset.answer
        return self._per_sentence(examples, self.network.predict_on_batch, answer)

    def _find_entities(self, texts: list[str]) -> list[list[Entity]]:
        def with_confidence(path: list[int], shares: list[float]) -> list[tuple[Span, float]]:
            spans = self.featurizer.tagset.spans(path)
            return [(span, _probability(sum(shares[span.start : span.end]))) for span in spans]

        sentences = [
            (n, offsets) for n, text in enumerate(texts) for offsets in split_sentences(text)
        ]
        tokens = ([texts[n][a:b] for a, b in offsets] for n, offsets in sentences)
        examples = self._featurize(tokens, documents=[n for n, _ in sentences])
        results = self._per_sentence(examples, self.network.spans_on_batch, with_confidence)
        entities: list[list[Entity]] = [[] for _ in texts]
        for (n, offsets), spans in zip(sentences, results, strict=True):
            for (first, stop, label), confidence in spans:
                start, end = offsets[first][0], offsets[stop - 1][1]
                entities[n].append(Entity(start, end, label, texts[n][start:end], confidence))
        return entities

    def _featurize(
        self, sentences: Iterable[Sequence[str]], documents: Sequence[int] = ()
    ) -> Examples:
        sentences = list(sentences)
        if any(isinstance(sentence, str) for sentence in sentences):
            raise DataError("each sentence must be a list of tokens; for raw text, use tag")
        if any(len(sentence) > MAX_SENTENCE_TOKENS for sentence in sentences):
            raise DataError(TOO_MANY_TOKENS)
        return self.featurizer.featurize(sentences, documents)

    def _per_sentence(
        self, examples: Examples, on_batch: OnBatch, finish: Callable[..., Any], cost: int = 1
    ) -> list:
        """For each sentence, `finish` of its part of the [B, T, ...] arrays from `on_batch`."""
        tag_pairs = len(self.featurizer.tagset.tags) ** 2  # Viterbi's room for each sentence
        size = min(
            PIECES_AT_ONCE if self.featurizer.bert else BATCH_TOKENS, BATCH_TAG_PAIRS // tag_pairs
        )
        batches = examples.minibatches(max(1, size // cost), "tokens")
        results: list = [None] * len(examples.lengths)

        def run(sentences: np.ndarray) -> None:
            arrays = [array.tolist() for array in on_batch(self.session, examples.batch(sentences))]
            lengths = examples.lengths[sentences].tolist()
            for index, length, *rows in zip(sentences.tolist(), lengths, *arrays, strict=True):
                results[index] = finish(*[row[:length] for row in rows])

        if len(batches) == 1:
            run(batches[0])
        else:
            with ThreadPoolExecutor(2) as threads:  # the session runs two operations at once
                list(threads.map(run, batches))
        return results


def _probability(log_probability: float) -> float:
    return min(1.0, math.exp(log_probability))


def _checked_text(text: str) -> str:
    if not isinstance(text, str):
        raise DataError(f"expected text, not {type(text).__name__}; for tokens, use tag_tokens")
    if len(text) > MAX_LINE_CHARACTERS:
        raise DataError(f"a text of more than {MAX_LINE_CHARACTERS:,} characters; split it")
    return text
