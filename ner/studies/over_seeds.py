"""Is one setting really better than another, or were its seeds just lucky?"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ner.evaluation.significance import CONFIDENCE


class Difference(NamedTuple):
    """The second setting's lead over the first, and its two-sided p-value."""

    lead: float
    p_value: float | None  # None, where the runs do not show how much scores vary
    test: str

    def summary(self, figure: str) -> str:
        lead = f"The second row's {figure} differs by {100 * self.lead:+.2f}"
        if self.p_value is None:
            return f"{lead}. To test that takes several runs of each, whose scores vary."
        verdict = "That could be chance"
        if self.p_value < 1 - CONFIDENCE:
            verdict = f"The {'second' if self.lead > 0 else 'first'} is significantly better"
        return f"{lead}. {verdict} (p = {self.p_value:.2g}, {self.test})."


def difference_over(a: Sequence[float], b: Sequence[float], folds: int = 0) -> Difference | None:
    """With `folds`, each side holds its first fold's scores, then its second's, and so on."""
    if not (a and b):
        return None
    lead = float(np.mean(b) - np.mean(a))
    if folds:
        # Folds share training data, so their variance is corrected (Nadeau and Bengio 2003).
        first, second = (np.reshape(side, (folds, -1)).mean(axis=1) for side in (a, b))
        variance = np.var(second - first, ddof=1) * (1 / folds + 1 / (folds - 1))
        p_value = _tails(lead / math.sqrt(variance), folds - 1) if variance > 1e-24 else None
        return Difference(lead, p_value, "corrected paired t-test over folds")
    p_value = None
    if min(len(a), len(b)) > 1 and (np.ptp(a) or np.ptp(b)):
        parts = [(np.var(side, ddof=1) / len(side), len(side) - 1) for side in (a, b)]
        variance = sum(part for part, _ in parts)
        freedom = variance**2 / sum(part**2 / count for part, count in parts)
        p_value = _tails(lead / math.sqrt(variance), float(freedom))
    return Difference(lead, p_value, "Welch's t-test over seeds")


def _tails(t: float, freedom: float) -> float:
    """P(|T| > |t|) for Student's T. With T = √ν·tan θ, the density of θ goes as cos^(ν−1) θ."""

    def area_from(start: float) -> float:
        angles = np.linspace(start, math.pi / 2, 20_001)
        return float(np.trapezoid(np.cos(angles) ** (freedom - 1), angles))

    return area_from(math.atan(abs(t) / math.sqrt(freedom))) / area_from(0)
