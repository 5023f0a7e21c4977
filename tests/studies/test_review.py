import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import ner
from ner.config import Config
from ner.corpus.cutting import Cutter
from ner.corpus.formats.writing import write
from ner.corpus.schemes import BIO, BIOES, Span
from ner.corpus.sentence import Sentence
from ner.corpus.unlabelled import read_unlabelled
from ner.preprocessing.tagset import TagSet
from ner.studies import wrong_labels
from ner.studies.picking import best_first
from ner.studies.wrong_labels import Opinion, disagreements, rank
from tests.tiny import error_line
from tests.trained import *  # noqa: F403 (fixtures)
from tests.trained import DEV

PEOPLE, PLACES = ["Ada", "Bob", "Eve", "Tom", "Kim", "Joe", "Ann"], ["Oslo", "Rome", "Bern", "Lima"]


def test_planted_mistakes_come_first_with_their_lines_and_corrections(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(wrong_labels, "FOLDS", 3)
    monkeypatch.chdir(tmp_path)
    rows = [
        ([person, verb, "to", place, "today"], ["B-PER", "O", "O", "B-LOC", "O"])
        for person, verb, place in product(PEOPLE, ["went", "flew", "ran"], PLACES)
    ]
    rows[10][1][3], rows[20][1][0], rows[30][1][4], rows[40][1][1] = "O", "B-LOC", "I-LOC", "B-PER"
    rows[50][1][3] = "?"
    write(ner.read(rows), "a.conll")
    result = cli("review", "a.conll", "--json")
    assert result.err.count("fold 1 of") == 1
    found = {each["sentence"]: each for each in map(json.loads, result.out.splitlines())}
    kinds = {number: each["kind"] for number, each in found.items()}
    assert kinds == {11: "missing", 21: "type", 31: "edges", 41: "spurious"}
    assert (found[11]["file"], found[11]["line"], found[11]["labelled"]) == ("a.conll", 64, [])
    assert found[11]["suggested"] == [{"start": 3, "end": 4, "label": "LOC", "text": "Bern"}]
    assert [path.name for path in tmp_path.iterdir()] == ["a.conll"]


def test_a_suspect_is_shown_in_its_sentence(cli, monkeypatch):
    words = [*"abcdefghij", "New", "York", "\x1b[0m"]
    sides = [Span(11, 12, "LOC")], [Span(10, 12, "LOC")]
    suspect = wrong_labels.Suspect(2, "a.conll", 9, "edges", 3.14, words, *sides)
    monkeypatch.setattr("ner.studies.review.find_suspects", lambda _: [suspect] * 2)
    assert cli("review", DEV, "--top", 1).out.splitlines() == [
        "a.conll, line 9, sentence 2: edges, score 3.1",
        r"  labelled   ... c d e f g h i j New [York]LOC \x1b[0m",
        r"  suggested  ... c d e f g h i j [New York]LOC \x1b[0m",
    ]


def test_overlapping_differences_are_one_and_touching_ones_are_two():
    sentence = Sentence([*"abcdefg"], ["B-X", "B-X", "B-Y", "O", "B-X", "?", "O"])
    guesses = [Span(0, 2, "X"), Span(2, 3, "X"), Span(4, 5, "X"), Span(5, 7, "Y")]
    assert list(disagreements(sentence, BIO, guesses)) == [
        (0, 2, [Span(0, 1, "X"), Span(1, 2, "X")], [Span(0, 2, "X")]),
        (2, 3, [Span(2, 3, "Y")], [Span(2, 3, "X")]),
    ]


def test_the_score_is_the_documented_sum():
    corpus = ner.read([(["Ada"], [tag]) for tag in ("B-X", "O", "B-X", "B-X")])
    tagset = TagSet(["X"], BIO, BIOES)  # B, I, E, S, O
    right = Opinion([Span(0, 1, "X")], np.array([[0.1, 0, 0, 0.8, 0.1]]))
    blind = Opinion([], np.array([[0.1, 0, 0, 0.1, 0.8]]))
    missing, spurious = rank(corpus, [blind, right, right, right], tagset)
    model = (np.log(0.8 / 0.1) + np.log(0.8 / 0.2)) / 2
    assert missing.score == pytest.approx(model + np.log(3.5 / 0.5), abs=0.01)
    assert spurious.score == pytest.approx(model + np.log(1.5 / 2.5) - 4, abs=0.01)


class Doubter:
    """A tagger that is unsure of capitalised words, and of no others."""

    config, cutter = Config(), Cutter()

    def probabilities(self, corpus):
        return [
            np.array([[0.5, 0.5] if w[0].isupper() else [1, 0] for w in s.tokens]) for s in corpus
        ]


def picks(texts, done=None):
    return [" ".join(each.tokens) for each in best_first(Doubter(), read_unlabelled([texts]), done)]


def test_common_doubts_come_first_and_each_only_once():
    texts = ["all is well", "Zed sang there", "Ada ran home", "we met Ada", "so Ada left"]
    assert picks(texts)[:2] == ["Ada ran home", "Zed sang there"]
    assert picks(texts)[-1] == "all is well"
    assert "Ada ran home" not in picks(texts, ner.read([(["Ada", "ran", "home"], [*"OOO"])]))


def test_near_copies_are_not_offered():
    texts = [f"{name} paid {n} euros for the old red bicycle" for n, name in enumerate(PEOPLE)]
    assert len(picks([*texts, texts[0].upper() + "!", "Ada paid nothing at all"])) == 2


@pytest.mark.parametrize("name", ["next.jsonl", "next.json"])
def test_picked_texts_are_whole_and_hold_the_guesses_of_tag(cli, hmm, tmp_path, name):
    texts = [f" 🎉 {' '.join(s.tokens)}\n\nThat was all.  " for s in ner.read(DEV)[:20]]
    pool, out = tmp_path / "pool.jsonl", tmp_path / name
    pool.write_text("".join(json.dumps({"n": n, "text": t}) + "\n" for n, t in enumerate(texts)))
    command = "review", "-m", hmm, "--unlabelled", pool, "--top", 5
    assert cli(*command, "-o", out).out == ""
    tagger = ner.load(hmm)
    picked = ner.review(model=tagger, unlabelled=pool, top=5, verbose=False)
    assert len(picked) == 5
    assert any(text.spans for text in picked)
    for text in picked:
        assert text.text == texts[text.fields["n"]]
        assert text.spans == [(e.start, e.end, e.label) for e in tagger.tag(text.text)]
    written = out.read_text("utf-8")
    if name == "next.json":
        assert [task["data"]["text"] for task in json.loads(written)] == [t.text for t in picked]
        assert '"annotations"' not in written
    else:
        assert [text.spans for text in ner.read(out).texts] == [text.spans for text in picked]
        assert cli(*command).out == written

    assert "--force" in error_line(cli(*command, "-o", out, "--top", 1))
    assert out.read_text("utf-8") == written
    assert cli(*command, "-o", out, "--top", 1, "--force").status == 0
    assert len(out.read_text("utf-8")) < len(written)


def test_the_labels_of_a_tokenized_pool_make_no_difference(hmm):
    pool = ner.read(DEV)[:30]
    bare = [replace(sentence, tags=()) for sentence in pool]
    one, other = (ner.review(model=ner.load(hmm), unlabelled=p, top=4) for p in (pool, bare))
    assert one == other
    assert len(one) == 4


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "give a corpus"),
        (["-m", "run"], "give a corpus"),
        (["--unlabelled", DEV], "give a corpus"),
        ([DEV, "--top", 0], "at least 1"),
        ([DEV, "-o", "a.jsonl"], "go with --unlabelled"),
        (["-m", "run", "--unlabelled", DEV, "-o", "a.txt"], ".jsonl for doccano"),
        (["-m", "run", "--unlabelled", DEV, "-o", "no/a.json"], "no folder"),
        (["-m", "run", "--unlabelled", "a.json", "-o", "a.json", "--force"], "also an input"),
    ],
)
def test_a_wrong_command_gets_one_line(cli, flags, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.json").touch()
    assert message in error_line(cli("review", *flags))


def test_a_corpus_must_have_enough_to_learn_from():
    with pytest.raises(ner.DataError, match="too small"):
        ner.review([(["Ada"], ["B-PER"])])
    with pytest.raises(ner.DataError, match="no entities"):
        ner.review([(["a"], ["O"])] * 9)
