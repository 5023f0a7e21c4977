"""Small helpers for the tests of readers."""

import json
from pathlib import Path

CASES = Path(__file__).parent / "cases"


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def pairs(corpus):
    return [(sentence.tokens, sentence.tags) for sentence in corpus]


def entities(corpus):
    return [
        (" ".join(sentence.tokens[start:end]), label)
        for sentence, spans in zip(corpus, corpus.spans(), strict=True)
        for start, end, label in spans
    ]


def problems(corpus):
    return [problem.kind for problem in corpus.origin.losses]
