import numpy as np
import pytest
from sklearn.model_selection import KFold, train_test_split

from ner.corpus.reading import read
from ner.corpus.schemes import BARE, BIOES, IOB1
from tests.corpora import CASES, entities

WORDS = read([([word], ["B-X"]) for word in "abcd"])


def words(corpus):
    return "".join(sentence.tokens[0] for sentence in corpus)


def test_a_corpus_is_indexed_like_an_array():
    assert (WORDS[1].tokens, WORDS[np.int64(-1)].tokens) == (["b"], ["d"])
    picks = [slice(1, 3), [1, -2], np.array([1, 2]), np.array([False, True, True, False])]
    assert [words(WORDS[pick]) for pick in picks] == ["bc"] * 4
    assert repr(WORDS[:2]) == "Corpus('the data', 2 sentences, 2 tokens, scheme='bio')"
    with pytest.raises(IndexError):
        WORDS[[4]]


def test_scikit_learn_splits_it():
    train, test = train_test_split(WORDS, test_size=0.25, shuffle=False)
    assert (words(train), words(test), train.scheme) == ("abc", "d", WORDS.scheme)
    assert [words(WORDS[held]) for _, held in KFold(2).split(WORDS)] == ["ab", "cd"]


def test_a_part_of_raw_text_takes_no_other_sentences_along():
    corpus = read(CASES / "brat.ann")
    part = corpus[[2, 0, 1]]
    assert [sentence.document for sentence in part] == [0, 1, 1]
    assert part.texts[0][:2] == (
        "Orvane Mills hired Tomas Brel.",
        [(0, 12, "ORG"), (19, 29, "PER")],
    )
    assert entities(part[1:]) == entities(corpus)[:2]
    assert corpus[:].texts == corpus.texts


@pytest.mark.parametrize("scheme", [BIOES, IOB1, BARE])
def test_unknown_tags_stay_in_every_scheme(scheme):
    corpus = read([(list("abcde"), ["?", "B-X", "I-X", "?", "O"])]).in_scheme(scheme)
    assert [tag == "?" for tag in corpus[0].tags] == [True, False, False, True, False]
    assert (entities(corpus), scheme.illegal(corpus[0].tags)) == ([("b c", "X")], [])
