"""What the rest of a document says of a word."""

import json
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ner
from ner.config import Config
from ner.corpus.formats.writing import format_columns
from ner.features import document
from ner.features.document import SPELLINGS, TOPIC_SIZE, Document
from ner.features.feature import Sources
from ner.features.featurizer import load_and_preprocess_data
from ner.runs.splits import joined
from ner.runs.taught import format_taught, parse_taught

WORDS = ["bush", "Bush", "BUSH", "Ada", "said", ",", "北京"]
CONFIG = Config.create("bilstm-crf")

sentences = st.lists(st.sampled_from(WORDS), max_size=4)
documents = st.lists(st.lists(sentences, min_size=1, max_size=4), max_size=4)


def corpus_of(documents):
    return ner.read(
        [ner.Sentence(s, ["B-X"] * len(s), document=n) for n, d in enumerate(documents) for s in d]
    )


@pytest.fixture(scope="module")
def featurizer(tmp_path_factory):
    path, table = tmp_path_factory.mktemp("vectors") / "v.txt", np.random.default_rng(0).random
    rows = (" ".join([word, *map(str, table(20))]) for word in WORDS)
    path.write_text("\n".join(rows), encoding="utf-8")
    return load_and_preprocess_data(CONFIG, corpus_of([[WORDS] * 2, [WORDS]]), Sources([path]))


def said_of(featurizer, documents):
    numbers = [n for n, each in enumerate(documents) for _ in each]
    sentences = [ner.Sentence(tokens) for each in documents for tokens in each]
    return featurizer.featurize(sentences, numbers).per_token["document"]


def spelling(sentence, t):
    def has_capital(t):
        return 0 <= t < len(sentence) and sentence[t][0].isupper()

    def chosen(t):
        return has_capital(t) and t > 0 and not headline

    word, headline = sentence[t], all(word == word.upper() for word in sentence)
    return [
        word.islower(),
        chosen(t) and not word.isupper(),
        chosen(t) and word.isupper(),
        has_capital(t) and t == 0 and not headline,
        has_capital(t) and headline,
        has_capital(t) and chosen(t - 1),
        has_capital(t) and chosen(t + 1),
        chosen(t) and not has_capital(t - 1) and not has_capital(t + 1),
    ]


def restated(featurizer, sentences):
    """One document, token by token."""
    feature, frozen = featurizer.feature(Document), featurizer.features[-2]
    n, places = len(feature.centre), [(s, t) for s in sentences for t in range(len(s))]

    def vector(sentence, t):
        if not 0 <= t < len(sentence):
            return np.zeros(n)
        return frozen.vectorize([sentence[t]])[0] @ feature.main_axes - feature.centre

    for index, (sentence, t) in enumerate(places):
        word, written, beside, weights = sentence[t], np.zeros(SPELLINGS), np.zeros(2 * n), 0
        for s, u in places[:index] + places[index + 1 :]:
            if word[0].isupper() and s[u].lower() == word.lower():
                written = np.maximum(written, spelling(s, u))
                weight = s[u][0].isupper() * (0.3 if spelling(s, u)[4] else 1)
                beside += weight * np.hstack([vector(s, u - 1), vector(s, u + 1)])
                weights += weight
        topic = np.mean([vector(*place) for place in places], axis=0)[:TOPIC_SIZE]
        row = np.hstack([2 * written, 0.7 * beside / max(weights, 1) ** 0.75, 2 * topic])
        yield row * (sum(map(bool, sentences)) > 1)


@given(documents)
def test_it_equals_a_restatement_of_each_document_alone(featurizer, documents):
    found = said_of(featurizer, documents)
    expected = [row for each in documents for row in restated(featurizer, each)]
    np.testing.assert_allclose(found, np.reshape(expected, found.shape), atol=1e-4)


def test_a_long_document_is_read_in_parts(featurizer, monkeypatch):
    monkeypatch.setattr(document, "LONGEST", 2)
    parts = [[["Ada", "said"], ["said", "Ada"]], [["Ada", "Bush"], ["BUSH"]], [["Ada"]]]
    whole = [[["Bush"]], [sentence for part in parts for sentence in part]]
    np.testing.assert_array_equal(said_of(featurizer, whole)[1:], said_of(featurizer, parts))


@pytest.mark.parametrize("documents", [[[WORDS] * 3], [[WORDS]] * 3], ids=["unmarked", "single"])
def test_a_corpus_without_documents_of_several_sentences_has_no_such_feature(documents):
    assert load_and_preprocess_data(CONFIG, corpus_of(documents)).feature(Document) is None


def test_joining_files_makes_no_documents_and_loses_none():
    def together(corpus):
        numbers = corpus.documents()
        return [a == b for a, b in pairwise(numbers)]

    plain, marked = corpus_of([[WORDS] * 2]), corpus_of([[WORDS] * 2, [WORDS]])
    assert joined([plain, plain]).documents() == []
    mixed = joined([plain, marked, plain])
    assert together(mixed) == [False, False, True, False, False, False]
    assert together(joined([marked[:2], mixed[2:]])) == [True, False, True, False, False, False]
    for corpus in (mixed, joined([plain, plain])):
        assert together(parse_taught(format_taught(corpus, ()).encode(), "")) == together(corpus)


def test_a_headline_is_tagged_by_how_the_text_below_writes_its_word(cli, tmp_path):
    def stories(numbers):
        for n in numbers:
            word, is_name = "".join("abcdefghij"[int(d)] for d in f"{n // 2:03}"), n % 2
            tag = "B-PER" if is_name else "O"
            yield ner.Sentence([word.upper(), "FALLS"], [tag, "O"], document=n)
            yield ner.Sentence(["so", word.title() if is_name else word], ["O", tag], document=n)

    settings = {"preset": "window", "document_size": 4, "hidden_size": 16, "learning_rate": 0.02}
    settings |= {"embed_size": 4, "vocab_size": 0, "dropout": 0.0, "batch_size": 16, "epochs": 4}
    train, gold = ner.read([*stories(range(100))]), ner.read([*stories(range(100, 120))])
    ner.train(train, model_path=tmp_path / "run", verbose=False, **settings)
    ner.export(tmp_path / "run", tmp_path / "export", data=gold, verbose=False)
    for folder in ("run", "export"):
        assert ner.score(gold, ner.load(tmp_path / folder).tag_corpus(gold)).f1 == 1

    tagger, expected = ner.load(tmp_path / "export"), [list(s.tags) for s in gold]
    assert [t for n in range(0, 40, 2) for t in tagger.tag_tokens(gold[n : n + 2])] == expected

    def likeliest(records):
        return [record["alternatives"][0]["tags"] for record in records]

    (tmp_path / "gold").write_text(format_columns(gold))
    flags = "tag", "-m", tmp_path / "export", "--n-best", 1
    assert (
        likeliest(map(json.loads, cli(*flags, "-d", tmp_path / "gold").out.splitlines()))
        == expected
    )

    text = "AFA FALLS. So Afa"
    (tmp_path / "text").write_text(text)
    [first, _] = json.loads(cli(*flags, tmp_path / "text").out)["sentences"]
    sentences = [ner.Sentence(["AFA", "FALLS", "."]), ner.Sentence(["So", "Afa"])]
    in_document = ner.read([*sentences, ner.Sentence(["so"], document=1)], labelled=False)
    with_rest, alone = (tagger.n_best(each, 1)[0][0][1] for each in (in_document, sentences))
    assert first["alternatives"][0]["probability"] == pytest.approx(with_rest, rel=1e-3) != alone
