"""Is one system really better than another, or were the sentences just kind to it?

Each F1 gets a bootstrap interval, and their difference a paired approximate randomization test.
Both draw whole sentences. Sentences with equal counts are interchangeable, so we only draw how many
of each kind, and a large corpus costs little more than a small one.
Axes: S sentences, K kinds of sentence, R random draws.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ner.corpus.sentence import Corpus
from ner.errors import SettingsError
from ner.evaluation.confusion import format_table, ratio
from ner.evaluation.matching import CORRECT, match
from ner.evaluation.scores import mode_of

CONFIDENCE = 0.95
SAMPLES = 10_000
_DRAWS_AT_ONCE = 500  # bounds the memory


class Estimate(NamedTuple):
    """A figure and its confidence interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Comparison:
    """The F1 of systems A and B, B's lead, and the two-sided p-value of that lead."""

    a: Estimate
    b: Estimate
    difference: Estimate
    p_value: float
    mode: str

    def as_dict(self) -> dict[str, Any]:
        """Everything, as `--json` prints it."""
        estimates = {"a": self.a, "b": self.b, "difference": self.difference}
        figures = {name: {"f1": f1, "interval": ends} for name, (f1, *ends) in estimates.items()}
        return figures | {"p_value": self.p_value, "confidence": CONFIDENCE, "mode": self.mode}

    def summary(self) -> str:
        """A table in percent, and what it means."""
        estimates = [("A", self.a, ""), ("B", self.b, ""), ("B - A", self.difference, "+")]
        rows = [
            [name, f"{100 * value:{sign}.2f}", f"{100 * low:{sign}.2f} to {100 * high:{sign}.2f}"]
            for name, (value, low, high), sign in estimates
        ]
        measure = "token accuracy" if self.mode == "token" else f"F1 ({self.mode} rules)"
        table = format_table(rows, ["system", measure, f"{CONFIDENCE:.0%} interval"])
        verdict = "The difference could be chance"
        if self.p_value < 1 - CONFIDENCE:
            verdict = f"{'B' if self.difference.value > 0 else 'A'} is significantly better"
        return f"{table}\n\n{verdict} (p = {self.p_value:.2g}, paired randomization test)."


def compare(
    gold: Corpus,
    a: Corpus,
    b: Corpus,
    *,
    strict: bool = False,
    samples: int = SAMPLES,
    seed: int = 0,
) -> Comparison:
    """Compare two systems' guesses for the same sentences."""
    if samples < 100 or seed < 0:
        raise SettingsError("--samples must be at least 100, and --seed at least 0")
    counts = np.stack([_sentence_counts(gold, guess, strict) for guess in (a, b)], axis=1)
    kinds, sizes = np.unique(counts, axis=0, return_counts=True)  # [K, 2 systems, 2], [K]
    total = counts.sum(axis=0)
    swap = kinds[:, ::-1] - kinds  # what trading one sentence's guesses adds to each system
    random = np.random.default_rng(seed)
    resampled, shuffled = [], []
    for done in range(0, samples, _DRAWS_AT_ONCE):
        draws = min(_DRAWS_AT_ONCE, samples - done)
        picked = random.multinomial(len(gold), sizes / len(gold), draws)  # [R, K]
        traded = random.binomial(sizes, 0.5, (draws, len(sizes)))  # [R, K]
        resampled.append(_figures(np.tensordot(picked, kinds, 1)))
        shuffled.append(_figures(total + np.tensordot(traded, swap, 1))[:, 2])

    observed = _figures(total)
    tail = (1 - CONFIDENCE) / 2
    low, high = np.quantile(np.concatenate(resampled), [tail, 1 - tail], axis=0)
    estimates = [Estimate(*row) for row in np.stack([observed, low, high], axis=1).tolist()]
    # Ties count, even those that rounding splits; the observed trade counts too, so p is never 0.
    as_large = np.count_nonzero(np.abs(np.concatenate(shuffled)) >= abs(observed[2]) - 1e-12)
    p_value = (int(as_large) + 1) / (samples + 1)
    return Comparison(estimates[0], estimates[1], estimates[2], p_value, mode_of(gold, strict))


def _sentence_counts(gold: Corpus, guess: Corpus, strict: bool) -> np.ndarray:
    """[S, 2] What each sentence adds to F1's two parts: 2 × correct, and gold + found."""
    matching = match(gold, guess, strict=strict)
    sides = matching.gold, matching.guess
    sentences = np.concatenate([matching.sentences_of(side) for side in sides])
    correct = np.concatenate([side.verdicts == CORRECT for side in sides])
    counts = [np.bincount(some, minlength=len(gold)) for some in (sentences[correct], sentences)]
    return np.stack(counts, axis=1).astype(float)  # floats multiply faster


def _figures(counts: np.ndarray) -> np.ndarray:
    """[..., 2 systems, 2] counts to [..., 3]: the F1 of A, that of B, and B's lead."""
    f1 = ratio(counts[..., 0], counts[..., 1])
    return np.concatenate([f1, np.diff(f1)], axis=-1)
