import shutil
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ner
from ner.corpus.cutting import Cutter
from ner.corpus.schemes import BARE, BIO, BIOES, TOKEN
from ner.corpus.sentence import Corpus, Sentence
from ner.corpus.unlabelled import read_unlabelled
from ner.preprocessing.tagset import TagSet
from ner.runs.folder import RunFolder
from ner.runs.splits import Splits
from ner.runs.taught import format_taught, parse_taught
from ner.runs.teacher import label, sure_tags
from tests import tiny
from tests.tiny import error_line
from tests.trained import *  # noqa: F403 (fixtures)
from tests.trained import DEV


class Lister:
    """A teacher that is sure of the type of each word in its list, and that the rest have none."""

    cutter = Cutter()

    def __init__(self, **types):
        self.types, tagset = types, TagSet(types.values(), BIO, BIO)
        self.featurizer = SimpleNamespace(tagset=tagset)
        self.labels, self.tags = tagset.labels, tagset.tags

    def tag_corpus(self, corpus):
        tags = (
            [f"B-{self.types[w]}" if w in self.types else "O" for w in s.tokens] for s in corpus
        )
        return corpus.with_tags(tags, BIO)

    def probabilities(self, corpus):
        return [np.equal.outer(s.tags, self.tags) * 1.0 for s in self.tag_corpus(corpus)]


def corpus(*sentences):
    return ner.read([(words.split(), tags.split()) for words, tags in sentences])


def taught(teacher, texts, train, dev=None, test=None):
    data = Splits(train, dev, test, Cutter(), {})
    found = label(teacher, read_unlabelled([texts]), data)
    return {" ".join(sentence.tokens): " ".join(sentence.tags) for sentence in found}


def test_no_labelled_sentence_is_taught_however_it_is_cut_and_none_twice():
    train, dev = corpus(("Ada ran .", "B-PER O O")), corpus(("Ada can't sing", "B-PER O O"))
    test = corpus(("Ada left . She sat .", "B-PER O O O O O"))
    texts = ["Ada ran. Ada swam.", "Ada can't sing", "Ada left. She sat.", "ADA swam."]
    assert taught(Lister(Ada="PER"), texts, train, dev, test) == {"Ada swam .": "B-PER O O"}
    with pytest.raises(ner.DataError, match="no sentence to teach"):
        taught(Lister(Ada="PER"), ["Ada ran."], train)


def test_a_teachers_type_is_renamed_dropped_or_left_unknown_as_the_users_data_shows():
    teacher = Lister(Ada="PER", Dutch="MISC", Oslo="loc", IBM="ORG")
    train = corpus(*[("Ada is Dutch", "B-NAME O O")] * 5, ("in Rome", "O B-LOC"))
    assert taught(teacher, ["Ada saw Dutch IBM in Oslo"], train) == {
        "Ada saw Dutch IBM in Oslo": "B-NAME O O ? O B-LOC"
    }


def test_a_namesake_that_means_something_else_is_not_learnt():
    teacher = Lister(Ada="PER", Oslo="LOC", Peru="LOC", Mars="LOC")
    train = corpus(*[("Ada Oslo Peru Mars", "B-PER B-CITY B-LAND B-LOC")] * 5)
    assert taught(teacher, ["Mars Ada"], train) == {"Mars Ada": "? B-PER"}


def test_a_type_that_the_user_divides_further_is_not_learnt_though_it_is_mostly_right():
    teacher = Lister(Ada="PER", Oslo="LOC", Peru="LOC")
    train = corpus(*[("Ada Oslo", "B-PER B-LOC")] * 9, ("Peru", "B-LAND"))
    assert taught(teacher, ["Peru Ada"], train) == {"Peru Ada": "? B-PER"}


def test_a_teacher_does_not_deny_a_type_that_it_lacks(caplog):
    train = corpus(("Ada took aspirin", "B-PER O B-DRUG"))
    found = taught(Lister(Ada="PER"), ["Ada took codeine", "Ada sold aspirin"], train)
    assert found == {"Ada took codeine": "B-PER O ?", "Ada sold aspirin": "B-PER ? ?"}


def test_a_teacher_of_another_task_is_refused():
    with pytest.raises(ner.DataError, match="none of the teacher's types"):
        taught(Lister(Ada="PER"), ["Ada ran"], corpus(("aspirin", "B-DRUG")))
    parts_of_speech = Corpus([Sentence(["Ada"], ["NOUN"])], TOKEN)
    with pytest.raises(ner.DataError, match="labels every token"):
        taught(Lister(Ada="PER"), ["Ada ran"], parts_of_speech)


