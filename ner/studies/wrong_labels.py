"""Labels that look wrong to a model which has learnt from the rest of their corpus."""

import logging
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ner.config import Config
from ner.corpus.schemes import Scheme, Span
from ner.corpus.sentence import Corpus, Sentence
from ner.errors import DataError
from ner.features.featurizer import Featurizer, load_and_preprocess_data
from ner.preprocessing.tagset import TagSet
from ner.tagger import Tagger

logger = logging.getLogger(__name__)

FOLDS = 5
EPOCHS = 10
# In log odds. People mostly overlook an entity, and seldom invent one or get all of it wrong;
# but that is just what a model does with a name that it has never seen.
RARITY = {"missing": 0, "type": 1, "edges": 1, "spurious": 4, "other": 4}

_TINY = 1e-9


@dataclass(frozen=True)
class Suspect:
    """A stretch of a sentence whose labels look wrong. Spans count its `tokens` from 0."""

    sentence: int  # from 1
    file: str
    line: int
    kind: str  # one of RARITY
    score: float  # the higher, the likelier a mistake
    tokens: Sequence[str]
    labelled: Sequence[Span]
    suggested: Sequence[Span]


class Opinion(NamedTuple):
    """What a model makes of a sentence that it has not seen."""

    spans: Sequence[Span]
    probabilities: np.ndarray  # [T, K]


def find_suspects(corpus: Corpus) -> list[Suspect]:
    """Every place where cross-validation disagrees with the labels, the likeliest mistake first."""
    if len(corpus) < FOLDS:
        raise DataError(f"{corpus.source} is too small to review; label {FOLDS} sentences or more")
    if not any(corpus.spans()):
        raise DataError(f"{corpus.source} has no entities to review; check --tag-column")
    # One featurizer for all folds gives them the same tags. Features that a fold lacks stay at 0.
    featurizer = load_and_preprocess_data(Config.create("crf", epochs=EPOCHS), corpus)
    return rank(corpus, cross_validate(corpus, featurizer), featurizer.tagset)


def cross_validate(corpus: Corpus, featurizer: Featurizer) -> list[Opinion]:
    """Folds take turns by sentence, so that a model knows the names of the text around it."""
    opinions: dict[int, Opinion] = {}
    for fold in range(FOLDS):
        logger.info(f"Cross-validating {corpus.source}: fold {fold + 1} of {FOLDS}")
        rest = [sentence for index, sentence in enumerate(corpus) if index % FOLDS != fold]
        tagger = quickly_trained(featurizer, replace(corpus, sentences=rest, texts=()))
        held = corpus.sentences[fold::FOLDS]
        spans = map(corpus.scheme.decode, tagger.tag_tokens(held))
        found = map(Opinion, spans, tagger.probabilities(held), strict=True)
        opinions.update(zip(range(fold, len(corpus), FOLDS), found, strict=True))
    return [opinions[index] for index in range(len(corpus))]


def quickly_trained(featurizer: Featurizer, train: Corpus) -> Tagger:
    """A model with no run folder, no dev data and no summaries."""
    from ner.training.trainer import Trainer  # brings in TensorFlow

    trainer, step = Trainer(featurizer, train), 0
    for epoch in range(1, trainer.schedule.epochs + 1):
        step += sum(1 for _ in trainer.run_epoch(epoch, step))
    return trainer.tagger


def rank(corpus: Corpus, opinions: Sequence[Opinion], tagset: TagSet) -> list[Suspect]:
    """A suspect's score adds three log odds: the model's, the corpus's own, and its kind's."""
    scheme, suspects = corpus.scheme, []
    usage = Counter(
        (word, scheme.split(tag)[1])
        for sentence in corpus
        for word, tag in zip(sentence.tokens, sentence.tags, strict=True)
        if tag != scheme.unknown
    )
    for number, (sentence, opinion) in enumerate(zip(corpus, opinions, strict=True), 1):
        for start, end, labelled, suggested in disagreements(sentence, scheme, opinion.spans):
            old, new = (_tags(spans, start, end, tagset.inner) for spans in (labelled, suggested))
            kind = _kind(labelled, suggested)
            score = _model_odds(opinion.probabilities[start:end], old, new, tagset.tags)
            score += _usage_odds(sentence.tokens[start:end], old, new, tagset.inner, usage)
            place = number, corpus.source, sentence.line_of(start)
            score = round(score - RARITY[kind], 2)
            suspects.append(Suspect(*place, kind, score, sentence.tokens, labelled, suggested))
    return sorted(suspects, key=lambda suspect: -suspect.score)


def disagreements(
    sentence: Sentence, scheme: Scheme, guesses: Sequence[Span]
) -> Iterator[tuple[int, int, list[Span], list[Span]]]:
    """Each stretch of overlapping spans that differ: its start, its end, and both sides' spans."""
    own = set(scheme.decode(sentence.tags))
    groups: list[list[Span]] = []
    end = 0
    for span in sorted(own.symmetric_difference(guesses)):
        if span.start >= end:
            groups.append([])
        groups[-1].append(span)
        end = max(end, span.end)
    for group in groups:
        start, end = group[0].start, max(span.end for span in group)
        if scheme.unknown not in sentence.tags[start:end]:  # no label, so no wrong one
            yield start, end, [s for s in group if s in own], [s for s in group if s not in own]


def _kind(labelled: Sequence[Span], suggested: Sequence[Span]) -> str:
    if not labelled:
        return "missing"
    if not suggested:
        return "spurious"
    if [span[:2] for span in labelled] == [span[:2] for span in suggested]:
        return "type"
    if len(labelled) == len(suggested) == 1 and labelled[0].label == suggested[0].label:
        return "edges"
    return "other"


def _tags(spans: Sequence[Span], start: int, end: int, scheme: Scheme) -> list[str]:
    return scheme.encode([Span(a - start, b - start, label) for a, b, label in spans], end - start)


def _model_odds(
    probabilities: np.ndarray, old: Sequence[str], new: Sequence[str], names: list[str]
) -> float:
    """For the new tags: halfway between their odds against the old ones and against all others.

    The former alone is large wherever the model is lost, as then any one reading is unlikely.
    """

    def support(tags: Sequence[str]) -> float:
        chosen = probabilities[np.arange(len(tags)), [names.index(tag) for tag in tags]]
        return float(np.clip(chosen.min(), _TINY, 1 - _TINY))

    return math.log(support(new) / math.sqrt(support(old) * (1 - support(new))))


def _usage_odds(
    words: Sequence[str], old: Sequence[str], new: Sequence[str], scheme: Scheme, usage: Counter
) -> float:
    """How much more often the words whose type would change have the new one elsewhere."""
    odds = []
    for word, *tags in zip(words, old, new, strict=True):
        before, after = (scheme.split(tag)[1] for tag in tags)
        if before != after:
            odds.append(math.log((usage[word, after] + 0.5) / (usage[word, before] - 1 + 0.5)))
    return fmean(odds or [0])
