"""Write a tokenized corpus back as ordinary text, and measure how well it is cut up again.

    python scripts/running_text.py data/conll2003/eng.testa [-m MODEL]

With a model, its own cuts are measured, and also what raw text costs it in F1, and how far its
confidences can be trusted.
"""

import argparse
import re
import sys
import time
from collections.abc import Sequence
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
from tabulate import tabulate

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # so that it runs in a bare checkout

import ner
from ner.corpus.cutting import Cutter
from ner.corpus.cutting.tokenization import Offsets, has_unspaced
from ner.corpus.sentence import Corpus, Sentence
from ner.evaluation.scores import Counts

BIN_EDGES = (0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1)  # finer where most entities are

_NO_SPACE_BEFORE = re.compile(r"[,;:%)\]}]|[.!?]+|n't|'(s|re|ve|ll|d|m)?", re.IGNORECASE)
_NO_SPACE_AFTER = re.compile(r"[(\[{£¿¡]|[A-Z]{0,3}\$")
_FULL_STOPS = tuple(".!?。！？")


def write_back(tokens: Sequence[str]) -> tuple[str, list[Offsets]]:
    """One sentence spaced as a person would type it, and where each token stands in that text."""
    text, offsets = "", []
    joined, quoting = True, False
    unspaced = 2 * sum(map(bool, map(has_unspaced, tokens))) >= len(tokens)
    for index, token in enumerate(tokens):
        opens, closes = _NO_SPACE_AFTER.fullmatch(token), _NO_SPACE_BEFORE.fullmatch(token)
        quote = token == '"'
        if quote:  # one that is last closes a quotation from an earlier sentence
            quoting = not quoting and index < len(tokens) - 1
        if unspaced:  # but two Latin words still have a space between them
            joined = not (text and (pair := text[-1] + token[0]).isascii() and pair.isalnum())
        if not (joined or closes or (quote and not quoting)):
            text += " "
        offsets.append((len(text), len(text) + len(token)))
        text += token
        joined = bool(opens) or (quote and quoting)
    return text, offsets


def write_document(sentences: Sequence[Sentence]) -> tuple[str, list[list[Offsets]]]:
    """Sentences run together; a headline or table row, having no full stop, ends a paragraph."""
    text, offsets = "", []
    for sentence in sentences:
        line, spans = write_back(sentence.tokens)
        offsets.append([(start + len(text), end + len(text)) for start, end in spans])
        last = line.rstrip("\"')”」）")[-1:]
        text += line + ("\n\n" if last not in _FULL_STOPS else " " if last.isascii() else "")
    return text, offsets


def write_documents(sentences: Sequence[Sentence]) -> list[tuple[str, list[list[Offsets]]]]:
    return [write_document(list(group)) for _, group in groupby(sentences, lambda s: s.document)]


def agreement(sentences: Sequence[Sentence], cutter: Cutter) -> dict[str, float]:
    """The F1 of exactly matching tokens and sentences, and the tokens cut per second."""
    documents = write_documents(sentences)
    started = time.process_time()
    guesses = [cutter.split(text) for text, _ in documents]
    seconds = time.process_time() - started

    def units(cuts: list[list[list[Offsets]]]) -> tuple[set, set]:
        numbered = [(n, sentence) for n, document in enumerate(cuts) for sentence in document]
        tokens = {(n, token) for n, sentence in numbered for token in sentence}
        return tokens, {(n, sentence[0][0], sentence[-1][1]) for n, sentence in numbered}

    gold, guess = units([offsets for _, offsets in documents]), units(guesses)
    f1 = [2 * len(a & b) / (len(a) + len(b)) for a, b in zip(gold, guess, strict=True)]
    return {"token F1": f1[0], "sentence F1": f1[1], "tokens/s": len(guess[0]) / seconds}


def judge(tagger: ner.Tagger, corpus: Corpus) -> tuple[Counts, np.ndarray, np.ndarray]:
    """Tag the running text: the counts, and each found entity's confidence and whether it is right.

    An entity is right if its first and last character and its type are those of a gold one.
    """
    documents = write_documents(corpus.sentences)
    places = [(n, offsets) for n, (_, sentences) in enumerate(documents) for offsets in sentences]
    gold = {
        (n, offsets[start][0], offsets[end - 1][1], label)
        for (n, offsets), spans in zip(places, corpus.spans(), strict=True)
        for start, end, label in spans
    }
    found = tagger.tag_many(text for text, _ in documents)
    guesses = [(n, entity) for n, entities in enumerate(found) for entity in entities]
    right = np.array([(n, e.start, e.end, e.label) in gold for n, e in guesses], bool)
    confidences = np.array([entity.confidence for _, entity in guesses])
    return Counts(len(gold), len(guesses), int(right.sum())), confidences, right


def calibration(confidences: np.ndarray, right: np.ndarray) -> tuple[list[tuple], float]:
    """Each bin's range, size, mean confidence and share right; and the expected calibration error.

    That is the gap between the last two, averaged over the bins by their size.
    """
    bins = np.digitize(confidences, BIN_EDGES[1:-1])
    rows = [
        (f"{low}–{high}", int(inside.sum()), confidences[inside].mean(), right[inside].mean())
        for index, (low, high) in enumerate(pairwise(BIN_EDGES))
        if (inside := bins == index).any()
    ]
    return rows, sum(size * abs(said - true) / len(right) for _, size, said, true in rows)


def print_tagging(tagger: ner.Tagger, corpus: Corpus) -> None:
    counts, confidences, right = judge(tagger, corpus)
    tokenized = ner.score(corpus, tagger.tag_corpus(corpus))
    rows, error = calibration(confidences, right)
    print(f"\n{corpus.source}: F1 {tokenized.f1:.2%} on gold tokens, {counts.f1:.2%} on raw text\n")
    print(tabulate(rows, ["confidence", "entities", "mean", "right"], floatfmt=".1%", intfmt=","))
    print(f"\nExpected calibration error: {error:.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("-m", "--model-path", metavar="MODEL", help="as for `tag`")
    args = parser.parse_args()
    corpora = [ner.read(path) for path in args.corpora]
    tagger = ner.load(args.model_path) if args.model_path else None
    cutter = tagger.cutter if tagger else Cutter()
    rows = [{"corpus": Path(c.source).name, **agreement(c.sentences, cutter)} for c in corpora]
    print(tabulate(rows, headers="keys", floatfmt=("", ".2%", ".2%", ",.0f")))
    if tagger:
        for corpus in corpora:
            print_tagging(tagger, corpus)


if __name__ == "__main__":
    main()
