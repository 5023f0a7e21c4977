import json
from dataclasses import replace

import pytest

import ner
from ner.config import Config
from ner.corpus.schemes import IOB1, TOKEN
from ner.model.learning import TrainingNetwork
from ner.runs.inputs import sample_file
from ner.training.trainer import SHORTEST_EPOCH, learning_rate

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

    tagger, history = train(by_length(TRAIN), by_length(DEV), preset="crf", epochs=1)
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
    assert tagger.featurizer.vocabulary.words == []
    assert tagger.tag_tokens([[places[-1]], [things[-1]]]) == [["B-LOC"], ["O"]]
