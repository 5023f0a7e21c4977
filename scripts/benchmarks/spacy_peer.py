"""spaCy's side of tagging raw text: its tokenizer and entity recogniser, and nothing else."""

from typing import Any

from benchmarks.processes import Side, passes

_OTHER_COMPONENTS = ["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer"]


def _load(model: str) -> Any:
    import spacy

    return spacy.load(model, exclude=_OTHER_COMPONENTS)  # the recogniser has its own tok2vec


def tag_texts(model: str, texts: list[str]) -> Side:
    nlp = _load(model)
    yield from passes(lambda texts: [doc.ents for doc in nlp.pipe(texts)], [texts])


def tag_singly(model: str, texts: list[str]) -> Side:
    nlp = _load(model)
    yield from passes(lambda text: nlp(text).ents, texts)
