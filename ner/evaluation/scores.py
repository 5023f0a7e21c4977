"""Precision, recall and F1 of entities: the one scorer behind training, `evaluate` and `score`."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ner.corpus.schemes import TOKEN
from ner.corpus.sentence import Corpus
from ner.evaluation.confusion import Confusion, format_table, ratio
from ner.evaluation.matching import CORRECT, SPURIOUS, VERDICTS, Matching, match
from ner.evaluation.notebook import scores_html


@dataclass(frozen=True)
class Counts:
    """How many entities the gold labels hold, how many were guessed, and how many rightly."""

    gold: int
    found: int
    correct: int

    @property
    def precision(self) -> float:
        return float(ratio(self.correct, self.found))

    @property
    def recall(self) -> float:
        return float(ratio(self.correct, self.gold))

    @property
    def f1(self) -> float:
        return float(ratio(2 * self.correct, self.gold + self.found))

    def as_dict(self) -> dict[str, Any]:
        """The three scores and the three counts."""
        scores = {"precision": self.precision, "recall": self.recall, "f1": self.f1}
        return scores | {"gold": self.gold, "found": self.found, "correct": self.correct}

    def cells(self) -> list[str]:
        """The same as a row of a table, with the scores in percent."""
        scores = [f"{100 * value:.2f}" for value in (self.precision, self.recall, self.f1)]
        return scores + [f"{count:,}" for count in (self.gold, self.found, self.correct)]


@dataclass(frozen=True, repr=False)
class Scores(Counts):
    """How well guesses match gold labels. Every score is a fraction from 0 to 1.

    Attributes:
        precision, recall, f1: over all entities; one is correct if its bounds and type both are.
        gold, found, correct: the numbers of entities behind those.
        types: the same six figures for each type, as in `scores.types["PER"].f1`.
        accuracy: the share of tokens with the right type, whatever their prefix.
        confusion: tokens by gold and guessed type, in `labels` and `counts`.
        errors: gold entities `missed` or found with a `wrong_boundary` or a `wrong_type`, and
            `spurious` guesses, which touch no gold entity.
        mode: `conlleval` or `strict`; or `token` for labels that mark no spans, such as parts of
            speech, where precision, recall and F1 all equal the accuracy.
    """

    types: dict[str, Counts]
    confusion: Confusion
    errors: dict[str, int]
    mode: str

    @property
    def accuracy(self) -> float:
        return self.confusion.accuracy

    def __repr__(self) -> str:
        names = ["accuracy"] if self.mode == "token" else ["precision", "recall", "f1", "accuracy"]
        figures = ", ".join(f"{name}={getattr(self, name):.4f}" for name in names)
        return f"Scores({figures}, mode={self.mode!r})"

    def _repr_html_(self) -> str:
        return scores_html(self)

    def as_dict(self) -> dict[str, Any]:
        """Everything, as `--json` prints it."""
        return super().as_dict() | {
            "accuracy": self.accuracy,
            "tokens": self.confusion.tokens,
            "mode": self.mode,
            "types": {label: counts.as_dict() for label, counts in self.types.items()},
            "errors": self.errors,
            "confusion": asdict(self.confusion),
        }

    def summary(self) -> str:
        """The scores of each type in percent, with counts, accuracy and the kinds of error."""
        rows = [[label, *counts.cells()] for label, counts in self.types.items()]
        headers = ["precision", "recall", "F1", "gold", "found", "correct"]
        accuracy = f"Token accuracy: {self.accuracy:.2%} of {self.confusion.tokens:,} tokens"
        if self.mode == "token":
            return f"{format_table(rows, ['tag', *headers])}\n\n{accuracy}"
        table = format_table([*rows, ["overall", *self.cells()]], ["type", *headers])
        errors = ", ".join(f"{n:,} {kind.replace('_', ' ')}" for kind, n in self.errors.items())
        return f"Entity scores ({self.mode} rules):\n{table}\n\nErrors: {errors}\n{accuracy}"

    def assignment_summary(self) -> str:
        """What the assignment prints after each epoch."""
        headline = f"Entity level P/R/F1: {self.precision:.2f}/{self.recall:.2f}/{self.f1:.2f}"
        if self.mode == "token":
            headline = f"Token accuracy: {self.accuracy:.2%}"
        return (
            f"Token-level confusion matrix:\n{self.confusion.format_matrix()}\n\n"
            f"Token-level scores:\n{self.confusion.format_scores()}\n\n{headline}"
        )


def score(gold: Corpus, guess: Corpus, *, strict: bool = False) -> Scores:
    """Score guessed tags against gold tags of the same sentences, each in its own scheme.

    By conlleval's rules a tag that cannot continue an entity opens one. With `strict`, an entity
    counts only if it is written as its scheme demands. Tokens that nobody has labelled are not
    scored, nor is a guess on them unless it overlaps a gold entity or was denied.
    """
    return tally(match(gold, guess, strict=strict), mode_of(gold, strict))


def mode_of(gold: Corpus, strict: bool) -> str:
    """The name of the rules that apply."""
    return "token" if gold.scheme is TOKEN else "strict" if strict else "conlleval"


def tally(matching: Matching, mode: str) -> Scores:
    """Count the verdicts."""
    labels, gold, guess = matching.labels, matching.gold, matching.guess
    groups = (
        gold.entities.types,
        guess.entities.types,
        gold.entities.types[gold.verdicts == CORRECT],
    )
    columns = [np.bincount(types, minlength=len(labels)).tolist() for types in groups]
    types = {label: Counts(*row) for label, *row in zip(labels, *columns, strict=True) if any(row)}
    verdicts = np.bincount(gold.verdicts, minlength=len(VERDICTS))
    verdicts[SPURIOUS] = np.count_nonzero(guess.verdicts == SPURIOUS)
    errors = dict(zip(VERDICTS, verdicts.tolist(), strict=True))
    correct = errors.pop("correct")
    known = matching.known
    confusion = Confusion.count(labels, gold.token_types[known], guess.token_types[known])
    return Scores(len(gold.verdicts), len(guess.verdicts), correct, types, confusion, errors, mode)