@given(st.lists(st.tuples(st.integers(0, 8), st.booleans()), min_size=1, max_size=8))
def test_an_unsure_token_is_unknown_and_no_span_is_taught_in_part(tokens):
    names = BIOES.tags("XY")
    rows = np.array([np.eye(9)[k] * (0.99 if sure else 0.4) for k, sure in tokens])
    tags = sure_tags(rows, names, BIOES)
    assert all(tag == "?" for tag, (_, sure) in zip(tags, tokens, strict=True) if not sure)
    spans = BIOES.decode([names[k] for k, _ in tokens])
    assert set(BIO.decode(tags)) <= set(spans)
    assert all("O" not in tags[start:end] for start, end, _ in spans)
    assert "?" not in tags or not all(sure for _, sure in tokens)


def test_the_users_sentences_are_repeated_and_keep_their_scheme():
    own, more = corpus(("Ada sat", "PER O")), corpus(*[("Bob ran", "B-PER ?")] * 50)
    both = Splits(own, None, None, Cutter(), {}).with_taught(more).train
    assert both.scheme is own.scheme is BARE
    assert Counter(" ".join(sentence.tags) for sentence in both) == {"PER O": 5, "PER ?": 50}


def test_stored_labels_read_back_exactly():
    sentence = Sentence(["a b", "\u2028", "?"], ["B-X", "O", "?"], 1, 3, columns={"pos": [*"xyz"]})
    stored = format_taught(Corpus([sentence], TOKEN, unmarked=frozenset()), ["POS"])
    found = parse_taught(stored.encode(), "taught.jsonl")
    assert (found.scheme, found[0], found[0].columns) == (TOKEN, sentence, sentence.columns)


def test_a_taught_run_repeats_and_resumes_without_its_teacher(cli, hmm, tmp_path):
    data, teacher, text = tiny.write_data(tmp_path), tmp_path / "teacher", tmp_path / "raw.txt"
    shutil.copytree(hmm, teacher)
    text.write_text("\n".join(" ".join(s.tokens) for s in ner.read(DEV)[:30]), "utf-8")
    flags = *data, *tiny.FLAGS, "--teacher", teacher, "--unlabelled", text
    short, whole = RunFolder(tmp_path / "short"), RunFolder(tmp_path / "whole")
    assert "taught: " in cli("train", *flags, "--epochs", 1, "-m", short.path).err
    assert short.history()[0]["steps"] > tiny.STEPS
    assert cli("train", "--config", short.record_file, "--epochs", 2, "-m", whole.path).status == 0
    assert str(tmp_path) not in short.record_file.read_text()
    assert [s.tags for s in ner.read(short.taught)] == [s.tags for s in short.read_taught()]

    shutil.rmtree(teacher)
    text.unlink()
    resume = "train", "--resume", "-m", short.path, "--epochs", 2
    assert "can change only" in error_line(cli(*resume, "--teacher", hmm))
    assert cli(*resume).status == 0
    assert short.history()[-1]["dev_loss"] == whole.history()[-1]["dev_loss"]


def test_a_teacher_alone_is_enough_and_the_texts_own_labels_are_not_used(hmm, tmp_path):
    teacher, text = ner.load(hmm), ner.read(DEV)
    text = text.with_tags((["B-WRONG"] * len(s.tokens) for s in text), BIO)
    settings = {"preset": "memm", "epochs": 4, "batch_size": 8, "model_path": tmp_path / "run"}
    student = ner.train(teacher=teacher, unlabelled=text, **settings)
    assert student.labels == teacher.labels
    assert ner.score(teacher.tag_corpus(text), student.tag_corpus(text)).f1 > 0.7
    assert "dev_f1" not in RunFolder(student.source).history()[0]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--teacher", "run"], "give both"),
        (["--unlabelled", DEV], "give both"),
        (["--column", "body"], "are for --unlabelled"),
        (["--teacher", "run", "--unlabelled", DEV, "--held-out", 0.1], "give -dd"),
        (["--teacher", "nowhere", "--unlabelled", DEV], "nowhere"),
        (["--teacher", "run", "--unlabelled", "absent.txt"], "absent.txt"),
    ],
)
def test_a_wrong_command_gets_one_line_and_leaves_no_folder(cli, tmp_path, flags, message):
    assert message in error_line(cli("train", *flags, "-m", tmp_path / "new"))
    assert not (tmp_path / "new").exists()
