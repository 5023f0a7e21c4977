import json
from dataclasses import replace

import numpy as np
import pytest

import ner
from ner.config import Config
from ner.corpus.schemes import IOB1, TOKEN
from ner.model.learning import TrainingNetwork
from ner.preprocessing.batching import Examples
from ner.runs.inputs import sample_file
from ner.training.schedule import SHORTEST_EPOCH, Schedule

TRAIN, DEV = (ner.read(sample_file(name)) for name in ("train.conll", "dev.conll"))
FEW = replace(TRAIN, sentences=TRAIN.sentences[:40])


@pytest.fixture
def train(tmp_path):
    def run(*data, **settings):
        tagger = ner.train(*data, model_path=tmp_path, verbose=False, **settings)
        rows = (tmp_path / "metrics.jsonl").read_text().splitlines()
        return tagger, [json.loads(row) for row in rows]

    return run


def test_the_schedule_warms_up_and_decays():
    rate = Schedule(Config(learning_rate=1.0, warmup_steps=3, half_life=2.0), 10).learning_rate
    assert [rate(step, 0) for step in range(5)] == [0.25, 0.5, 0.75, 1, 1]
    assert rate(10_000, epochs_done=4) == 0.25
    assert rate(2 * SHORTEST_EPOCH, epochs_done=40) == 0.5
    assert Schedule(Config(learning_rate=1.0, linear_decay=True), 10).learning_rate(9, 7.5) == 0.25


def test_a_small_corpus_gets_smaller_batches_and_more_epochs_unless_those_are_given():
    def plan(sentences, **settings):
        config = Config(min_batches=150, min_updates=3000, **settings)
        schedule = Schedule.plan(config, Examples(np.full(sentences, 15)))
        return schedule.batch_size, schedule.epochs, schedule.stride

    assert [plan(n) for n in (100, 1500, 14_000)] == [(4, 120, 12), (10, 20, 2), (32, 10, 1)]
    assert plan(100, batch_size=32) == plan(100)  # a preset's own value changes nothing
    assert plan(100, epochs=3) == (4, 3, 1)


def test_a_stretched_run_with_no_dev_data_keeps_its_last_model_and_resumes(train):
    settings = {
        "preset": "crf",
        "batch_size": 10,
        "min_batches": 0,
        "min_epochs": 2,
        "min_updates": 24,
    }
    tagger, history = train(FEW, **settings)
    assert [(row["epoch"], row["steps"]) for row in history] == [(3, 12), (6, 24)]
    assert not any("dev_f1" in row for row in history)
    assert ner.score(FEW, tagger.tag_corpus(FEW)).f1 > 0.95
    assert [row["epoch"] for row in train(FEW, resume=True, epochs=7)[1]] == [3, 6, 7]


def test_the_statically_unrolled_graph_learns(train, monkeypatch):
    monkeypatch.setattr("ner.training.trainer.STATIC_STEPS", 8)
    settings = {"hidden_size": 16, "learning_rate": 0.05, "dropout": 0.0, "batch_size": 3}
    tagger, history = train(TOUCHING, TOUCHING, unroll="static", epochs=6, **settings)
    assert history[-1]["train_loss"] < history[0]["train_loss"] / 5
    assert tagger.tag_tokens([TOUCHING[0][0]]) == [TOUCHING[0][1]]


@pytest.mark.parametrize("preset", ["crf", "window"])
def test_an_unknown_label_is_not_learnt_as_no_entity(train, preset):
    data = [(["to", "Oslo", "now"], ["O", "?", "O"])] * 30
    data += [(["to", "Oslo", "now"], ["O", "B-LOC", "O"])] * 3
    tagger, history = train(data, data, preset=preset, epochs=5, learning_rate=0.05)
    assert tagger.tag("to Oslo now")[0].confidence > 0.8
    assert (history[-1]["dev_precision"], history[-1]["dev_recall"]) == (1, 1)


@pytest.mark.parametrize(("preset", "least"), [("hmm", 0.7), ("memm", 0.8), ("crf", 0.85)])
def test_sparse_presets_learn_and_answer_in_the_training_scheme(train, preset, least):
    tagger, history = train(TRAIN.in_scheme(IOB1), DEV, preset=preset, epochs=2)
    guess = tagger.tag_corpus(DEV)
    assert not any(IOB1.illegal(sentence.tags) for sentence in guess)
    assert ner.score(DEV, guess).f1 == max(row["dev_f1"] for row in history) > least


def test_training_stops_early_and_keeps_the_best_epoch(train):
    tagger, history = train(FEW, DEV, preset="crf", epochs=50, patience=2)
    scores = [row["dev_f1"] for row in history]
    assert len(scores) == scores.index(max(scores)) + 3
    assert ner.score(DEV, tagger.tag_corpus(DEV)).f1 == max(scores)


def test_labels_that_are_no_spans_are_scored_by_accuracy(train):
    def by_length(corpus):
        tags = [["LONG" if len(t) > 3 else "-SHORT-" for t in s.tokens] for s in corpus]
        return corpus.with_tags(tags, TOKEN)

    tagger, history = train(by_length(TRAIN), by_length(DEV), preset="crf", epochs=1)
    assert tagger.tag_tokens([["the", "after", "said"]]) == [["-SHORT-", "LONG", "LONG"]]
    assert 0.8 < history[0]["dev_f1"] == pytest.approx(history[0]["dev_accuracy"])


