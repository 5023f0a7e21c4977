"""Which keys of a record hold a person's labels, and which a model's guesses."""

from collections.abc import Mapping
from typing import Any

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
