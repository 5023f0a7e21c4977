import json
import math

import pytest

import ner
from ner.corpus.schemes import BIOES
from tests.trained import *  # noqa: F403 (fixtures)


def test_an_hmms_transitions_are_the_legal_ones_and_sum_to_one(cli, hmm):
    rows = json.loads(cli("weights", "-m", hmm, "--json", "--top", 100).out)["transitions"]
    tags, edge = ner.load(hmm).featurizer.tagset.tags, {"<START>": "O", "<END>": "O"}
    assert all(BIOES.allows(*(edge.get(r[end], r[end]) for end in ("from", "to"))) for r in rows)
    for tag in ("<START>", *tags):
        weights = [row["weight"] for row in rows if row["from"] == tag]
        assert weights == sorted(weights, reverse=True)
        assert sum(map(math.exp, weights)) == pytest.approx(1, abs=1e-5)


def test_the_telling_feature_is_listed_and_stays_text(cli, tmp_path):
    pairs = [(["007", "\x1b[2J"], ["B-SPY", "O"]), (["\x1b[2J", "007"], ["O", "B-SPY"])]
    settings = {"preset": "memm", "templates": ["word[0]"], "input_dropout": 0, "epochs": 1}
    ner.train(pairs, pairs, model_path=tmp_path / "run", **settings)
    features, transitions = cli("weights", "-m", tmp_path / "run", "--top", 1).out.split("\n\n")
    rows = [line.split()[:-1] for line in features.splitlines()[1:]]
    assert rows == [["S-SPY", "word[0]", "=", "007"], ["O", "word[0]", "=", r"\x1b[2J"]]
    assert "<START>" in transitions and "<END>" not in transitions


def test_a_model_with_neither(cli, window):
    result = cli("weights", "-m", window)
    assert (result.status, result.out) == (1, "")
    assert "neither hand-made features nor learned transitions" in result.err


def test_top_must_be_positive(cli, no_model):
    assert "--top must be at least 1" in cli("weights", "-m", "run", "--top", 0).err
