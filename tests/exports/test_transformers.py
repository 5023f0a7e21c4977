"""Folders for Transformers. Our own reader of that layout, which is checked against it, judges."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import ner
from ner.exports.graphs import in_float32
from ner.exports.transformers import require_writable

STORED = Path(__file__).parents[1] / "stored_runs"


def test_a_fine_tuned_model_reads_back_the_same(tmp_path, cli):
    assert cli("export", "-m", STORED / "bert", tmp_path, "--format", "transformers").status == 0
    config = json.loads((tmp_path / "config.json").read_text())
    assert {label[:2] for label in config["id2label"].values()} == {"B-", "I-", "O"}
    assert json.loads((tmp_path / "tokenizer.json").read_text())["version"] == "1.0"
    run, export = (in_float32(ner.load(folder)) for folder in (STORED / "bert", tmp_path))
    assert export.tags == run.tags
    sentences = [["Ada", "saw", "Oslo", "."], ["xx", "in", "London"]]
    found, expected = (np.vstack(each.probabilities(sentences)) for each in (export, run))
    np.testing.assert_allclose(found, expected, atol=1e-6)
    again = cli("export", "-m", tmp_path, tmp_path, "--force")
    assert "is the model itself" in again.err

    with_crf = replace(run.featurizer, config=replace(run.config, decoder="crf"))
    with pytest.raises(ner.ModelError, match="--decoder crf; export it as ONNX"):
        require_writable(with_crf)


def test_what_transformers_cannot_load_is_refused(tmp_path, cli):
    command = "export", "-m", STORED / "crf", tmp_path / "out", "--format", "transformers"
    assert "has no pretrained transformer" in cli(*command).err
    assert "--int8 is for --format onnx" in cli(*command, "--int8").err
    assert not any(tmp_path.iterdir())
