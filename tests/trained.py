"""Fixtures for tests that need a trained tagger: each is trained once, and loaded once."""

import io
import sys
from functools import cache

import pytest

import ner
from ner.runs.inputs import sample_file

__all__ = ["DEV", "hmm", "load_once", "no_model", "stdin", "window"]

DEV = sample_file("dev.conll")

_load = cache(ner.load)


@cache
def _trained(root, preset, size=None, **settings):
    train = ner.read(sample_file("train.conll")).sentences[:size]
    folder = root / f"trained-{preset}"
    ner.train(train, DEV, preset=preset, model_path=folder, verbose=False, **settings)
    return folder


@pytest.fixture(autouse=True)
def load_once(monkeypatch):
    monkeypatch.setattr(ner, "load", lambda path: _load(str(path)))


@pytest.fixture
def hmm(tmp_path_factory):
    """The run folder of an HMM of the sample."""
    return _trained(tmp_path_factory.getbasetemp(), "hmm")


@pytest.fixture
def window(tmp_path_factory):
    """The run folder of a barely trained network with no hand-made features or transitions."""
    return _trained(tmp_path_factory.getbasetemp(), "window", 50, epochs=1, hidden_size=4)


@pytest.fixture
def no_model(monkeypatch):
    """Fails the test if it gets as far as loading a model."""
    monkeypatch.setattr(ner, "load", lambda path: pytest.fail("the model was loaded"))


@pytest.fixture
def stdin(monkeypatch):
    """Call it with the bytes that standard input is to hold."""

    def feed(content):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(content))))

    return feed
