"""A text gets one answer, alone and in any batch."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import ner
from ner.model import bert
from ner.presets import PRESETS

STORED = Path(__file__).parent / "stored_runs"
TEXTS = [" ".join(sentence.tokens) for sentence in ner.read(STORED / "dev.conll")[:8]]
TEXTS += ["Oslo", "", "Ada saw Oslo in " * 40 + "Llanfairpwllgwyngyllgogerychwyrndrobwll"]


def assert_same_alone_and_together(tagger):
    sentences = [text.split() for text in TEXTS]
    for sentence, together in zip(sentences, tagger.probabilities(sentences), strict=True):
        np.testing.assert_allclose(tagger.probabilities([sentence])[0], together, atol=2e-5)
    for text, together in zip(TEXTS, tagger.tag_many(TEXTS), strict=True):
        expected = [pytest.approx(entity.as_dict(), abs=2e-5) for entity in together]
        assert [entity.as_dict() for entity in tagger.tag(text)] == expected


@pytest.mark.parametrize("name", [*PRESETS, "every-feature"])
def test_in_every_preset(name):
    assert_same_alone_and_together(ner.load(STORED / name))


def test_by_default_no_tagger_rounds_to_bfloat16(tiny_bert, tmp_path, monkeypatch):
    """A tiny model hides the harm, so this looks at the graph."""
    monkeypatch.setattr(bert, "_bfloat16_is_faster", lambda: True)
    assert bert.product_type("auto", training=True).name == "bfloat16"
    run = shutil.copytree(STORED / "bert", tmp_path / "run")
    record = run / "config.json"
    record.write_text(record.read_text().replace('"float32"', '"auto"'))
    for tagger in map(ner.load, (run, tiny_bert)):
        assert tagger.config.precision == "auto"
        assert "DT_BFLOAT16" not in str(tagger.runner.session.graph.as_graph_def())
