"""Other columns and term lists: as embeddings, and as attributes of templates."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ner
from ner.config import Config
from ner.corpus.formats.term_lists import read_terms
from ner.features.feature import Sources
from ner.features.featurizer import load_and_preprocess_data
from ner.features.gazetteer import MOST_LISTED, Gazetteer, Terms
from ner.preprocessing.words import Text
from tests.tiny import error_line

SMALL = {"crf": [], "window": ["--hidden-size", 16, "--learning-rate", 0.03, "--vocab-size", 0]}


def columns(path, numbers):
    """Nothing but the second column tells a name from another word."""
    random, rows = np.random.default_rng(numbers[0]), []
    for n in numbers:
        for k, is_name in enumerate(random.random(3) < 0.4):
            rows.append(f"w{n}x{k} {'NNP B-PER' if is_name else 'VB O'}\n")
        rows.append("\n")
    path.write_text("".join(rows))
    return path


@pytest.mark.parametrize("preset", SMALL)
def test_a_column_is_learnt_from_and_needed_for_tagging(cli, tmp_path, preset):
    train, test = columns(tmp_path / "a", range(60)), columns(tmp_path / "b", range(100, 120))
    flags = "--preset", preset, *SMALL[preset], "--epochs", 30 if SMALL[preset] else 3
    assert (
        cli("train", "-dt", train, "--feature-column", 2, *flags, "-m", tmp_path / "run").status
        == 0
    )
    tagger, gold = ner.load(tmp_path / "run"), ner.read(test)
    assert ner.score(gold, tagger.tag_corpus(gold)).f1 == 1
    with pytest.raises(ner.DataError, match="also reads the column 2"):
        tagger.tag("Raw text has no columns")
    if preset == "crf":
        weights = json.loads(cli("weights", "-m", tmp_path / "run", "--json").out)
        assert "2[0] = NNP" in [row["feature"] for row in weights["features"]]
        (bare := tmp_path / "bare.conll").write_text("Ada\nran\n")
        assert "2" in error_line(cli("tag", "-m", tmp_path / "run", "-d", bare))


def test_a_template_may_name_a_column():
    sentence = ner.Sentence(["Ada", "ran"], ["B-PER", "O"], columns={"pos": ["NNP", "VBD"]})
    config = Config.create("crf", templates="POS[-1]+lower[0]", feature_column="POS")
    index = load_and_preprocess_data(config, ner.read([sentence])).features[0].index
    found = {index.name(row).partition(" = ")[2] for row in range(1, len(index))}
    assert found == {"<START> ada", "NNP ran"}


phrases = st.lists(st.sampled_from(["a", "b", "ab"]), min_size=1, max_size=3)


@given(st.lists(phrases, max_size=6), st.lists(st.lists(st.sampled_from(["a", "b", "ab"]))))
def test_matches_are_the_longest_whole_phrases_from_the_left(terms, sentences):
    expected, offset = [], 0
    for words in sentences:
        start = 0
        while start < len(words):
            size = max((len(t) for t in terms if words[start : start + len(t)] == t), default=0)
            expected += [(offset + start, offset + start + size)] * (size > 0)
            start += size or 1
        offset += len(words)
    listed = Terms.of((" ".join(term), "X") for term in terms)
    found = listed.matches([w for words in sentences for w in words], map(len, sentences))
    assert [span[:2] for span, _ in found] == expected


def gazetteer(tmp_path, content, train):
    (path := tmp_path / "terms.txt").write_text(content, encoding="utf-8")
    featurizer = load_and_preprocess_data(Config.create("crf"), train, Sources(gazetteer=[path]))
    return featurizer.feature(Gazetteer)


def test_a_term_is_found_however_the_corpus_cuts_it(tmp_path):
    terms = "Saint-Denis\tLOC\n北京 大学\tORG\nnew  york\tLOC\nnew york\tORG\napart\n"
    tokens = ["Saint", "-", "Denis", "北", "京大", "学", "New", "York", "a", "part", "apart"]
    feature = gazetteer(tmp_path, terms, ner.read([(["apart"], ["B-X"])]))
    found = feature.attributes(Text.of([ner.Sentence(tokens)]))
    exact = "B-LOC I-LOC E-LOC B-ORG I-ORG E-ORG O O O O S-terms.txt"
    assert found["term"] == exact.split()
    assert found["lower_term"][6:8] == ["B-LOC|ORG", "E-LOC|ORG"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\ufeffAda King\tPER\r\n\r\n Bo \t\tPER\r\nCy\tPER\tnote"),
        ("a.txt", "PER\tAda King\nPER\tBo\nPER\tCy\n"),
        ("a.CSV", '"Ada King",PER\nBo, PER\nCy,PER,\n'),
        ("a.csv", 'Ada King,PER\nBo\t,PER\n"Cy\n",PER\n'),
        ("a.csv", "Ada King;PER\n;\nBo;PER\nCy;PER\n"),
    ],
)
def test_a_list_as_people_save_it(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_terms(tmp_path / name) == [("Ada King", "PER"), ("Bo", "PER"), ("Cy", "PER")]


def test_a_list_of_the_training_names_is_mostly_hidden_in_training(tmp_path):
    train = ner.read([(["to", f"Town{n}"], ["O", "B-LOC"]) for n in range(500)])
    feature = gazetteer(tmp_path, "".join(f"Town{n}\n" for n in range(500)), train)
    text = Text.of(train.sentences)
    for learning, share in (False, 1), (True, MOST_LISTED):
        terms = feature.attributes(Text(**vars(text) | {"learning": learning}))["term"]
        assert np.mean([tag != "O" for tag in terms[1::2]]) == pytest.approx(share, abs=0.07)


@pytest.mark.parametrize("preset", SMALL)
def test_the_model_keeps_its_list_and_finds_names_that_only_the_list_has(cli, tmp_path, preset):
    pairs = [([f"w{n}"], ["B-DRUG" if n % 2 else "O"]) for n in range(10, 90)]
    names = [f"w{n}" for n in range(11, 90, 2)] + ["w100"]
    (terms := tmp_path / "drugs.txt").write_text("\n".join(names))
    settings = {"templates": "case[0]"} if preset == "crf" else {"vocab_size": 0, "hidden_size": 16}
    settings |= {"preset": preset, "epochs": 30, "learning_rate": 0.02, "verbose": False}
    settings |= {"dropout": 0, "window_size": 0, "embed_size": 2 * (preset != "crf")}
    ner.train(pairs, gazetteer=terms, model_path=tmp_path / "run", **settings)
    terms.unlink()
    assert ner.load(tmp_path / "run").tag_tokens([["w100"], ["w101"]]) == [["B-DRUG"], ["O"]]
