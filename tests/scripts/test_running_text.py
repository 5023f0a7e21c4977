import numpy as np
import pytest

import ner
from scripts.running_text import calibration, judge
from tests.trained import *  # noqa: F403 (fixtures)
from tests.trained import DEV


def test_running_text_scores_like_gold_tokens(hmm):
    tagger, corpus = ner.load(hmm), ner.read(DEV)
    counts, confidences, right = judge(tagger, corpus)
    tokenized = ner.score(corpus, tagger.tag_corpus(corpus))
    assert counts.gold == tokenized.gold
    assert counts.f1 == pytest.approx(tokenized.f1, abs=0.01)
    assert confidences[right].mean() > confidences[~right].mean()


def test_calibration_error_weighs_bins_by_size():
    rows, error = calibration(np.array([0.2, 0.4, 0.3, 1.0]), np.array([1, 0, 1, 0], bool))
    assert [row[:2] for row in rows] == [("0–0.5", 3), ("0.99–1", 1)]
    assert error == pytest.approx(3 / 4 * (2 / 3 - 0.3) + 1 / 4 * 1.0)
