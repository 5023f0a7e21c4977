"""A teacher's labels as a run stores them: JSON Lines that read back with nothing guessed."""

import json
from collections.abc import Sequence
from itertools import repeat

from ner.corpus.schemes import SCHEMES
from ner.corpus.sentence import Corpus, Sentence


def format_taught(corpus: Corpus, feature_columns: Sequence[str]) -> str:
    """A record for each sentence, with those of its columns that the model reads."""
    lines = []
    for sentence, document in zip(corpus, corpus.documents() or repeat(0), strict=False):
        record = {"tokens": list(sentence.tokens), "tags": list(sentence.tags)}
        place = {"document": document, "scheme": corpus.scheme.name}
        names = (name.strip().casefold() for name in feature_columns)
        columns = {name: list(sentence.columns[name]) for name in names}
        lines.append(json.dumps(record | place | {"columns": columns}, ensure_ascii=False) + "\n")
    return "".join(lines)


def parse_taught(content: bytes, source: str) -> Corpus:
    """The inverse."""
    records = [json.loads(line) for line in content.splitlines()]
    sentences = [
        Sentence(each["tokens"], each["tags"], line, each["document"], columns=each["columns"])
        for line, each in enumerate(records, 1)
    ]
    return Corpus(sentences, SCHEMES[records[0]["scheme"]], source)
