"""How a model cuts raw text into tokens and sentences."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from ner.corpus.cutting.fitting import labelled_texts, sentences_of, with_other_tokens
from ner.corpus.cutting.rules_of_spans import rules_of_spans
from ner.corpus.cutting.rules_of_tokens import rules_of_tokens
from ner.corpus.cutting.segmentation import Segmenter
from ner.corpus.cutting.sentence_ends import Endings, possible_ends
from ner.corpus.cutting.tokenization import Conventions, Offsets, usual_tokens
from ner.corpus.schemes import BIO, TOKEN
from ner.corpus.sentence import Corpus

REMEMBERED_CHUNKS = 100_000
LONGEST_REMEMBERED = 30

_OTHER_SPACE = re.compile(r"[^\S ]")

# The tokens of a stretch between two spaces, and the numbers of those that may end a sentence.
_Chunk = tuple[Sequence[Offsets], Sequence[int]]
_ONE_WORD: _Chunk = ((), ())


@dataclass(frozen=True)
class Cutter:
    """The rules that a model follows. They come from its training data, and are saved with it."""

    conventions: Conventions = field(default_factory=Conventions)
    endings: Endings = field(default_factory=Endings)
    segmenter: Segmenter | None = None

    def learned_from(self, train: Corpus) -> Cutter:
        """These rules, and those that it takes to cut text as `train` is labelled."""
        from ner.corpus.cutting.segmenter_training import train_segmenter  # NumPy is slow to import

        if train.texts:
            texts = [(labelled, self.split(labelled.text)) for labelled in labelled_texts(train)]
            found = rules_of_spans(texts, self.conventions, self.endings)
            return Cutter(*found, self.segmenter)
        sentences = [sentence.tokens for sentence in train if sentence.tokens]
        found = rules_of_tokens(sentences, self.conventions, self.endings)
        return Cutter(*found, train_segmenter(sentences) or self.segmenter)

    def split(self, text: str) -> list[list[Offsets]]:
        """The sentences of a text, each as the offsets of its tokens."""
        spaced = text.replace("\n", " ")
        if not spaced.isprintable():
            spaced = _OTHER_SPACE.sub(" ", spaced)
        tokens: list[Offsets] = []
        marks: list[int] = []
        start, remembered = 0, self._remembered.get
        for chunk in spaced.split(" "):
            end = start + len(chunk)
            found = remembered(chunk)
            if found is None and len(chunk) <= LONGEST_REMEMBERED:
                found = self._remember(chunk)
            if found is _ONE_WORD:
                tokens.append((start, end))
            elif found is None:
                pieces, own_marks = self._cut(spaced, start, end)
                marks += [len(tokens) + mark for mark in own_marks]
                tokens += pieces
            else:
                for mark in found[1]:
                    marks.append(len(tokens) + mark)
                for first, last in found[0]:
                    tokens.append((start + first, start + last))
            start = end + 1
        return self.endings.sentences(text, tokens, marks)

    @cached_property
    def _remembered(self) -> dict[str, _Chunk]:
        """Most of any text is the same few thousand words, so each is cut only once."""
        return {}

    def _remember(self, chunk: str) -> _Chunk:
        size, leaves_alone = len(chunk), self.conventions.leaves_alone
        if leaves_alone(chunk):
            found = _ONE_WORD
        elif (
            chunk[-1:] in ".," and leaves_alone(chunk[:-1]) and chunk not in self.conventions.whole
        ):
            found = ((0, size - 1), (size - 1, size)), (1,) if chunk[-1] == "." else ()
        elif (found := self._cut(chunk, 0, size)) == ([(0, size)], []):
            found = _ONE_WORD
        if len(self._remembered) >= REMEMBERED_CHUNKS:
            self._remembered.clear()
        self._remembered[chunk] = found
        return found

    def _cut(self, text: str, start: int, end: int) -> _Chunk:
        tokens = usual_tokens(text, start, end)
        if self.segmenter:
            tokens = self.segmenter.joined(text, tokens)
        tokens = self.conventions.applied(text, tokens)
        return tokens, possible_ends(text, tokens)

    def for_learning(self, corpus: Corpus) -> Corpus:
        """A corpus of raw text cut by these rules, and again wherever a span's edge demands it.

        A segmenter errs on new text. So that a model learns to bear that, a corpus cut into words
        gains each sentence again as a segmenter that had not seen it would miscut it.
        """
        from ner.corpus.cutting.segmenter_training import trial_cuts

        if corpus.texts or not self.segmenter or corpus.scheme is TOKEN:
            return self._cut_again(corpus, fitted=True)
        cuts = sorted(trial_cuts([sentence.tokens for sentence in corpus]).items())
        copies = [with_other_tokens(corpus[n], tokens, corpus.scheme) for n, tokens in cuts]
        if documents := corpus.documents():
            after = max(documents) + 1
            copies = [replace(copy, document=after + copy.document) for copy in copies]
        more = replace(corpus, sentences=copies, scheme=BIO).in_scheme(corpus.scheme)
        return replace(corpus, sentences=[*corpus, *more])

    def for_tagging(self, corpus: Corpus) -> Corpus:
        """A corpus of raw text cut by these rules alone. A span that does not fit is unknown."""
        return self._cut_again(corpus, fitted=False)

    def _cut_again(self, corpus: Corpus, fitted: bool) -> Corpus:
        if not corpus.texts:
            return corpus
        texts = labelled_texts(corpus)
        sentences = [
            sentence
            for document, text in enumerate(texts)
            for sentence in sentences_of(text, self.split(text.text), document, fitted)
        ]
        if not any(sentence.tags for sentence in corpus):
            untagged = [replace(sentence, tags=()) for sentence in sentences]
            return replace(corpus, sentences=untagged, texts=texts)
        cut = replace(corpus, sentences=sentences, scheme=BIO, texts=texts)
        return cut if corpus.scheme is BIO else cut.in_scheme(corpus.scheme)

    def save(self) -> dict[str, Any]:
        """The rules as JSON holds them."""
        parts = {"conventions": self.conventions, "endings": self.endings}
        saved = {name: _listed(part) for name, part in parts.items()}
        return saved | {"segmenter": self.segmenter and _listed(self.segmenter)}

    @classmethod
    def load(cls, saved: dict[str, Any] | None) -> Cutter:
        """The inverse. A run that saved no rules has those of run folder format 1."""
        if saved is None or saved.get("format") == 1:
            return _FirstCutter()
        segmenter = saved.get("segmenter")
        return cls(
            Conventions(**_as_sets(saved.get("conventions", {}))),
            Endings(**_as_sets(saved.get("endings", {}))),
            Segmenter(**_as_sets(segmenter)) if segmenter else None,
        )

    def __reduce__(self) -> tuple:
        return Cutter.load, (self.save(),)  # without the remembered words, which are a user's text


class _FirstCutter(Cutter):
    """The fixed rules of run folder format 1. A model that starts from such a run gets today's."""

    def learned_from(self, train: Corpus) -> Cutter:
        return Cutter().learned_from(train)

    def split(self, text: str) -> list[list[Offsets]]:
        from ner.corpus.cutting.first_cuts import split_as_at_first  # slow to import

        return split_as_at_first(text)

    def save(self) -> dict[str, Any]:
        return {"format": 1}


def _listed(rules: Any) -> dict[str, Any]:
    values = {field.name: getattr(rules, field.name) for field in fields(rules)}
    return {name: sorted(v) if isinstance(v, frozenset) else v for name, v in values.items()}


def _as_sets(saved: dict[str, Any]) -> dict[str, Any]:
    return {name: frozenset(v) if isinstance(v, list) else v for name, v in saved.items()}
