import numpy as np
import pytest

import ner
from ner.config import Config
from ner.features.featurizer import load_and_preprocess_data
from ner.model import hmm

PAIRS = [
    ("she walked home", "PRON VERB NOUN"),
    ("dogs barked", "NOUN VERB"),
    ("she jumped", "PRON VERB"),
    ("cats walked", "NOUN VERB"),
]


@pytest.fixture(scope="module")
def counted():
    corpus = ner.read([(words.split(), tags.split()) for words, tags in PAIRS])
    featurizer, _ = load_and_preprocess_data(Config.create("hmm"), corpus)
    weights = hmm.estimate(featurizer, featurizer.featurize_corpus(corpus))
    assert featurizer.tagset.tags == ["NOUN", "PRON", "VERB"]
    return featurizer, {name.rpartition("/")[2]: value for name, value in weights.items()}


def test_transitions_are_smoothed_counts(counted):
    weights, prior = counted[1], hmm.TRANSITION_PRIOR
    assert np.exp(weights["start"]) == pytest.approx(
        (np.array([2, 2, 0]) + prior) / (4 + 3 * prior)
    )
    after_verb = np.exp([*weights["transitions"][2], weights["end"][2]])
    assert after_verb == pytest.approx((np.array([1, 0, 0, 3]) + prior) / (4 + 4 * prior))


def tag_given_word(counted, word):
    featurizer, weights = counted
    features = featurizer.featurize([[word]]).per_token["features"][0]
    prior = (np.array([3, 2, 4]) + 1) / (9 + 3)
    return prior * np.exp(weights["feature_weights"][features].sum(axis=0))


@pytest.mark.parametrize(
    ("word", "tag"), [("she", 1), ("walked", 2), ("shouted", 2), ("rats", 0), ("1999", 2)]
)
def test_emissions_follow_from_a_distribution_even_for_unknown_words(counted, word, tag):
    probabilities = tag_given_word(counted, word)
    assert probabilities.sum() == pytest.approx(1)
    assert probabilities.argmax() == tag
