"""The token-level confusion matrix, and the assignment's two tables that follow from it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from tabulate import tabulate

from ner.corpus.schemes import OUTSIDE

_SCREEN_WIDTH = 120


def ratio(part: ArrayLike, whole: ArrayLike) -> np.ndarray:
    """A share of a count; a share of nothing is 0."""
    return np.divide(part, np.maximum(whole, 1))


def format_table(rows: Iterable[Sequence[object]], headers: Sequence[str], names: int = 1) -> str:
    """Columns of names, then of figures. A label such as `1e3` is never read as a number."""
    sides = ["left"] * names + ["right"] * (len(headers) - names)
    return tabulate(rows, headers, tablefmt="plain", colalign=sides, disable_numparse=True)


@dataclass(frozen=True)
class Confusion:
    """`counts[i][j]` tokens have the gold type `labels[i]` and the guessed type `labels[j]`."""

    labels: list[str]
    counts: list[list[int]]

    @classmethod
    def count(cls, labels: list[str], gold: np.ndarray, guess: np.ndarray) -> Confusion:
        """Tally two rows of indices into `labels`."""
        size = len(labels)
        cells = np.bincount(gold * size + guess, minlength=size * size)
        return cls(labels, cells.reshape(size, size).tolist())

    @property
    def tokens(self) -> int:
        return sum(map(sum, self.counts))

    @property
    def accuracy(self) -> float:
        return float(ratio(sum(row[i] for i, row in enumerate(self.counts)), self.tokens))

    def format_matrix(self) -> str:
        """Gold in rows, guesses in columns; if that is too wide, each row's commonest mistakes."""
        rows = list(zip(self.labels, self.counts, strict=True))
        if sum(max(len(label), 3) + 4 for label in self.labels) <= _SCREEN_WIDTH:
            return format_table([[label, *row] for label, row in rows], ["go\\gu", *self.labels])
        digest = []
        for i, (label, row) in enumerate(rows):
            wrong = [j for j, count in enumerate(row) if count and j != i]
            worst = sorted(wrong, key=row.__getitem__, reverse=True)[:3]
            mistakes = "  ".join(f"{self.labels[j]} ({row[j]})" for j in worst)
            digest.append([label, mistakes, row[i], sum(row)])
        return format_table(digest, ["go\\gu", "most often taken for", "correct", "of"], names=2)

    def format_scores(self) -> str:
        """Each label against the rest; then all pooled, their mean, and all but `O` pooled."""
        counts = np.reshape(self.counts, (len(self.labels),) * 2)
        gold, found = counts.sum(axis=1), counts.sum(axis=0)
        tallies = np.stack([counts.diagonal(), gold, found, np.full_like(gold, counts.sum())])
        each = _label_scores(*tallies)  # [4 scores, labels]
        rows = list(zip(self.labels, each.T, strict=True))
        rows.append(("micro", _label_scores(*tallies.sum(axis=1))))
        rows.append(("macro", ratio(each.sum(axis=1), len(self.labels))))
        if OUTSIDE in self.labels:
            named = np.delete(tallies, self.labels.index(OUTSIDE), axis=1)
            rows.append(("not-O", _label_scores(*named.sum(axis=1))))
        cells = [[name, *(f"{value:.2f}" for value in values)] for name, values in rows]
        return format_table(cells, ["label", "acc", "prec", "rec", "f1"])


def _label_scores(
    correct: np.ndarray, gold: np.ndarray, found: np.ndarray, tokens: np.ndarray
) -> np.ndarray:
    """Accuracy, precision, recall and F1."""
    mistakes = gold + found - 2 * correct
    parts = [tokens - mistakes, correct, correct, 2 * correct]
    return ratio(parts, [tokens, found, gold, gold + found])
