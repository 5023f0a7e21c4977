"""Each file of tests/cases that is a corpus, with its right reading."""

import json

import pytest

from ner.corpus.reading import read
from ner.corpus.schemes import Span
from tests.corpora import CASES, entities, pairs, problems

USUAL = [("Mira Volden", "PER"), ("Karsby", "LOC"), ("Orvane Mills", "ORG"), ("Tomas Brel", "PER")]
MIRA, KARSBY, ORVANE, TOMAS = USUAL


def size(corpus):
    return len(corpus), sum(len(sentence.tokens) for sentence in corpus)


@pytest.mark.parametrize(
    "name",
    [
        "brat.ann",
        "brat.txt",
        "dataturks.json",
        "gliner.json",
        "inclusive-ends.jsonl",
        "labelstudio-full.json",
        "labelstudio-min.json",
        "list-cells-compact.csv",
        "list-cells.csv",
        "misc-tag.conllu",
        "ner-annotator.json",
        "ontonotes.gold_conll",
        "pipe.iob",
        "sentence-rows.csv",
        "sentence-rows.tsv",
        "seq.in",
        "seq.out",
        "slash.txt",
        "spacy-entities-and-pos.json",
        "spans-with-bio-labels.jsonl",
        "token-spans-with-text.jsonl",
        "token-spans.json",
        "webanno.tsv",
    ],
)
def test_the_same_three_sentences(name):
    corpus = read(CASES / name)
    assert (size(corpus), entities(corpus), problems(corpus)) == ((3, 19), USUAL, [])


@pytest.mark.parametrize(
    ("name", "counts", "found", "noted"),
    [
        ("corrected.jsonl", (2, 6), [("Ada", "PER"), ("Bob", "ORG"), ("Paris", "LOC")], []),
        ("multiword.conllu", (1, 5), [("Ada", "PERSON"), ("John 's", "PERSON")], []),
        ("quoted-line-break.csv", (1, 2), [("Ada", "PER")], []),
        ("pubtator.txt", (2, 14), USUAL, []),
        ("hf.parquet", (1, 6), [MIRA, KARSBY], []),
        ("empty-token.conll", (3, 19), USUAL, ["empty token"]),
        (
            "space-token-zh.bio",
            (2, 11),
            [("林 若 川", "PER"), ("青 禾 市", "LOC")],
            ["empty token"],
        ),
        (
            "spaced-token.conll",
            (3, 19),
            [MIRA, ("Upper Karsby", "LOC"), ORVANE, TOMAS],
            ["spaced token"],
        ),
        (
            "labelstudio-spaced-label.conll",
            (3, 19),
            [(MIRA[0], "Person name"), KARSBY, ORVANE, (TOMAS[0], "Person name")],
            [],
        ),
    ],
)
def test_other_sentences(name, counts, found, noted):
    corpus = read(CASES / name)
    assert (size(corpus), entities(corpus), problems(corpus)) == (counts, found, noted)


def test_odd_tokens_and_documents():
    assert read(CASES / "quoted-line-break.csv")[0].tokens == ["Ada", "ran"]
    assert read(CASES / "spaced-token.conll")[0].tokens[4] == "Upper Karsby"
    assert {sentence.document for sentence in read(CASES / "pubtator.txt")} == {0}


def test_cluener():
    corpus = read(CASES / "cluener.json")
    found = [(words.replace(" ", ""), label) for words, label in entities(corpus)]
    assert len(corpus) == 2
    assert found == [("林若川", "PER"), ("青禾市", "LOC"), ("远岚公司", "ORG"), ("周明溪", "PER")]


@pytest.mark.parametrize(
    ("name", "found", "said"),
    [
        ("doccano-utf16.jsonl", [MIRA, KARSBY, TOMAS], "offsets in UTF-16 units"),
        ("doccano-crlf.jsonl", [MIRA, ORVANE, TOMAS], "CRLF as one"),
        ("inclusive-ends.jsonl", USUAL, "ends included"),
        ("token-spans-with-text.jsonl", USUAL, "offsets in tokens"),
    ],
)
def test_the_way_of_counting_is_found_and_said(name, found, said):
    corpus = read(CASES / name)
    assert (entities(corpus), problems(corpus)) == (found, [])
    assert said in corpus.origin.layout


def test_what_nobody_labelled_is_unknown():
    words = ["Ada", "lived", "in", "Paris"]
    assert pairs(read(CASES / "missing-tag.jsonl")) == [(words, ["U-PER", "O", "O", "?"])]
    answers = read(CASES / "prodigy-binary.jsonl")
    assert pairs(answers) == [(words, ["B-PER", "?", "?", "B-LOC"])]
    assert answers[0].denied == [Span(1, 2, "ORG")]


@pytest.mark.parametrize("gold", [["found-nothing-gold.jsonl"], []])
def test_a_model_that_found_nothing_scores_nothing(cli, gold):
    result = cli(
        "score", *(CASES / name for name in [*gold, "found-nothing-guess.jsonl"]), "--json"
    )
    scores = json.loads(result.out)
    assert (scores["f1"], scores["gold"], scores["found"]) == (0, 2, 0)


@pytest.mark.parametrize("flags", [[], ["--tag-column", "label"]])
def test_corrections_are_scored_against_the_guesses_beside_them(cli, flags):
    for files in (1, 2):
        result = cli("score", *[CASES / "corrected.jsonl"] * files, "--json", *flags)
        scores = json.loads(result.out)
        assert (scores["gold"], scores["found"], scores["correct"]) == (3, 2, 1)
