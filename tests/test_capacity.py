"""Memory follows the job: narrow rows for many tags, batches that shrink, and stated limits."""

import json

import numpy as np
import pytest

import ner
from ner import capacity, tagger
from ner.config import Config
from ner.corpus.sentence import Sentence
from ner.errors import DataError, SettingsError
from ner.features.featurizer import load_and_preprocess_data
from ner.features.templates import feature
from tests.tiny import error_line
from tests.trained import *  # noqa: F403 (fixtures)

TABLE = "model/features/feature_weights"
SETTINGS = {"preset": "crf", "templates": ["word[0]", "word[-1]"], "verbose": False}


def corpus(types):
    return [(["see", f"w{n}", "now"], ["O", f"B-T{n}", "O"]) for n in range(types)]


def featurizer(types, **settings):
    config = Config.create("crf", **settings)
    return load_and_preprocess_data(config, ner.read(corpus(types)))


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A model with a weight for each of its 5 tags, and its heirs with 25 tags and rows of 8."""
    home = tmp_path_factory.mktemp("narrow")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(feature, "MOST_WEIGHTS", 0)
        patch.setattr(feature, "LEAST_WIDTH", 8)
        full = ner.train(corpus(1) * 8, model_path=home / "full", epochs=2, **SETTINGS)
    heir = {"init_from": home / "full", "verbose": False}
    same = ner.train(corpus(6), model_path=home / "same", epochs=1, learning_rate=0, **heir)
    tuned = ner.train(corpus(6) * 10, model_path=home / "tuned", epochs=4, **heir)
    return full, same, tuned


def logits(model, tokens):
    [scores] = model.per_sentence(model.featurize([tokens]), ["logits"], np.array)
    return dict(zip(model.tags, scores.T, strict=True))


def test_narrow_rows_take_over_the_scores_of_full_ones(runs):
    full, same, _ = runs
    assert [model.weights()[TABLE].shape[1] for model in runs] == [5, 8, 8]
    before, after = (logits(model, ["see", "w0", "now"]) for model in (full, same))
    for tag, scores in before.items():
        assert scores.any() and after[tag] == pytest.approx(scores, abs=1e-6)


def test_narrow_rows_learn_more_tags_than_they_have_weights(runs):
    tokens, tags = zip(*corpus(6), strict=True)
    assert runs[2].tag_tokens(tokens) == list(tags)


def test_weights_lists_what_a_narrow_row_adds_to_a_tag(runs, cli):
    rows = json.loads(cli("weights", "-m", runs[2].source, "--json").out)["features"]
    listed = {(row["tag"], row["feature"]): row["weight"] for row in rows}
    score = logits(runs[2], ["unseen", "w3"])["S-T3"][1]
    assert listed["S-T3", "word[0] = w3"] == pytest.approx(score, rel=1e-4)


def test_all_features_together_keep_to_the_most_weights(monkeypatch):
    monkeypatch.setattr(feature, "MOST_WEIGHTS", 50_000)
    [templates] = featurizer(66).features
    assert 32 < templates.width < 265 and 49_000 < templates.width * len(templates.index) <= 50_000


def test_too_many_tags_are_refused_with_a_remedy():
    assert len(featurizer(511).tagset.tags) == 2045
    with pytest.raises(DataError, match=r"512 labels need 2,049 tags.*--scheme bio"):
        featurizer(512)
    assert len(featurizer(512, scheme="bio").tagset.tags) == 1025
    with pytest.raises(DataError, match="check --tag-column"):
        featurizer(1024)


@pytest.mark.parametrize("templates", [["word[0]"], ["word[0]", "tag[-1]+case[0]"]])
@pytest.mark.parametrize("types", [1, 66, 511])
def test_batches_shrink_as_tags_grow(types, templates):
    made = featurizer(types, templates=templates)
    lengths = [*np.random.default_rng(0).integers(0, 30, 2000), 9000]
    examples = made.featurize([Sentence(["a"] * n) for n in lengths])
    usual, huge = capacity.Capacity(made).batches(examples, 1)
    assert sorted(np.concatenate(usual + huge)) == list(range(len(lengths)))
    K = len(made.tagset.tags)
    for batch in usual:
        assert examples.lengths[batch].sum() * K ** len(templates) <= capacity.BATCH_SCORES
        assert len(batch) * K**2 <= capacity.BATCH_TAG_PAIRS
    assert all(len(batch) == 1 for batch in huge)


def test_the_limits_that_the_docs_state():
    def limits(types, **settings):
        return [*map(capacity.Capacity(featurizer(types, **settings)).longest, (False, True))]

    assert limits(4) == [200_000, 200_000]
    assert limits(4, encoder="recurrent") == [200_000, 166_037]
    assert limits(4, encoder="transformer") == [42_553, 40_552]
    assert limits(66) == [83_018, 33_207]
    assert limits(66, encoder="recurrent") == [61_971, 29_235]


def test_a_sentence_past_the_limit_is_refused_by_its_line(cli, hmm, tmp_path, monkeypatch):
    model = ner.load(hmm)
    monkeypatch.setattr(capacity, "SENTENCE_SCORES", 50 * len(model.tags))
    assert len(model.tag_tokens([["a"] * 50])[0]) == 50
    with pytest.raises(DataError, match="more than 50 tokens, the limit with 17 tags; split it"):
        model.tag_tokens([["a"] * 51])
    with pytest.raises(DataError, match="more than 20 tokens"):
        model.probabilities([["a"] * 21])
    with pytest.raises(DataError, match="more than 20 tokens"):
        ner.train(
            [(["a"] * 21, ["B-X", "B-Y", "B-Z"] * 6 + ["B-W"] * 3)],
            **SETTINGS,
            model_path=tmp_path / "run",
        )
    (tmp_path / "in.txt").write_text("Oslo\n" + "a " * 51)
    result = cli("tag", "-m", hmm, tmp_path / "in.txt")
    assert "2: a sentence of more than 50" in error_line(result) and "Oslo" in result.out


def test_a_sentence_too_long_for_its_n_best_is_refused_by_its_line(cli, hmm, tmp_path):
    (tmp_path / "in.txt").write_text("Oslo\n" + "a " * 1001)
    message = error_line(cli("tag", "-m", hmm, tmp_path / "in.txt", "--n-best", 1000))
    assert "2: a sentence of more than 1,000 tokens; split it, or lower --n-best" in message


def test_a_batch_with_too_many_transitions_is_refused():
    made = featurizer(66, templates=["tag[-1]+case[0]"])
    examples, limits = made.labelled(ner.read(corpus(66))), capacity.Capacity(made)
    limits.require_batches(examples, 8, "sentences")
    with pytest.raises(SettingsError, match="lower --batch-size"):
        limits.require_batches(examples, 32, "sentences")


def test_a_long_text_is_read_in_parts_with_the_same_result(hmm, monkeypatch):
    model, texts = ner.load(hmm), ["Ada Lovelace flew to London. " * 9, "", "Oslo is in Norway."]
    whole, featurize, sizes = list(model.tag_many(texts)), model.featurize, []

    def counted(sentences, documents):
        sizes.append(len(documents))
        return featurize(sentences, documents)

    monkeypatch.setattr(tagger, "TEXT_TOKENS", 20)
    monkeypatch.setattr(model, "featurize", counted)
    for found, expected in zip(model.tag_many(texts), whole, strict=True):
        assert [(e.start, e.end, e.label) for e in found] == [
            (e.start, e.end, e.label) for e in expected
        ]
    assert sizes == [4, 4, 2] and len(whole[0]) >= 9
