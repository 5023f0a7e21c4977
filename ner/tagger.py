"""A trained tagger: the ways to ask a model for tags."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from typing import Any, Protocol

import numpy as np

from ner import machine
from ner.capacity import TEXT_TOKENS, Capacity, check_n_best
from ner.corpus.cutting.tokenization import Offsets
from ner.corpus.reading import Source, read
from ner.corpus.sentence import Corpus, Sentence
from ner.corpus.text import MAX_LINE_CHARACTERS, MAX_SENTENCE_TOKENS, TOO_MANY_TOKENS
from ner.errors import DataError
from ner.evaluation.notebook import entities_html
from ner.features.featurizer import Featurizer
from ner.preprocessing.answers import Answers
from ner.preprocessing.batching import Batch, Examples
from ner.preprocessing.taggings import Taggings, paths_of

CHUNK_CHARACTERS = 400_000  # `tag_many` reads this far ahead, and handles each word in it once
_NO_PATH = -1e20  # a log probability below this is that of a path which does not exist

Sentences = Iterable[Sequence[str] | Sentence]


class Runner(Protocol):
    """Something that runs a model's graph."""

    outputs: list[str]  # the names of what it can tell

    def prepare(self, examples: Examples) -> Examples: ...  # with what all batches share

    def predict_on_batch(self, batch: Batch, outputs: Sequence[str]) -> list[np.ndarray]: ...

    def weights(self) -> dict[str, np.ndarray]: ...


@dataclass(frozen=True)
class Entity:
    """`text` is the input's `[start:end]`; `confidence` is the probability of exactly this span."""

    start: int
    end: int
    label: str
    text: str
    confidence: float

    def as_dict(self) -> dict[str, Any]:
        """The five fields by name, as the verb `tag` prints them."""
        return asdict(self)


class Entities(list[Entity]):
    """A list of the entities in a `text`, which a notebook shows marked in that text."""

    def __init__(self, entities: Iterable[Entity] = (), text: str = "") -> None:
        super().__init__(entities)
        self.text = text

    def _repr_html_(self) -> str:
        return entities_html(self.text, self)


