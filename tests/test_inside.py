"""What a tagger tells of its insides, against enumeration and NumPy."""

from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import ner
from ner.corpus.schemes import SCHEMES

STORED = Path(__file__).parent / "stored_runs"
TOKENS = ["Peter", "Blackburn", "said"]


@cache
def stored(name):
    return ner.load(STORED / name)


@pytest.mark.parametrize("name", ["memm", "gru"])
def test_marginals_n_best_and_a_given_tagging_agree(name):
    tagger = stored(name)
    paths = np.array([*product(range(len(tagger.tags)), repeat=3)])
    found = tagger.probability([TOKENS] * len(paths), np.array(tagger.tags)[paths])
    assert found.sum() == pytest.approx(1, abs=1e-5)
    marginals, empty = tagger.probabilities([TOKENS, []])
    assert marginals == pytest.approx(np.array([np.bincount(c, found) for c in paths.T]), abs=1e-5)
    assert empty.shape == (0, len(tagger.tags))
    taggings, expected = zip(*tagger.n_best([TOKENS], 20)[0], strict=True)
    assert expected == pytest.approx(np.sort(found)[::-1][:20], rel=1e-4)
    assert tagger.probability([TOKENS] * 20, taggings) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("scheme", ["bio", "bioes", "bilou", "iob1", "io", "bare"])
def test_a_tagging_may_be_in_any_scheme(scheme):
    tagger = stored("memm")
    tags = SCHEMES[scheme].encode([(0, 2, "PER")], 3)
    expected = tagger.probability([TOKENS], [["B-PER", "E-PER", "O"]])
    named = scheme if scheme in ("iob1", "io") else None
    assert 0 < tagger.probability([TOKENS], [tags], named) == expected


def test_what_the_model_cannot_give_has_no_probability():
    tagger, impossible = stored("memm"), [["O", "E-PER", "O"], ["S-DOG", "O", "O"]]
    assert tagger.log_probability([TOKENS, TOKENS, []], [*impossible, []]).tolist() == [
        -np.inf,
        -np.inf,
        0,
    ]
    for tags in (["O"], ["O", "?", "O"], ["S-PER", "U-PER", "O"]):
        with pytest.raises(ner.DataError):
            tagger.probability([TOKENS], [tags])
