"""A teacher's labels for raw text, in the types of the user's own data."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ner import logs
from ner.config import Config
from ner.corpus.offsets import cut_alike
from ner.corpus.reading import ReadOptions
from ner.corpus.schemes import BIO, OUTSIDE, TOKEN, UNKNOWN, Scheme
from ner.corpus.sentence import Corpus, Sentence
from ner.corpus.text import FilePath
from ner.corpus.unlabelled import in_chunks, letters, read_unlabelled
from ner.errors import DataError
from ner.files import write_text
from ner.runs.folder import RunFolder
from ner.runs.inputs import Inputs
from ner.runs.loading import load_tagger
from ner.runs.splits import Splits, joined
from ner.runs.taught import format_taught
from ner.tagger import Tagger

logger = logging.getLogger(__name__)

SURE = 0.9  # a token whose best tag is less likely is left unknown
AGREEMENT = 0.8  # of a teacher's spans of one type, so many must be one type of the user's
STRAYS = 0.05  # and no more may be of the types that the teacher does not tell apart
TRIED_SENTENCES = 1000  # of the user's, to see what the teacher's types stand for


def text_to_teach(inputs: Inputs, config: Config) -> list[Corpus]:
    """The run's unlabelled text, if any. No path enters the run."""
    options = inputs.reading | ReadOptions(feature_columns=config.feature_column)
    corpora = read_unlabelled(inputs.unlabelled, inputs.column, inputs.documents, **options)
    return [replace(corpus, source=Path(corpus.source).name) for corpus in corpora]


def teach(
    teacher: FilePath | Tagger,
    unlabelled: Sequence[Corpus],
    data: Splits,
    config: Config,
    folder: RunFolder,
) -> None:
    """Store the teacher's labels in the folder, so that a resumed run needs no teacher."""
    tagger = teacher if isinstance(teacher, Tagger) else load_tagger(teacher)
    write_text(folder.taught, format_taught(label(tagger, unlabelled, data), config.feature_column))


def label(teacher: Tagger, unlabelled: Sequence[Corpus], data: Splits) -> Corpus:
    """The sentences that `data` lacks, once each, under the teacher's labels."""
    for own in filter(None, (data.train, data.dev, data.test)):
        if (own.scheme is TOKEN) != (teacher.featurizer.tagset.inner is TOKEN):
            raise DataError(
                f"of the teacher and {own.source}, one marks entities and one labels every token; "
                "choose another --teacher"
            )
    types = Translation.between(teacher, data.train)
    parts = [types.applied(_tagged(teacher, corpus)) for corpus in unlabelled]
    taught = joined([data.cutter.for_learning(p) if p.texts and data.train else p for p in parts])

    seen, kept = _known_sentences(data), []
    for sentence in taught:
        if (key := letters(sentence)) not in seen and set(sentence.tags) != {taught.scheme.unknown}:
            seen.add(key)
            kept.append(sentence)
    if len(kept) < len(taught):
        reason = "repeated, in the labelled data too, or with no sure label"
        logger.info(f"Left out {len(taught) - len(kept):,} unlabelled sentence(s): {reason}")
    if not kept:
        raise DataError(f"{taught.source} has no sentence to teach that the labelled data lacks")
    if not any((taught := replace(taught, sentences=kept, texts=())).spans()):
        raise DataError(f"the teacher finds no entity in {taught.source}; check both")
    return taught


def _known_sentences(data: Splits) -> set[str]:
    """Each whole, and also as it would be cut if it stood in raw text."""
    known = set()
    for corpus in filter(None, (data.train, data.dev, data.test)):
        for sentence in corpus:
            text = " ".join(sentence.tokens)
            pieces = (Sentence([text[a:b] for a, b in cut]) for cut in data.cutter.split(text))
            known |= {letters(sentence), *map(letters, pieces)}
    return known


def _tagged(teacher: Tagger, corpus: Corpus) -> Corpus:
    """The corpus as the teacher cuts and tags it."""
    corpus, tags = teacher.cutter.for_tagging(corpus), []
    inner, names = teacher.featurizer.tagset.inner, teacher.tags
    hidden = None if logs.on_screen() else True  # None shows it on a terminal only
    logger.info(f"The teacher labels {corpus.source} ({len(corpus):,} sentences)")
    with tqdm(total=len(corpus), unit="sentence", disable=hidden, leave=False) as bar:
        for chunk in in_chunks(corpus):
            tags += [sure_tags(each, names, inner) for each in teacher.probabilities(chunk)]
            bar.update(len(chunk))
    return corpus.with_tags(tags, TOKEN if inner is TOKEN else BIO)


