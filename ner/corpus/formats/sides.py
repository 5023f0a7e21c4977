"""Which keys of a record hold a person's labels, and which a model's guesses."""

from collections.abc import Mapping, Sequence
from typing import Any

from ner.corpus.formats.layout import GUESS_NAMES, is_name, same_name
from ner.corpus.formats.marks import holds_spans
from ner.corpus.formats.tools import Task

GUESSES = "entities"
GUESSES_BESIDE_LABELS = "predicted_entities"
SPAN_KEYS = ("entities", "spans", "ents", "label", "labels", "annotations", "annotation", "ner")


def guess_key(record: Mapping[str, Any]) -> str:
    """The key under which a model's guesses can go without destroying what the record holds."""
    held = record.get(GUESSES)
    if GUESSES_BESIDE_LABELS in record:
        return GUESSES_BESIDE_LABELS
    if held is None or is_guessed(held):
        return GUESSES
    # An empty list is somebody's "no entity here", unless their labels stand under another key.
    elsewhere = any(isinstance(record.get(key), list) for key in SPAN_KEYS if key != GUESSES)
    return GUESSES if held == [] and elsewhere else GUESSES_BESIDE_LABELS


def is_guessed(spans: object) -> bool:
    """Whether these are spans as `tag` writes them: each with a confidence."""
    return (
        isinstance(spans, list)
        and bool(spans)
        and all(isinstance(span, dict) and "confidence" in span for span in spans)
    )


def _holds_objects(records: Sequence[Mapping[str, Any]], key: str) -> bool:
    lists = (record[key] for record in records if isinstance(record.get(key), list))
    return any(isinstance(item, dict) for items in lists for item in items[:1])


class Sides:
    """The keys of a file's records that hold spans, sorted out record by record."""

    def __init__(self, records: Sequence[Mapping[str, Any]], flag: int | str | None) -> None:
        keys = dict.fromkeys(key for record in records for key in record)
        usual = [key for name in SPAN_KEYS for key in keys if key.casefold() == name]
        guessed = [key for key in keys if is_name(key, GUESS_NAMES)]
        self.flagged = next((key for key in keys if same_name(key, flag)), "")
        self.filled = [
            key
            for key in dict.fromkeys([*usual, *keys])
            if any(holds_spans(record[key]) for record in records if record.get(key))
        ]
        empty = [
            key
            for key in (*usual, *guessed)
            if any(record.get(key) == [] for record in records)
            and not any(record.get(key) for record in records)
        ]
        holding = self.holding = [*self.filled, *empty]
        self._guesses = [key for key in holding if key in guessed]
        self._guesses.sort(key=lambda key: key != GUESSES_BESIDE_LABELS)
        # What stands under a usual name and is no span is reported or refused, not passed over.
        self._own = [key for key in holding if key not in guessed]
        self._own.sort(key=lambda key: key == GUESSES)  # other systems put their guesses there too
        self._own += [
            key
            for key in usual
            if key not in holding and (not self.filled or _holds_objects(records, key))
        ]
        held = [record[GUESSES] for record in records if record.get(GUESSES)]
        self._any_own_entities = not all(map(is_guessed, held))
        self._any_guessed_entities = any(map(is_guessed, held))
        self._tagged_beside = GUESSES_BESIDE_LABELS in keys
        self.has_labels = any(map(self.own, records))
        self.has_guesses = any(map(self.guess, records))

    def own(self, record: Mapping[str, Any]) -> list[str]:
        """The keys that hold a person's labels, those with spans first."""
        if self.flagged:
            return [self.flagged] if self.flagged in record else []
        if isinstance(record, Task):  # labels among its data were only imported with it
            return ["annotations"]
        keys = [key for key in self._own if key in record]
        if GUESSES in keys and self._is_guess(record, alone=len(keys) == 1):
            keys.remove(GUESSES)
        return sorted(keys, key=lambda key: not record[key]) if keys[1:] else keys

    def guess(self, record: Mapping[str, Any]) -> str:
        """The key that holds a model's guesses, if any does."""
        keys = [key for key in self._guesses if key in record]
        if GUESSES in record and GUESSES in self._own and GUESSES_BESIDE_LABELS not in keys:
            alone = not any(key in record for key in self._own if key != GUESSES)
            if self._is_guess(record, alone):
                return GUESSES
        return keys[0] if keys else ""

    def _is_guess(self, record: Mapping[str, Any], alone: bool) -> bool:
        """Whether `entities` is a model's. If it stands alone, the rest of the file has a say."""
        if not record[GUESSES]:
            own = self._any_own_entities or (self._tagged_beside and not self._any_guessed_entities)
            return not (alone and own)
        # Where somebody corrected guesses in place, those that they left alone are approved.
        approved = alone and self._any_own_entities and not self._tagged_beside
        return is_guessed(record[GUESSES]) and not approved
