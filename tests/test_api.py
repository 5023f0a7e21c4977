import errno
import gc
import logging
import os
import pickle
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, pairwise, repeat
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ner
from ner import api
from ner.corpus.formats.writing import write
from ner.runs.folder import RunFolder
from tests.trained import *  # noqa: F403 (fixtures)
from tests.trained import DEV

PAIRS = [
    (["Ada", "Byron", "left", "Paris"], ["B-PER", "I-PER", "O", "B-LOC"]),
    (["Rome", "slept"], ["B-LOC", "O"]),
]
TOKENS, TAGS = map(list, zip(*PAIRS, strict=True))
TEXTS = [" ".join(sentence.tokens) for sentence in ner.read(DEV)]


def spans(entities):
    return [(entity.start, entity.end, entity.label) for entity in entities]


def test_every_exported_name_exists():
    assert all(getattr(ner, name) for name in dir(ner))
    assert not hasattr(ner, "tarin")


def test_trains_from_generators_and_names_its_folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    tagger = ner.train(iter(PAIRS), iter(PAIRS), test=iter(PAIRS), preset="hmm")
    assert tagger.tag_tokens(TOKENS) == TAGS
    (folder,) = Path("results/hmm").iterdir()
    assert Path(tagger.source).samefile(folder)
    assert (folder / "test_scores.json").exists()
    out, err = capsys.readouterr()
    assert not out
    assert "dev F1" in err and str(folder) in err
    assert not logging.getLogger("ner").handlers


