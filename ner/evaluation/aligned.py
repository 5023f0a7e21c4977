"""The assignment's view of a sentence: its tokens, gold tags and guesses, one above the other."""

from collections.abc import Sequence
from itertools import zip_longest

from wcwidth import wcswidth

from ner.corpus.sentence import Corpus


def format_aligned(tokens: Sequence[str], gold: Sequence[str], guess: Sequence[str]) -> str:
    """The lines `x :`, `y*:` and `y':`, with no final newline. `gold` may be empty."""
    lines = ["x :"], ["y*:"], ["y':"]
    for column in zip_longest(tokens, gold, guess, fillvalue=""):
        widths = [len(cell) if cell.isascii() else _screen_width(cell) for cell in column]
        widest = max(widths)
        for line, cell, width in zip(lines, column, widths, strict=True):
            line.append(cell + " " * (widest - width))
    return "\n".join(" ".join(line).rstrip(" ") for line in lines)


def format_results(gold: Corpus, guess: Corpus) -> str:
    """The text of `results.txt`: each sentence's three lines, then an empty one."""
    pairs = zip(gold, guess, strict=True)
    return "".join(
        format_aligned(one.tokens, one.tags, other.tags) + "\n\n" for one, other in pairs
    )


def _screen_width(text: str) -> int:
    """A Chinese character takes two columns, a combining accent none."""
    width: int = wcswidth(text)
    return len(text) if width < 0 else width  # control characters have no agreed width
