"""Term lists as a feature: where a token stands in the longest term that matches, and its type."""

import logging
import zlib
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import numpy as np
import regex

from ner.config import Config
from ner.corpus.cutting.tokenization import UNSPACED
from ner.corpus.formats.term_lists import read_terms
from ner.corpus.schemes import BIOES, OUTSIDE, UNKNOWN, Span
from ner.features.feature import Saved, Sources
from ner.features.templates.feature import Attributes
from ner.features.templates.index import FeatureIndex
from ner.preprocessing.words import Text, plain

logger = logging.getLogger(__name__)

# A list often holds the training data's names, but not the next text's. So training hides terms
# until at most this share of its rare names is listed, and the model learns to find the rest too.
MOST_LISTED = 0.3

# Only between two of these does a space matter; elsewhere, corpora and lists cut text differently.
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]"
_NEEDLESS_SPACE = regex.compile(rf" (?:(?<!{_LETTER} )|(?!{_LETTER}))", regex.VERSION1)
_is_letter = regex.compile(_LETTER, regex.VERSION1).match

Matches = list[tuple[Span, str]]  # each with its phrase


def _spelled(phrase: str) -> str:
    phrase = " ".join(plain(phrase).split())
    is_simple = phrase.isascii() and phrase.replace(" ", "").isalnum()
    return phrase if is_simple else _NEEDLESS_SPACE.sub("", phrase)


@dataclass(frozen=True)
class Terms:
    """Phrases in sorted order, so that those with a common start lie together."""

    phrases: list[str]
    types: list[str]

    @classmethod
    def of(cls, entries: Iterable[tuple[str, str]]) -> Terms:
        """A phrase of several types has them all, as in `LOC|ORG`."""
        types: dict[str, str] = defaultdict(str)
        for phrase, kind in sorted(set(entries)):
            types[phrase] += f"|{kind}" if types[phrase] else kind
        return cls(list(types), list(types.values()))

    def matches(self, words: Sequence[str], lengths: Iterable[int]) -> Matches:
        """From left to right, the longest term at each token. A token costs a search or two."""
        found, first_rows = [], {word: self._row(word, 0) for word in set(words)}
        for start, stop in pairwise(accumulate(lengths, initial=0)):
            while start < stop:
                phrase, end, longest = words[start], start + 1, None
                row = first_rows[phrase]
                while row is not None:
                    if self.phrases[row] == phrase:
                        longest = Span(start, end, self.types[row]), phrase
                    if end == stop or not words[end]:
                        break
                    space = " " if _is_letter(phrase[-1]) and _is_letter(words[end][0]) else ""
                    phrase, end = phrase + space + words[end], end + 1
                    row = self._row(phrase, row)
                if longest:
                    found.append(longest)
                start = longest[0].end if longest else start + 1
        return found

    def _row(self, start: str, low: int) -> int | None:
        """That of the first phrase which starts so."""
        row = bisect_left(self.phrases, start, low)
        found = start and row < len(self.phrases) and self.phrases[row].startswith(start)
        return row if found else None


@dataclass(frozen=True)
class Gazetteer(Attributes):
    name = "gazetteer"
    as_written: Terms = field(default=Terms([], []))
    lower_case: Terms = field(default=Terms([], []))
    words: Mapping[str, str] = field(default_factory=dict)  # of longer terms, and their usual type

    @classmethod
    def create(cls, config: Config, train: Text, sources: Sources) -> Gazetteer | None:
        if not sources.gazetteer:
            return None
        lists = (read_terms(path, sources.encoding) for path in sources.gazetteer)
        entries = [(_spelled(term), kind) for terms in lists for term, kind in terms]
        lower = {(phrase.lower(), kind) for phrase, kind in entries}
        uses = Counter((w, kind) for phrase, kind in lower if " " in phrase for w in phrase.split())
        words = dict(sorted(uses, key=lambda use: (uses[use], use)))  # the commonest type is last
        feature = cls(FeatureIndex(()), Terms.of(entries), Terms.of(lower), words)

        share = _listed_share(train, feature.lower_case.matches(_words(train)[1], train.lengths))
        said = f"{len(lower):,} terms, which cover {share:.0%} of training's entities"
        if share:
            logger.info(f"The term lists have {said}.")
        else:
            logger.warning(f"warning: the term lists have {said}; the model cannot learn from them")
        return feature.indexed(config, train)

    def attributes(self, text: Text) -> dict[str, list[str]]:
        words, lower = _words(text)
        exact = self.as_written.matches(words, text.lengths)
        loose = self.lower_case.matches(lower, text.lengths)
        listed = _listed_share_of_rare_names(text, loose) if text.learning else 0

        def shown(phrase: str) -> bool:
            draw = zlib.crc32(phrase.lower().encode(errors="replace")) / 2**32 if listed else 0
            return draw * listed < MOST_LISTED

        def as_tags(matches: Matches) -> list[str]:
            return BIOES.encode((span for span, phrase in matches if shown(phrase)), len(words))

        within = [self.words.get(word, OUTSIDE) if shown(word) else OUTSIDE for word in lower]
        return {"term": as_tags(exact), "lower_term": as_tags(loose), "in_term": within}

    def save(self) -> Saved:
        lists = [vars(self.as_written), vars(self.lower_case)]
        return super().save() | {"lists": lists, "words": [*self.words.items()]}

    @classmethod
    def load(cls, saved: Saved) -> Gazetteer:
        as_written, lower_case = (Terms(**terms) for terms in saved["lists"])
        return cls(Attributes.load(saved).index, as_written, lower_case, dict(saved["words"]))


def _words(text: Text) -> tuple[list[str], list[str]]:
    """Each token spelled as terms are, and that in lower case."""
    tokens = [token for sentence in text.sentences for token in sentence.tokens]
    spelled = {token: _spelled(token) for token in set(tokens)}
    words = [spelled[token] for token in tokens]
    return words, [word.lower() for word in words]


def _listed_share_of_rare_names(text: Text, matches: Matches) -> float:
    """Names that occur in one sentence stand for those that training lacks."""
    sentences = ["".join(sentence.tokens) for sentence in text.sentences]  # a copy counts once
    holding = np.repeat(np.arange(len(sentences)), text.lengths)
    uses = {(phrase, sentences[holding[span.start]]) for span, phrase in matches}
    counts = Counter(phrase for phrase, _ in uses)
    rare = _listed_share(text, [match for match in matches if counts[match[1]] == 1])
    return rare and rare / (rare + 1 - _listed_share(text, matches))


def _listed_share(text: Text, matches: Matches) -> float:
    """The share of the tokens in entities that lie in a term."""
    inside = [tag not in (OUTSIDE, UNKNOWN) for sentence in text.sentences for tag in sentence.tags]
    return sum(sum(inside[start:end]) for (start, end, _), _ in matches) / max(1, sum(inside))