def test_trains_quietly_from_several_files_with_reading_options(tmp_path, capsys):
    paths = [tmp_path / "a.conll", str(tmp_path / "b.conll")]
    Path(paths[0]).write_bytes("Zoë B-PER\nran O\n".encode("cp1252"))
    Path(paths[1]).write_bytes("Málaga B-LOC\nslept O\n".encode("cp1252"))
    options = {"model_path": tmp_path / "run", "encoding": "cp1252", "verbose": False}
    tagger = ner.train(iter(paths), paths[0], preset="hmm", **options)
    assert spans(tagger.tag("Zoë ran. Málaga slept")) == [(0, 3, "PER"), (9, 15, "LOC")]
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("train", "options", "error", "message"),
    [
        ([], {}, ner.DataError, "no sentences"),  # and not the bundled sample
        (None, {}, ner.DataError, "no data to train on"),
        ("absent.conll", {}, ner.DataError, "absent.conll"),
        (TOKENS, {}, ner.DataError, "sentence 1: no tags"),
        (PAIRS, {"epoch": 3}, ner.SettingsError, "did you mean 'epochs'"),
        (PAIRS, {"vectors": "./absent.txt"}, ner.DataError, "absent.txt"),
        (PAIRS, {"model_path": DEV / "run"}, ner.ModelError, "dev.conll"),
        (PAIRS, {"resume": True}, ner.SettingsError, "resume"),
    ],
)
def test_training_raises_the_packages_errors(train, options, error, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(error, match=message):
        ner.train(train, PAIRS, **options)


def test_a_full_disk_is_a_model_error(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ner.ModelError, match=r"config\.json: No space left"):
        ner.train(PAIRS, PAIRS, model_path=tmp_path / "run")


def test_loading_what_is_no_run(tmp_path):
    with pytest.raises(ner.ModelError, match="no run folder"):
        api.load(tmp_path)


def test_score_takes_any_two_forms(tmp_path, capsys):
    guesses = [["S-PER", "O", "O", "S-LOC"], ["S-LOC", "O"]]

    def forms(name, tags):
        pairs, path = list(zip(TOKENS, tags, strict=True)), tmp_path / name
        write(ner.read(pairs), path)
        return [lambda form=form: form for form in (path, ner.read(pairs), pairs, tags)] + [
            lambda: iter(pairs),
            lambda: map(iter, tags),
        ]

    for gold in forms("gold.conll", TAGS):
        for guess in forms("guess.jsonl", guesses):
            scores = ner.score(gold(), guess())
            assert (scores.gold, scores.found, scores.correct) == (3, 3, 2)
    assert not capsys.readouterr().err


def test_score_options():
    assert ner.score([["B-X", "I-X"]], [["I-X", "I-X"]]).f1 == 1
    assert ner.score([["B-X", "I-X"]], [["I-X", "I-X"]], strict=True).f1 == 0
    assert ner.score([[1, 0, 1], []], [[1, 0, 0], []], tag_names=["O", "B-X"]).recall == 0.5


@pytest.mark.parametrize("guess", [TAGS[:1], [TAGS[0], ["O"]], TAGS[0], [], None])
def test_score_never_pairs_tags_out_of_step(guess):
    with pytest.raises(ner.DataError):
        ner.score(PAIRS, guess)


def test_offsets_point_into_the_untouched_text(hmm):
    text = "  \u200b🙂 Cafe\u0301 owners\r\nflew to\u00a0London\u200b."
    last = ner.load(hmm).tag(text)[-1]
    assert (last.start, last.text, last.label) == (text.index("London"), "London", "LOC")


def test_offsets_hold_for_any_unicode(hmm):
    tagger, found = ner.load(hmm), []
    pieces = st.sampled_from(
        [" in London ", "Mr. Okafor", " ", "\u200b", "\u0301", "👩‍🔬", "\ud83d"]
    )

    @given(st.lists(pieces | st.text(max_size=8)).map("".join))
    def check(text):
        entities = tagger.tag(text)
        found.extend(entities)
        for entity in entities:
            assert text[entity.start : entity.end] == entity.text == entity.text.strip() != ""
            assert 0 < entity.confidence <= 1
        assert all(one.end <= other.start for one, other in pairwise(entities))

    check()
    assert len(found) > 20


def test_confidence_is_the_mass_of_all_sequences_with_that_span(hmm):
    tagger, text = ner.load(hmm), "Zorblat Quux visited Paris"
    offsets, decode = tagger.cutter.split(text)[0], tagger.featurizer.tagset.outer.decode
    (sequences,) = tagger.n_best([text.split()], 1000)
    assert sum(p for _, p in sequences) == pytest.approx(1)
    entities = tagger.tag(text)
    assert min(entity.confidence for entity in entities) < 0.9
    for entity, span in zip(entities, decode(sequences[0][0]), strict=True):
        assert (entity.start, entity.end) == (offsets[span.start][0], offsets[span.end - 1][1])
        assert entity.confidence == pytest.approx(sum(p for t, p in sequences if span in decode(t)))


def test_a_long_sentence_and_a_long_token_among_short_ones(hmm):
    texts = ["in London", "in London and " * 1700, "x" * 5000 + " in London", ""]
    found = [[e.text for e in each] for each in ner.load(hmm).tag_many(texts)]
    assert [texts.count("London") for texts in found] == [1, 1700, 1, 0]


def test_tag_many_is_lazy(hmm):
    assert list(islice(ner.load(hmm).tag_many(repeat("")), 3)) == [[], [], []]


def test_threads_share_a_tagger(hmm):
    tagger = ner.load(hmm)
    with ThreadPoolExecutor(8) as threads:
        found = list(threads.map(tagger.tag, TEXTS))
    assert list(map(spans, found)) == list(map(spans, tagger.tag_many(TEXTS)))


def test_a_pickle_holds_the_whole_tagger(hmm, monkeypatch):
    """The test of `tag_with_ray.py` sends one to a real worker process."""
    tagger, text = ner.load(hmm), " ".join(TEXTS)
    monkeypatch.setattr(RunFolder, "existing", None)
    copy = pickle.loads(pickle.dumps(tagger))
    assert copy.runner.session is not tagger.runner.session and copy.source == tagger.source
    assert copy.tag(text) == tagger.tag(text) != []


def test_a_dropped_tagger_frees_its_session_without_the_garbage_collector(hmm):
    tagger = pickle.loads(pickle.dumps(ner.load(hmm)))
    assert tagger.tag(TEXTS[0]) == ner.load(hmm).tag(TEXTS[0])
    session = weakref.ref(tagger.runner.session)
    del tagger
    assert session() is None


def test_models_come_and_go_beside_eager_code_and_leave_nothing(tmp_path):
    import tensorflow as tf

    def leftovers():
        gc.collect()
        alive = sum(type(o) in (tf.Graph, tf.compat.v1.Session) for o in gc.get_objects())
        native = [len(list(Path("/proc/self", kind).glob("*"))) for kind in ("task", "fd")]
        return alive, threading.active_count(), *native

    variable, counts = tf.Variable(0.0), []
    for number in range(2):
        tagger = ner.train(PAIRS, PAIRS, preset="hmm", model_path=tmp_path / str(number))
        with tf.GradientTape() as tape:
            square = variable.assign_add(1.0) * 0 + variable**2
            assert tagger.tag_tokens(TOKENS) == TAGS
        assert tape.gradient(square, variable).numpy() == 2 * (number + 1)
        graph = weakref.ref(tagger.runner.session.graph)
        del tagger
        counts.append(leftovers())
        assert graph() is None
    assert all(last <= first for first, last in zip(counts[0], counts[-1], strict=True))