def sure_tags(probabilities: np.ndarray, names: Sequence[str], scheme: Scheme) -> list[str]:
    """BIO tags from the probabilities [T, K] of the tags that have these `names`.

    A span is unknown as a whole if any of it is unsure, or a token next to it, which may belong.
    """
    best = [names[k] for k in probabilities.argmax(axis=1)]
    if scheme is TOKEN:
        return best
    spans, unsure = scheme.decode(best), probabilities.max(axis=1) < SURE
    unknown = unsure.copy()
    for start, end, _ in spans:
        unknown[start:end] = unsure[max(start - 1, 0) : end + 1].any()
    tags = BIO.encode(spans, len(best))
    return [UNKNOWN if hidden else tag for tag, hidden in zip(tags, unknown, strict=True)]


@dataclass(frozen=True)
class Translation:
    """What a teacher's labels say about the user's types."""

    types: Mapping[str, str]  # a type of the user's, OUTSIDE or UNKNOWN for each of the teacher's
    # If the user has types that the teacher lacks, its O may hide one, but hardly in these words.
    plain_words: Collection[str] | None = None

    @classmethod
    def between(cls, teacher: Tagger, train: Corpus) -> Translation:
        """Where the two sets of types differ, by how the teacher tags the user's own sentences."""
        own = {span.label for spans in train.spans() for span in spans}
        if not train or own == set(teacher.labels):
            return cls({name: name for name in teacher.labels})
        if train.scheme is TOKEN:  # where no label can be unknown
            if foreign := ", ".join(sorted(set(teacher.labels) - own)):
                raise DataError(f"the teacher has labels that {train.source} lacks: {foreign}")
            if lacking := ", ".join(sorted(own - set(teacher.labels))):
                raise DataError(f"{train.source} has labels that the teacher lacks: {lacking}")
        tried = train[:: 1 + len(train) // TRIED_SENTENCES]
        found = _counterparts(*cut_alike(tried, teacher.tag_corpus(tried)))
        types = {name: _meaning(name, found[name], own) for name in teacher.labels}
        untaught = own - set(types.values())
        for name in types:  # its LOC may be the user's LOC, but also the user's COUNTRY
            if sum(found[name][other] for other in untaught) > STRAYS * found[name].total():
                types[name] = UNKNOWN
        meanings = ", ".join(f"{theirs} as {ours}" for theirs, ours in types.items())
        if not own & set(types.values()):
            raise DataError(
                f"none of the teacher's types ({', '.join(types)}) fits one of {train.source}; "
                "train a teacher on your own data, with --preset bert"
            )
        logger.info(f"The teacher's types are read so (? is not learnt): {meanings}")
        if missing := ", ".join(sorted(own - set(types.values()))):
            logger.warning(f"warning: the teacher lacks {missing}; only your labels teach that")
        return cls(types, _plain_words(train) if missing else None)

    def applied(self, corpus: Corpus) -> Corpus:
        """A corpus of the teacher's, with the user's types."""
        if corpus.scheme is TOKEN:
            return corpus
        tags = (
            [*map(self._tag, sentence.tokens, sentence.tags, strict=True)] for sentence in corpus
        )
        return corpus.with_tags(tags, BIO)

    def _tag(self, word: str, tag: str) -> str:
        prefix, name = BIO.split(tag)
        meaning = self.types[name] if name else tag
        if meaning == OUTSIDE and self.plain_words is not None and word not in self.plain_words:
            return UNKNOWN
        return meaning if meaning in (OUTSIDE, UNKNOWN) else prefix + meaning


def _counterparts(gold: Corpus, guess: Corpus) -> dict[str, Counter[str]]:
    """For each guessed type, how often its spans are each gold type, no entity, or neither."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence, own, guessed in zip(gold, gold.spans(), guess.spans(), strict=True):
        exact = {(start, end): name for start, end, name in own}
        for start, end, name in guessed:
            tags = set(sentence.tags[start:end])
            if UNKNOWN not in tags:
                found[name][exact.get((start, end), OUTSIDE if tags == {OUTSIDE} else UNKNOWN)] += 1
    return found


def _meaning(name: str, found: Counter[str], own: Collection[str]) -> str:
    """A type is what its spans nearly always are; or its namesake, unless they mostly are not."""
    total = found.total()
    for meaning, count in found.most_common(1):
        if count >= AGREEMENT * (total + 1):  # one more, so that two or three spans prove nothing
            return meaning
    namesake = next((each for each in sorted(own) if each.casefold() == name.casefold()), UNKNOWN)
    return namesake if 2 * (found[namesake] + 1) >= total else UNKNOWN


def _plain_words(train: Corpus) -> set[str]:
    """The words that the user's data has, and never in an entity."""
    pairs = {pair for s in train for pair in zip(s.tokens, s.tags, strict=True)}
    inside = {word for word, tag in pairs if tag not in (OUTSIDE, UNKNOWN)}
    return {word for word, tag in pairs if tag == OUTSIDE} - inside