@pytest.mark.parametrize("settings", [{}, {"sort_batches": False}, {"preset": "window"}])
def test_an_epoch_sees_every_token_once_and_weighs_them_alike(train, monkeypatch, settings):
    seen = []

    def record(network, session, batch, step):
        seen.append((batch["mask"].sum(), step.weight))
        return 1.0, 1.0

    monkeypatch.setattr(TrainingNetwork, "train_on_batch", record)
    _, history = train(FEW, FEW, epochs=1, hidden_size=4, batch_size=16, **settings)
    total = sum(len(sentence.tokens) for sentence in FEW)
    assert sum(tokens for tokens, _ in seen) == total
    assert history[0]["train_loss"] == 1
    for tokens, weight in seen:
        assert weight == pytest.approx(1 if settings else tokens * len(seen) / total)


def test_averaged_weights_resume_exactly(tmp_path):
    settings = {"preset": "window", "hidden_size": 4, "batch_size": 40, "verbose": False}
    settings |= {"averaging": 0.5, "weight_decay": 0.5}
    ner.train(FEW, FEW, model_path=tmp_path / "a", epochs=2, **settings)
    ner.train(FEW, FEW, model_path=tmp_path / "b", epochs=1, **settings)
    ner.train(FEW, FEW, model_path=tmp_path / "b", epochs=2, resume=True, verbose=False)
    a, b = ((tmp_path / run / "model/last-2.data-00000-of-00001").read_bytes() for run in "ab")
    assert a == b


TOUCHING = [(["Ada", "Bob", "met", "Cy", "Lee"], ["B-PER", "B-PER", "O", "B-PER", "I-PER"])] * 9
UNPREFIXED = [(["Cy", "Lee", "met", "Ada"], ["PER", "PER", "O", "PER"])] * 9


def test_touching_entities_survive_a_first_file_that_could_not_hold_them(train):
    tagger, _ = train([ner.read(UNPREFIXED), ner.read(TOUCHING)], TOUCHING, preset="crf", epochs=3)
    assert tagger.tag_tokens([TOUCHING[0][0]]) == [TOUCHING[0][1]]


def test_fine_tuning_teaches_a_model_of_bare_labels_to_keep_entities_apart(tmp_path):
    settings = {"preset": "crf", "scheme": "data", "epochs": 3, "verbose": False}
    bare = ner.train(UNPREFIXED, UNPREFIXED, model_path=tmp_path / "a", **settings)
    settings |= {"init_from": bare.source, "learning_rate": 0.5}
    tuned = ner.train(TOUCHING, TOUCHING, model_path=tmp_path / "b", **settings)
    assert tuned.featurizer.origins(bare.featurizer)["tags"].tolist() == [0, 0, 1]
    assert tuned.tag_tokens([TOUCHING[0][0]]) == [TOUCHING[0][1]]


def test_a_batch_of_empty_sentences_does_no_harm(train):
    _, history = train([([], [])] * 6 + TOUCHING, TOUCHING, preset="crf", epochs=1, batch_size=4)
    assert history[0]["steps"] == 3


def test_an_encoder_with_nothing_to_read_is_refused(train):
    with pytest.raises(ner.SettingsError, match="no features"):
        train(FEW, FEW, embed_size=0, templates=["word[0]"])


def test_frozen_vectors_replace_word_embeddings_and_serve_new_words_once_saved(tmp_path):
    places, things = ([f"{kind}{c}" for c in "abcdefgh"] for kind in ("xa", "xb"))
    places[-1], things[-1] = things[-1], places[-1]  # the spelling misleads for the unseen pair
    vectors = tmp_path / "vectors.txt"
    vectors.write_text("".join(f"{p} 1 0\n{t} 0 1\n" for p, t in zip(places, things, strict=True)))
    data = [([w], [t]) for ws, t in ((places, "B-LOC"), (things, "O")) for w in ws[:-1]] * 8
    settings = {"encoder": "none", "char_filters": 0, "learning_rate": 0.2, "epochs": 3}
    settings |= {"warmup_steps": 0, "embed_size": 2, "input_dropout": 0.0, "dropout": 0.0}
    folder = tmp_path / "run"
    ner.train(data, data, preset="bilstm-crf", vectors=vectors, model_path=folder, **settings)
    vectors.unlink()
    tagger = ner.load(folder)
    assert tagger.featurizer.features[0].vocabulary.words == []
    assert tagger.tag_tokens([[places[-1]], [things[-1]]]) == [["B-LOC"], ["O"]]


@pytest.mark.parametrize(
    ("dev", "settings", "due"),
    [
        (None, {"preset": "crf", "epochs": 1}, {"still improving", "no score", "preset bert"}),
        (FEW[:5], {"preset": "hmm"}, {"too few to choose", "preset bert"}),
        (
            DEV,
            {"preset": "crf", "epochs": 2, "min_updates": 0, "batch_size": 40, "min_batches": 0},
            {"still improving", "preset bert"},
        ),
    ],
)
def test_a_run_ends_with_the_words_that_are_due(tmp_path, capsys, dev, settings, due):
    ner.train(FEW, dev, model_path=tmp_path / "run", **settings)
    said, words = capsys.readouterr().err, ("still improving", "no score", "too few to choose")
    assert {word for word in (*words, "preset bert") if word in said} == due


@pytest.mark.parametrize("order", [1, -1])
def test_only_one_split_may_have_unknown_labels(train, order):
    partly = [(TOUCHING[0][0], ["B-PER", "?", "O", "B-PER", "I-PER"])] * 3 + TOUCHING
    _, [row] = train(*[partly, TOUCHING][::order], preset="hmm")
    assert row["dev_f1"] == 1 and 0 < row["dev_loss"] < 0.5
