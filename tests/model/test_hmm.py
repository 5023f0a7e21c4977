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
    featurizer = load_and_preprocess_data(Config.create("hmm"), corpus)
    assert featurizer.tagset.tags == ["NOUN", "PRON", "VERB"]
    return featurizer, tables(featurizer, corpus)


def tables(featurizer, corpus):
    examples, size = featurizer.labelled(corpus), len(featurizer.features[0].index)
    ids, labels = examples.per_token["features"], examples.per_token["labels"]
    return hmm.estimate(ids, size, labels, examples.starts, featurizer.tagset.rules())._asdict()


def test_unknown_labels_are_not_counted():
    known = [(["Ada", "ran"], ["B-PER", "O"]), (["so", "Bo"], ["O", "B-PER"])]
    corpus = ner.read([*known, (["Ada", "Bo"], ["?", "?"])])
    featurizer = load_and_preprocess_data(Config.create("hmm"), corpus)
    np.testing.assert_equal(tables(featurizer, corpus), tables(featurizer, ner.read(known)))


def test_transitions_are_smoothed_counts(counted):
    weights, prior = counted[1], hmm.TRANSITION_PRIOR
    assert np.exp(weights["start"]) == pytest.approx(
        (np.array([2, 2, 0]) + prior) / (4 + 3 * prior)
    )
    after_verb = np.exp([*weights["transitions"][2], weights["end"][2]])
    assert after_verb == pytest.approx((np.array([1, 0, 0, 3]) + prior) / (4 + 4 * prior))


def tag_given_word(counted, word):
    featurizer, weights = counted
    features = featurizer.featurize([ner.Sentence([word])]).per_token["features"][0]
    prior = (np.array([3, 2, 4]) + 1) / (9 + 3)
    return prior * np.exp(weights["features"][features].sum(axis=0))


@pytest.mark.parametrize(
    ("word", "tag"), [("she", 1), ("walked", 2), ("shouted", 2), ("rats", 0), ("1999", 2)]
)
def test_emissions_follow_from_a_distribution_even_for_unknown_words(counted, word, tag):
    probabilities = tag_given_word(counted, word)
    assert probabilities.sum() == pytest.approx(1)
    assert probabilities.argmax() == tag
