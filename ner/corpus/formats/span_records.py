"""Records with spans, which count the characters of a text or the tokens of a list."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, product
from typing import Any

from ner.corpus.formats import marks, tools
from ner.corpus.formats.counting import TOKENS, Counting, Draft, Mark, counts_tokens, cuts_word
from ner.corpus.formats.layout import TEXT_NAMES, is_name, same_name
from ner.corpus.formats.shapes import Record, Request, Texts, Tokens
from ner.corpus.formats.sides import Sides
from ner.corpus.formats.spans import place_spans
from ner.corpus.formats.token_lists import other_lists, words_key
from ner.corpus.offsets import TEXT_FORMAT
from ner.corpus.sentence import Origin, Problem
from ner.corpus.text import error_at

_TEXT_KEYS = ("text", "data", "content", "sentence")
_NO_ENTITIES = "tokens|relations?"  # though they too may have a start, an end and a label


def read(records: list[Record], sides: Sides, request: Request) -> Texts | Tokens:
    """One side of a file: the gold labels or the guesses."""
    tool, likely = tools.recognise(records[:100])
    reader = _Reader(records, sides, request)
    if tool == "Label Studio" and len(latest := tools.latest_annotations(records)) < len(records):
        detail = f"{len(records) - len(latest):,} annotation(s) gave way to a later one of the task"
        reader.losses.append(Problem("second annotation", records[0][0], detail))
        records = latest
    drafts = [reader.draft(*record) for record in records]
    if reader.respelled:  # as `-LRB-` for a bracket; then the text is no guide to the tokens
        listed = [
            _on_tokens(d, reader.respelled[id(d)]) if id(d) in reader.respelled else d
            for d in drafts
        ]
        drafts = listed if counts_tokens(listed, likely) else drafts
    if tool == "Prodigy":
        reader.losses += _disagreements(d for d in drafts if d.done and not d.partial)
    drafts = _merge_answers(drafts, reader.questions)
    if not reader.texts_read and not any(draft.tokens for draft in drafts):
        raise reader.no_text(*records[0])

    text_keys, span_keys = (
        " or ".join(map(repr, c)) for c in (reader.texts_read, reader.spans_read)
    )
    described = [
        tool,
        f"text in key {text_keys}" if text_keys else f"tokens in key {reader.words_key!r}",
        f"spans in key {span_keys}" if span_keys else "no spans",
    ]
    keys = {key: None for _, record in records for key in record}
    unused = [f"key {key!r}" for key in keys if key not in (*reader.texts_read, *reader.spans_read)]
    origin = Origin(TEXT_FORMAT, ", ".join(filter(None, described)), unused, reader.losses)
    if 2 * len(reader.unread) > reader.items:
        line, item = reader.unread[0]
        remedy = "give it a start, an end and a label's name (--tag-names explains numbered labels)"
        problem = f"{marks.shown(item)} is not a span; {remedy}"
        origin = replace(origin, tag_error=str(error_at(request.source, line, problem)), losses=())
    if not reader.texts_read and likely.unit != TOKENS:
        likely = Counting(TOKENS)
    needs_tokens = not reader.texts_read or bool(request.feature_columns)
    found = place_spans(drafts, request, origin, likely, needs_tokens)
    labelled = bool(span_keys) or any(draft.done or draft.partial for draft in drafts)
    return found._replace(labelled=labelled) if isinstance(found, Texts) else found


class _Reader:
    """Turns records into drafts, and notes which keys it took and what it could not use."""

    def __init__(self, records: Sequence[Record], sides: Sides, request: Request) -> None:
        self.sides, self.request = sides, request
        self.texts_read: dict[str, None] = {}  # keys, in order
        self.spans_read: dict[str, None] = {}
        self.losses: list[Problem] = []
        self.items = 0
        self.unread: list[tuple[int, Any]] = []
        self.questions: set[int] = set()  # the ids of drafts that hold Prodigy's binary answers
        self.respelled: dict[int, list[str]] = {}  # by a draft's id: tokens that its text lacks
        self.has_annotators = any(record.get("annotation_id") for _, record in records)
        self.has_verdicts = self.has_annotators or any(tools.is_done(r) for _, r in records)
        self.words_key = words_key(records[:1000], request)
        self.text_keys = self._find_text_keys(records)

    def draft(self, line: int, record: dict[str, Any]) -> Draft:
        text_key = next((key for key in self.text_keys if isinstance(record.get(key), str)), "")
        span_key, unlabelled = self._span_key(line, record)
        words = record.get(self.words_key)
        words = [*map(str, words)] if isinstance(words, list) else []
        text = record[text_key] if text_key else " ".join(words)
        if text_key:
            self.texts_read[text_key] = None
        if span_key:
            self.spans_read[span_key] = None

        fields = {key: value for key, value in record.items() if key not in (text_key, span_key)}
        draft = Draft(line, text, [], fields=fields)
        if words:
            draft.columns = other_lists(record, [self.words_key, span_key])
            draft.tokens = (
                _find_tokens(text, words) if text_key else _on_tokens(draft, words).tokens
            )
            if not draft.tokens:
                self.respelled[id(draft)] = words
        if unlabelled and text.strip():
            self.losses.append(Problem(unlabelled[0], line, unlabelled[1]))
            draft.partial = True
            return draft
        items = marks.items(record.get(span_key))
        draft.marks = [mark for item in items for mark in self._marks(item, draft)]
        guesses = not self.sides.has_labels or self.request.wanted == "guess"
        draft.done = bool(span_key and guesses and self.sides.filled) or tools.is_done(record)
        # Guesses are merged just as the answers beside them are, so that the two sides pair off.
        if tools.is_question(record):
            self.questions.add(id(draft))
            if span_key != self.sides.guess(record) or not span_key:
                _take_as_answer(draft, rejected=record.get("answer") == "reject")
        return draft

    def no_text(self, line: int, record: dict[str, Any]) -> Exception:
        problem = f"no `text` and no list of `tokens` among the keys {list(record)[:12]}"
        return error_at(self.request.source, line, f"{problem}; name the key with --token-column")

    def _span_key(self, line: int, record: dict[str, Any]) -> tuple[str, tuple[str, str] | None]:
        """The key to read; and why the record counts as unlabelled, if it does."""
        sides = self.sides
        own, guess = sides.own(record), sides.guess(record)
        if self.request.wanted == "guess" and sides.has_guesses:
            return guess, None
        reason = tools.why_unlabelled(record, self.has_annotators)
        if reason and not (sides.flagged and sides.flagged == guess):
            return next(iter(own), ""), reason
        if not own:
            if guess and sides.has_labels and not tools.is_done(record):
                return "", (
                    "unlabelled record",
                    "it holds only a model's guesses",
                )
            return "" if sides.has_labels or self.has_verdicts else guess, None
        for key in own[1:]:
            rival = record[key] and not is_name(key, _NO_ENTITIES)
            if rival and _places(record[key]) != _places(record[own[0]]):
                detail = f"key {key!r} is not read beside {own[0]!r}; choose it with --tag-column"
                self.losses.append(Problem("passed-over label", line, detail))
        if getattr(record, "disputed", False):
            detail = "its annotations differ; the ground truth counts, or else the latest"
            self.losses.append(Problem("second annotation", line, detail))
        return own[0], None

    def _marks(self, item: Any, draft: Draft) -> list[Mark]:
        if isinstance(item, dict) and item.get("answer") == "ignore":
            return []
        found = marks.to_marks(item, draft.text, self.request.tag_names)
        self.items += 1
        if not any(mark.label for mark in found):
            self.unread.append((draft.line, item))
        if not found:
            detail = f"{marks.shown(item)} is not a span"
            self.losses.append(Problem("passed-over label", draft.line, detail))
        return found

    def _find_text_keys(self, records: Sequence[Record]) -> list[str]:
        """The key that a flag names; else the one that the spans quote, and the usual ones."""
        lengths: Counter[str] = Counter()
        quoted: Counter[str] = Counter()
        whole: Counter[str] = Counter()  # spans that would cut no word
        spanned = [r for _, r in records if any(map(r.get, self.sides.filled))][:30]
        for record in [*spanned, *(record for _, record in records[:30])]:
            strings = {key: value for key, value in record.items() if isinstance(value, str)}
            lengths.update({key: len(value) for key, value in strings.items()})
            items = (item for key in self.sides.filled for item in marks.items(record.get(key))[:5])
            for item, (key, value) in product(items, strings.items()):
                for start, end, _, words, *_ in marks.to_marks(item, value, None):
                    if words and words in value:
                        quoted[key] += 1 + (value[start:end] == words)
                    if end <= len(value):
                        whole[key] += not (cuts_word(value, start) or cuts_word(value, end))
        keys = {key: None for _, record in records for key in record}
        if flagged := [key for key in keys if same_name(key, self.request.token_column)]:
            return flagged
        usual = [key for name in _TEXT_KEYS for key in keys if key.strip().casefold() == name]
        usual += [key for key in keys if is_name(key, TEXT_NAMES) and key not in usual]
        best = max(
            [*usual, *(key for key, _ in lengths.most_common())], key=quoted.__getitem__, default=""
        )
        if quoted[best] and not (self.words_key and best not in usual):
            return [best, *usual]
        if not any(map(lengths.get, usual)) and self.sides.holding and not self.words_key:
            return sorted(lengths, key=lambda key: (whole[key], lengths[key]))[-1:]
        return usual


def _places(value: Any) -> set[tuple[int, int, str]]:
    return {mark[:3] for item in marks.items(value) for mark in marks.to_marks(item, "", None)}


def _on_tokens(draft: Draft, words: Sequence[str]) -> Draft:
    """The same marks on a text that is made of the tokens."""
    starts = accumulate((len(word) + 1 for word in words), initial=0)
    tokens = [(start, start + len(word)) for start, word in zip(starts, words, strict=False)]
    return replace(draft, text=" ".join(words), tokens=tokens)


def _find_tokens(text: str, words: Sequence[str]) -> list[tuple[int, int]]:
    """Where each token stands in the text; nothing if one of them does not."""
    places, end = [], 0
    for word in words:
        if (start := text.find(word, end)) < 0:
            return []
        end = start + len(word)
        places.append((start, end))
    return places


def _take_as_answer(draft: Draft, rejected: bool) -> None:
    """A no to several spans at once does not say which of them is wrong."""
    draft.partial = True
    if rejected:
        draft.marks = [mark._replace(denied=True) for mark in draft.marks] * (len(draft.marks) == 1)


def _disagreements(drafts: Iterable[Draft]) -> Iterator[Problem]:
    """Prodigy keeps each session's labelling of a text, and nothing says which of them counts."""
    first: dict[str, Draft] = {}
    for draft in drafts:
        other = first.setdefault(draft.text, draft)
        if {mark[:3] for mark in other.marks} != {mark[:3] for mark in draft.marks}:
            detail = (
                f"line {other.line} labels this text otherwise; both count until you merge them"
            )
            yield Problem("second annotation", draft.line, detail)


def _merge_answers(drafts: Sequence[Draft], questions: set[int]) -> list[Draft]:
    """All the answers about one text are one labelling. The last word on a span stands."""
    first: dict[str, Draft] = {}

    def merged() -> Iterator[Draft]:
        for draft in drafts:
            kept = (
                first.setdefault(re.sub(r"\s", " ", draft.text), draft)
                if id(draft) in questions
                else draft
            )
            if kept is draft:
                yield draft
            else:
                kept.marks = list({mark[:3]: mark for mark in kept.marks + draft.marks}.values())

    return list(merged())
