import json

import pytest

from ner.errors import DataError
from ner.runs.inputs import Inputs
from ner.runs.splits import ENOUGH_TO_SPARE, Splits

PAIRS = [(["Ada", "ran", str(n)], ["B-PER", "O", "O"]) for n in range(400)]


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in ("data/a.conll", "data/b.conll", "models/bert/config.json", "runs/one/x"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("Ada B-PER\nran O\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path.resolve()


def test_files_are_recorded_from_the_run_folder_and_found_again(project):
    vectors = ["org/hub-model:50", f"{project}/models/bert:50"]
    inputs = Inputs([project / "data/a.conll"], "data/b.conll", vectors=vectors)
    record = json.loads(json.dumps(inputs.record(project / "runs/one")))
    assert (record["train"], record["dev"]) == (["../../data/a.conll"], "../../data/b.conll")
    assert record["vectors"] == ["org/hub-model:50", "../../models/bert:50"]
    for place in ("runs/one", "moved/far/down/here"):
        found = Inputs.from_record(record, project / place / "config.json", {})
        paths = [f"{project}/data/a.conll"], f"{project}/data/b.conll"
        assert found == Inputs(*paths, None, vectors, gazetteer=[], unlabelled=[])


def test_data_is_not_sought_in_the_folders_above(project, monkeypatch):
    monkeypatch.chdir(project / "runs/one")
    with pytest.raises(DataError, match="cannot find the train data"):
        Inputs.from_record({"train": ["../data/a.conll"]}, project / "runs/one/config.json", {})


def test_what_is_given_overrides_the_record(project):
    record = {"train": ["gone"], "vectors": ["v"], "reading": {"tag_column": 2, "encoding": "a"}}
    given = {"train": [PAIRS], "init_from": "old", "reading": {"tag_column": None, "encoding": "b"}}
    found = Inputs.from_record(record, project / "config.json", given)
    assert (found.train, found.vectors) == ([PAIRS], [])
    assert found.reading == {"tag_column": 2, "encoding": "b"}


def test_sentences_in_memory_must_be_given_again(project):
    with pytest.raises(DataError, match=r"cannot find the train data .*in memory"):
        Inputs.from_record(Inputs([PAIRS]).record(project), project / "config.json", {})


def test_with_no_data_it_is_the_sample():
    splits = Splits.read(Inputs())
    assert "model-labelled sample" in splits.train.source
    assert len(splits.train) > len(splits.dev) > 100


@pytest.mark.parametrize("share", [0.1, 0.15, 0.3, 0.4, 0.5])
def test_the_share_is_held_out_and_nothing_is_lost(share):
    splits = Splits.read(Inputs([PAIRS], held_out=share))
    train, dev = ([int(s.tokens[2]) for s in part] for part in (splits.train, splits.dev))
    assert len(dev) == pytest.approx(400 * share, rel=0.05)
    assert sorted(train + dev) == list(range(400))
    with pytest.raises(DataError, match="give --held-out 0"):
        Splits.read(Inputs([PAIRS[:9]], held_out=0.1))


def test_only_a_large_corpus_spares_dev_data_and_never_a_sentence_that_is_learnt():
    small = Splits.read(Inputs([PAIRS]))
    assert (len(small.train), small.dev) == (400, None)
    pairs = [(["Ada", str(n % 4000)], ["B-PER", "O"]) for n in range(ENOUGH_TO_SPARE + 25)]
    large = Splits.read(Inputs([pairs[:4000] + pairs[4025:] + pairs[:25]]))
    train, dev = ({s.tokens[1] for s in part} for part in (large.train, large.dev))
    assert len(train | dev) == len(train) + len(dev) == 4000 > len(dev) > 100


def test_training_files_join_in_the_scheme_of_the_first():
    bioes = [(["New", "York", "Oslo"], ["B-LOC", "E-LOC", "S-LOC"])]
    train = Splits.read(Inputs([PAIRS[:1], bioes], PAIRS)).train
    assert list(train.sentences[1].tags) == ["B-LOC", "I-LOC", "B-LOC"]
    assert [sentence.document for sentence in train] == [0, 1]


def test_dev_may_have_no_entities_but_train_must():
    nothing = [(["It", "rained"], ["O", "O"])]
    assert len(Splits.read(Inputs([PAIRS], nothing)).dev) == 1
    with pytest.raises(DataError, match="no entities to learn"):
        Splits.read(Inputs([nothing], PAIRS))


def test_entities_and_parts_of_speech_do_not_mix():
    with pytest.raises(DataError, match="labels every token"):
        Splits.read(Inputs([PAIRS], [(["Ada", "ran"], ["NOUN", "VERB"])]))


def test_checksums_follow_the_content_and_not_the_bytes(tmp_path):
    def checksum(content):
        (path := tmp_path / "data.conll").write_bytes(content)
        return Splits.read(Inputs([path], path)).checksums["train"]

    plain = checksum(b"Ada B-PER\nran O\n")
    assert checksum(b"\xef\xbb\xbfAda\tB-PER\r\nran\tO\r\n\r\n") == plain
    assert checksum(b"Ada B-ORG\nran O\n") != plain
    assert checksum(b"Ada B-PER\n\nran O\n") != plain