class Tagger:
    """Get one from `ner.train` or `ner.load`. Threads may share it, and it can be pickled.

    `ner.inside` shows what goes on in it.
    """

    def __init__(self, featurizer: Featurizer, runner: Runner, source: str | None = None) -> None:
        self.featurizer, self.runner = featurizer, runner
        self.config, self.cutter = featurizer.config, featurizer.cutter
        self.source = source  # the run folder or hub model that it was loaded from
        self.capacity, self._answers = Capacity(featurizer), Answers(featurizer.tagset)
        self._lanes = machine.lanes()

    def __reduce__(self) -> tuple:
        return Tagger, (self.featurizer, self.runner, self.source)

    def __repr__(self) -> str:
        return f"<Tagger {self.config.preset}: {', '.join(self.labels)}>"

    @property
    def labels(self) -> list[str]:
        """The entity types, or other labels, that it was trained on."""
        return list(self.featurizer.tagset.labels)

    @property
    def tags(self) -> list[str]:
        """The K tags inside the model, whose scheme need not be the training data's."""
        return list(self.featurizer.tagset.tags)

    def weights(self) -> dict[str, np.ndarray]:
        """The model's variables by name."""
        return self.runner.weights()

    def tag(self, text: str) -> Entities:
        """The entities in raw text."""
        return self._find_entities([_checked_text(text)])[0]

    def tag_many(self, texts: Iterable[str]) -> Iterator[Entities]:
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

    def tag_tokens(self, sentences: Sentences) -> list[list[str]]:
        """A list of tags for each list of tokens, in the scheme of the training data."""
        return self._predict(self.featurize(sentences))

    def tag_corpus(self, corpus: Source) -> Corpus:
        """Whatever `ner.read` takes, under this tagger's tags. Raw text is cut as by `tag`."""
        if not isinstance(corpus, Corpus):
            columns = self.config.feature_column or None
            corpus = read(corpus, feature_columns=columns, labelled=False)
        corpus = self.cutter.for_tagging(corpus)
        examples = self.featurize(corpus)
        return corpus.with_tags(self._predict(examples), self.featurizer.tagset.outer)

    def n_best(self, sentences: Sentences, n: int) -> list[list[tuple[list[str], float]]]:
        """For each sentence, up to `n` tag sequences and their probabilities, the best first."""
        check_n_best(n)
        answer, examples = self.featurizer.tagset.answer, self.featurize(sentences)

        def alternatives(steps: list, log_probs: list) -> list[tuple[list[str], float]]:
            if not steps:
                return [([], 1.0)]
            shares: defaultdict[tuple[str, ...], float] = defaultdict(float)
            for path, p in zip(zip(*steps, strict=True), log_probs[0], strict=True):
                if p > _NO_PATH:  # with no constraints, several paths may give one answer
                    shares[tuple(answer(path))] += _probability(p)
            return [(list(tags), shares[tags]) for tags in sorted(shares, key=lambda t: -shares[t])]

        return self.per_sentence(examples, ["n_best", "n_best_log_probabilities"], alternatives, n)

    def probabilities(self, sentences: Sentences) -> list[np.ndarray]:
        """For each sentence [T, K]: each token's probability of each of `tags`."""
        return self.per_sentence(self.featurize(sentences), ["marginals"], np.array, lists=False)

    def probability(
        self, sentences: Sentences, taggings: Taggings, scheme: str | None = None
    ) -> np.ndarray:
        """For each sentence, the probability of its tagging; 0 if the model cannot give it.

        Taggings are read in the training data's scheme if it has their tags, or else in one that
        does. Name the `scheme`, such as "iob1", where the tags alone do not tell.
        """
        return np.exp(self.log_probability(sentences, taggings, scheme))

    def log_probability(
        self, sentences: Sentences, taggings: Taggings, scheme: str | None = None
    ) -> np.ndarray:
        """The natural logarithm of `probability`, which a long sentence does not round to 0."""
        examples, tagset = self.featurize(sentences), self.featurizer.tagset
        lengths = examples.lengths.tolist()
        paths = paths_of(tagset, self.config.constraints, lengths, taggings, scheme)
        examples = examples.with_arrays(given_tags=paths.allowed, given_joins=paths.goes_on)
        found = self.per_sentence(examples, ["log_probability"], sum)
        return np.where(paths.possible, np.minimum(found, 0.0), -np.inf)

    def featurize(self, sentences: Sentences, documents: Sequence[int] = ()) -> Examples:
        """The arrays that the model reads. A corpus brings its own `documents`."""
        if isinstance(sentences, Corpus):
            documents = sentences.documents()
        whole = [each if isinstance(each, Sentence) else Sentence(each) for each in sentences]
        if any(isinstance(sentence.tokens, str) for sentence in whole):
            raise DataError("each sentence must be a list of tokens; for raw text, use tag")
        if any(len(sentence.tokens) > MAX_SENTENCE_TOKENS for sentence in whole):
            raise DataError(TOO_MANY_TOKENS)
        return self.featurizer.featurize(whole, documents)

    def per_sentence(
        self,
        examples: Examples,
        outputs: list[str],
        finish: Callable[..., Any],
        n: int = 1,
        lists: bool = True,
    ) -> list:
        """For each sentence, `finish` of its part of these [B, T, ...] outputs, lists or arrays."""
        self.capacity.require(examples.lengths, all_paths=True, n=n)
        results: list = [None] * len(examples.lengths)

        def keep(sentences: np.ndarray, _: Batch, found: list[np.ndarray]) -> None:
            arrays = [array.tolist() if lists else array for array in found]
            lengths = examples.lengths[sentences].tolist()
            for index, length, *rows in zip(sentences.tolist(), lengths, *arrays, strict=True):
                results[index] = finish(*[row[:length] for row in rows])

        self._run(examples, outputs, keep, n)
        return results

    def _per_token(self, examples: Examples, **outputs: type) -> list[np.ndarray]:
        """Each of these [B, T] outputs as [N] of the given type, the sentences end to end."""
        self.capacity.require(examples.lengths, all_paths=False)
        results: list = [np.empty(examples.lengths.sum(), kind) for kind in outputs.values()]

        def keep(sentences: np.ndarray, batch: Batch, found: list[np.ndarray]) -> None:
            mask = batch["mask"]
            places = (examples.starts[sentences, None] + np.arange(mask.shape[1]))[mask]
            for result, array in zip(results, found, strict=True):
                result[places] = array[mask]

        self._run(examples, list(outputs), keep)
        return results

    def _run(self, examples: Examples, outputs: list[str], keep: Callable, n: int = 1) -> None:
        """Give `keep` each batch's sentences, its arrays and its outputs."""
        examples = self.runner.prepare(examples)

        def run(sentences: np.ndarray) -> None:
            batch = examples.batch(sentences) | {"n": np.array(n, np.int32)}
            keep(sentences, batch, self.runner.predict_on_batch(batch, outputs))

        usual, huge = self.capacity.batches(examples, n)
        if len(usual) > 1:
            with ThreadPoolExecutor(self._lanes) as threads:
                list(threads.map(run, usual))
        for sentences in huge if len(usual) > 1 else usual + huge:
            run(sentences)

    def _predict(self, examples: Examples) -> list[list[str]]:
        [path] = self._per_token(examples, path=np.intp)
        return self._answers.tags(path, examples.lengths)

    def _find_entities(self, texts: list[str]) -> list[Entities]:
        entities, cuts = [Entities((), text) for text in texts], list[tuple[int, list[Offsets]]]()
        for n, text in enumerate(texts):
            size = 0  # counted for each text, so that no other text moves the ends of its parts
            for offsets in self.cutter.split(text):
                if size >= TEXT_TOKENS:
                    self._add_entities(entities, cuts)
                    cuts, size = [], 0
                cuts.append((n, offsets))
                size += len(offsets)
        self._add_entities(entities, cuts)
        return entities

    def _add_entities(self, found: list[Entities], cuts: list[tuple[int, list[Offsets]]]) -> None:
        """Each cut is a sentence: the number of its text, and the offsets of its tokens."""
        texts = [entities.text for entities in found]
        tokens = ([texts[n][a:b] for a, b in offsets] for n, offsets in cuts)
        examples = self.featurize(tokens, documents=[n for n, _ in cuts])
        path, shares = self._per_token(examples, path=np.intp, span_shares=float)
        spans = (array.tolist() for array in self._answers.spans(path, examples.lengths))
        firsts, log_shares = examples.starts.tolist(), shares.tolist()
        for sentence, first, stop, label in zip(*spans, strict=True):
            (n, offsets), before = cuts[sentence], firsts[sentence]
            start, end = offsets[first - before][0], offsets[stop - 1 - before][1]
            confidence = _probability(sum(log_shares[first:stop]))
            found[n].append(Entity(start, end, label, texts[n][start:end], confidence))


def _probability(log_probability: float) -> float:
    return min(1.0, math.exp(log_probability))


def _checked_text(text: str) -> str:
    if not isinstance(text, str):
        raise DataError(f"expected text, not {type(text).__name__}; for tokens, use tag_tokens")
    if len(text) > MAX_LINE_CHARACTERS:
        raise DataError(f"a text of more than {MAX_LINE_CHARACTERS:,} characters; split it")
    return text
