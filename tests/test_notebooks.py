"""What someone who explores in a notebook expects."""

import copy
import json
import pickle
from pathlib import Path

import pandas as pd
import pytest

import ner

STORED = Path(__file__).parent / "stored_runs"
TEXT = "Peter Blackburn said <b> in Germany."


@pytest.fixture(scope="module")
def tagger():
    return ner.load(STORED / "hmm")


def test_a_runs_history_is_its_metrics(tagger):
    rows = json.loads((STORED / "hmm/model/progress.json").read_bytes())
    assert ner.history(tagger) == ner.history(STORED / "hmm") == rows != []
    with pytest.raises(ner.ModelError, match="no run folder"):
        ner.history(STORED)


def test_entities_are_a_list_that_draws_itself(tagger):
    found = tagger.tag(TEXT)
    assert isinstance(found, list) and found == [*found] != [] and repr(found) == repr([*found])
    assert [ner.Entity(**entity.as_dict()) for entity in found] == found
    for each in (found, pickle.loads(pickle.dumps(found)), copy.deepcopy(found)):
        assert "&lt;b&gt;" in each._repr_html_() and found[0].label in each._repr_html_()


def test_a_frame_records_and_a_path_are_tagged_and_scored_as_their_corpus_is(tagger):
    corpus = ner.read(STORED / "dev.conll")
    records = [{"tokens": list(each.tokens), "tags": list(each.tags)} for each in corpus]
    expected = ner.score(corpus, tagger.tag_corpus(corpus)).as_dict()
    for source in (records, pd.DataFrame(records), STORED / "dev.conll"):
        assert ner.score(source, tagger.tag_corpus(source)).as_dict() == expected


def test_scores_draw_themselves():
    assert "50.00" in ner.score([["B-PER", "B-LOC"]], [["B-PER", "O"]])._repr_html_()


def test_all_that_looks_public_is_there(tagger, tiny_bert):
    corpus = ner.read(STORED / "dev.conll")
    scores, entities = ner.score(corpus, corpus), tagger.tag(TEXT)
    things = [ner, ner.inside, tagger, ner.load(tiny_bert), ner.inside.hmm(tagger), tagger.config]
    for thing in (*things, corpus, corpus[0], scores, scores.confusion, entities, entities[0]):
        for name in dir(thing):
            getattr(thing, name)
    assert ner.__getattr__("config").Config and ner.__getattr__("corpus") and ner.__version__
    assert not any(hasattr(ner, name) for name in ("nothing", "no.thing", "__wrapped__"))
