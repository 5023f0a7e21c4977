"""Write a tokenized corpus back as ordinary text, and measure how well it is cut up again.

python scripts/running_text.py data/conll2003/eng.testa
"""

import argparse
import re
import sys
import time
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from tabulate import tabulate

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # so that it runs in a bare checkout

from ner.corpus.reading import read
from ner.corpus.sentence import Sentence
from ner.preprocessing.tokenization import Offsets, split_sentences

_NO_SPACE_BEFORE = re.compile(r"[,;:%)\]}]|[.!?]+|n't|'(s|re|ve|ll|d|m)?", re.IGNORECASE)
_NO_SPACE_AFTER = re.compile(r"[(\[{£]|[A-Z]{0,3}\$")


def write_back(tokens: Sequence[str]) -> tuple[str, list[Offsets]]:
    """One sentence spaced as a person would type it, and where each token stands in that text."""
    text, offsets = "", []
    joined, quoting = True, False
    for index, token in enumerate(tokens):
        opens, closes = _NO_SPACE_AFTER.fullmatch(token), _NO_SPACE_BEFORE.fullmatch(token)
        quote = token == '"'
        if quote:  # one that is last closes a quotation from an earlier sentence
            quoting = not quoting and index < len(tokens) - 1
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
        text += line + (" " if line.rstrip("\"')").endswith((".", "!", "?")) else "\n\n")
    return text, offsets


def agreement(sentences: Sequence[Sentence]) -> dict[str, float]:
    """The F1 of exactly matching tokens and sentences, and the tokens cut per second."""
    documents = [
        write_document(list(group)) for _, group in groupby(sentences, lambda s: s.document)
    ]
    started = time.process_time()
    guesses = [split_sentences(text) for text, _ in documents]
    seconds = time.process_time() - started

    def units(cuts: list[list[list[Offsets]]]) -> tuple[set, set]:
        numbered = [(n, sentence) for n, document in enumerate(cuts) for sentence in document]
        tokens = {(n, token) for n, sentence in numbered for token in sentence}
        return tokens, {(n, sentence[0][0], sentence[-1][1]) for n, sentence in numbered}

    gold, guess = units([offsets for _, offsets in documents]), units(guesses)
    f1 = [2 * len(a & b) / (len(a) + len(b)) for a, b in zip(gold, guess, strict=True)]
    return {"token F1": f1[0], "sentence F1": f1[1], "tokens/s": len(guess[0]) / seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    rows = [
        {"corpus": path.name, **agreement(read(path).sentences)}
        for path in parser.parse_args().corpora
    ]
    print(tabulate(rows, headers="keys", floatfmt=("", ".2%", ".2%", ",.0f")))


if __name__ == "__main__":
    main()
