import random
from itertools import product

import numpy as np
import pytest

from ner.corpus.schemes import BIO, TOKEN
from ner.corpus.sentence import Corpus, Sentence
from ner.evaluation.scores import score
from ner.evaluation.significance import compare

TAGS = BIO.tags("XY")


def systems(sentences, slips, seed):
    """Random gold tags, and for each rate in `slips` a system that errs so often."""
    dice = random.Random(seed)
    rows = [dice.choices(TAGS, k=dice.randint(1, 6)) for _ in range(sentences)]
    gold = Corpus([Sentence(["w"] * len(row), row) for row in rows], BIO)
    guesses = [
        [[dice.choice(TAGS) if dice.random() < rate else tag for tag in row] for row in rows]
        for rate in slips
    ]
    return gold, *(gold.with_tags(guess, BIO) for guess in guesses)


def f1(gold, guess):
    return score(Corpus(gold, BIO), Corpus(guess, BIO)).f1


@pytest.mark.parametrize("seed", range(3))
def test_p_value_is_that_of_trying_every_trade(seed):
    gold, a, b = (corpus.sentences for corpus in systems(7, (0.6, 0.2), seed))
    gaps = []
    for pairs in product(*([pair, pair[::-1]] for pair in zip(a, b, strict=True))):
        one, other = zip(*pairs, strict=True)
        gaps.append(abs(f1(gold, one) - f1(gold, other)))
    exact = np.mean(np.array(gaps) >= gaps[0] - 1e-9)
    result = compare(*systems(7, (0.6, 0.2), seed), samples=40_000)
    assert result.p_value == pytest.approx(exact, abs=0.01)


def test_intervals_are_those_of_resampling_sentences_one_by_one():
    gold, a, b = systems(150, (0.4, 0.2), seed=0)
    draws = np.random.default_rng(1).integers(len(gold), size=(20_000, len(gold)))
    resampled = []
    for guess in (a, b):
        pairs = zip(gold.spans(), guess.spans(), strict=True)
        parts = np.array([(2 * len(set(x) & set(y)), len(x) + len(y)) for x, y in pairs])
        resampled.append(np.divide(*parts[draws].sum(axis=1).T))
    resampled.append(resampled[1] - resampled[0])

    result = compare(gold, a, b)
    for estimate, values in zip((result.a, result.b, result.difference), resampled, strict=True):
        assert estimate[1:] == pytest.approx(np.quantile(values, [0.025, 0.975]), abs=0.003)
    assert (result.a.value, result.b.value) == (score(gold, a).f1, score(gold, b).f1)
    assert "B is significantly better" in result.summary()
    assert "A is significantly better" in compare(gold, b, a).summary()


def test_a_system_does_not_beat_itself():
    gold, a = systems(50, (0.3,), seed=0)
    result = compare(gold, a, a)
    assert (result.difference, result.p_value) == ((0, 0, 0), 1)
    assert "could be chance" in result.summary()


def test_the_seed_fixes_the_result():
    data = systems(50, (0.3, 0.3), seed=0)
    assert compare(*data, seed=1) == compare(*data, seed=1) != compare(*data, seed=2)


@pytest.mark.filterwarnings("error")
def test_no_entities_gives_zeros():
    empty = Corpus([Sentence(["w"], ["O"])], BIO)
    assert compare(empty, empty, empty).a == (0, 0, 0)


def test_parts_of_speech_are_compared_by_accuracy():
    gold = Corpus([Sentence(["a", "b"], ["NOUN", "NOUN"])], TOKEN)
    result = compare(gold, gold.with_tags([["NOUN", "VERB"]], TOKEN), gold)
    assert (result.a.value, result.b.value) == (0.5, 1)
    assert "token accuracy" in result.summary()
