"""Holding a converted model against the original: the converter can go wrong without a word."""

from collections.abc import Sequence
from itertools import chain, cycle, islice

import numpy as np

from ner.corpus.sentence import Sentence
from ner.errors import ModelError
from ner.tagger import Tagger

TOKENS, TOKENS_IF_LARGE = 20_000, 1_000  # how much text is compared
TAG_PAIRS = 10**8  # and less of it where decoding is slow, with many tags
LONG_SENTENCE = 300  # tokens; more than a passage of pieces, or a block of attention
TOLERANCE = 1e-3  # of a probability, or relative to a log probability

_OUTPUTS = ["path", "span_shares", "marginals", "log_probability"]
_OUTPUTS += ["n_best", "n_best_log_probabilities"]


def require_faithful(original: Tagger, converted: Tagger, text: Sequence[Sentence]) -> int:
    """Raise `ModelError` unless all their outputs agree; returns on how many tokens they did."""
    large = any(feature.large for feature in original.featurizer.features)
    K = len(original.tags)
    sentences = _probes(text, min(TOKENS_IF_LARGE if large else TOKENS, TAG_PAIRS // K**2))
    examples = original.featurizer.featurize(sentences, [s.document for s in sentences])
    N = int(examples.lengths.sum())
    given = {"given_tags": np.ones((N, K), bool), "given_joins": np.zeros(N, bool)}
    examples = examples.with_arrays(**given)
    answers = [
        tagger.per_sentence(examples, _OUTPUTS, lambda *arrays: arrays, n=2, lists=False)
        for tagger in (original, converted)
    ]
    for sentence, ours, theirs in zip(sentences, *answers, strict=True):
        if sentence.tokens and (output := _difference(ours, theirs)):
            start = " ".join(sentence.tokens[:8])[:60]
            raise ModelError(
                f"this model does not convert faithfully: its {output} differs for {start!r}; "
                "nothing was written, so go on using its run folder"
            )
    return N


def _probes(text: Sequence[Sentence], tokens: int) -> list[Sentence]:
    """The start of the text; then an empty, a tiny and a long sentence made of its words."""
    ends = np.cumsum([len(sentence.tokens) for sentence in text])
    some = text[: max(1, int(np.searchsorted(ends, tokens, "right")))]

    def first(n: int, parts: list[Sequence[str]]) -> list[str]:
        return list(islice(cycle(chain.from_iterable(parts)), n))

    made = [
        Sentence(
            first(n, [sentence.tokens for sentence in some]),
            document=-1,
            columns={
                name: first(n, [sentence.columns.get(name, ()) for sentence in some])
                for name in some[0].columns
            },
        )
        for n in (0, 1, LONG_SENTENCE)
    ]
    return [*some, *made]


def _difference(ours: Sequence[np.ndarray], theirs: Sequence[np.ndarray]) -> str | None:
    """The first output that differs for a sentence. Where its best paths tie, either is right."""
    a, b = (dict(zip(_OUTPUTS, arrays, strict=True)) for arrays in (ours, theirs))
    best, second = a["n_best_log_probabilities"][0]
    same_path = np.array_equal(a["path"], b["path"])
    if best - second > TOLERANCE and not (same_path and (b["n_best"][:, 0] == a["path"]).all()):
        return "path"
    compared = ["marginals", "log_probability", "n_best_log_probabilities"]
    for name in compared + ["span_shares"] * same_path:
        # A span's shares are large numbers that nearly cancel, so they are judged by the largest.
        size = np.abs(a[name]).max() if name == "span_shares" else np.abs(a[name])
        if not (np.abs(a[name] - b[name]) <= TOLERANCE * (1 + size)).all():
            return name
    return None
