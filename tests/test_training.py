import json
from dataclasses import replace

import pytest

import ner
from ner.config import Config
from ner.corpus.schemes import IOB1, TOKEN
from ner.inputs import sample_file
from ner.model.learning import TrainingNetwork
from ner.training import SHORTEST_EPOCH, learning_rate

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
    config = Config(learning_rate=1.0, warmup_steps=3, half_life=2.0)
    assert [learning_rate(config, step, 0) for step in range(5)] == [0.25, 0.5, 0.75, 1, 1]
    assert learning_rate(config, 10_000, epochs_done=4) == 0.25
    assert learning_rate(config, 2 * SHORTEST_EPOCH, epochs_done=40) == 0.5
    assert learning_rate(Config(learning_rate=1.0, linear_decay=True), 9, 7.5) == 0.25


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

    tagger, history = train(by_length(FEW), by_length(DEV), preset="crf", epochs=1)
    assert tagger.tag_tokens([["the", "after", "said"]]) == [["-SHORT-", "LONG", "LONG"]]
    assert 0.8 < history[0]["dev_f1"] == pytest.approx(history[0]["dev_accuracy"])


@pytest.mark.parametrize("settings", [{}, {"sort_batches": False}, {"preset": "window"}])
def test_an_epoch_sees_every_token_once_and_weighs_them_alike(train, monkeypatch, settings):
    seen = []

    def record(network, session, batch, step):
        seen.append((batch["mask"].sum(), step.tokens))
        return 1.0, 1.0

    monkeypatch.setattr(TrainingNetwork, "train_on_batch", record)
    _, history = train(FEW, FEW, epochs=1, hidden_size=4, batch_size=16, **settings)
    total = sum(len(sentence.tokens) for sentence in FEW)
    assert sum(tokens for tokens, _ in seen) == total
    assert history[0]["train_loss"] == len(seen) / total
    for tokens, divisor in seen:
        assert divisor == (tokens if settings else total / len(seen))


def test_averaged_weights_resume_exactly(tmp_path):
    settings = {"preset": "window", "hidden_size": 4, "batch_size": 40, "verbose": False}
    settings |= {"averaging": 0.5, "weight_decay": 0.5}
    ner.train(FEW, FEW, model_path=tmp_path / "a", epochs=2, **settings)
    ner.train(FEW, FEW, model_path=tmp_path / "b", epochs=1, **settings)
    ner.train(FEW, FEW, model_path=tmp_path / "b", epochs=2, resume=True, verbose=False)
    a, b = ((tmp_path / run / "model/last-2.data-00000-of-00001").read_bytes() for run in "ab")
    assert a == b
