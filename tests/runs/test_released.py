"""Run folders that the release of format 1 stored, and what that release made of them.

If one of these fails, users' models have broken too: mend the code, and leave the folders alone.
"""

import json
import shutil
from pathlib import Path

import pytest

import ner
from ner.presets import PRESETS
from ner.runs.folder import RunFolder

STORED = Path(__file__).parents[1] / "stored_runs"
EXPECTED = json.loads((STORED / "expected.json").read_text())
TEXT = "Maria Okafor flew from Zanzibar to London on Friday, the United Nations said."


def test_one_with_every_feature_finds_the_same_entities():
    """It has embeddings, characters, frozen vectors, sparse features, a BiLSTM and a CRF."""
    found = ner.load(STORED / "every-feature").tag(TEXT)
    assert [(entity.text, entity.label, entity.confidence) for entity in found] == [
        ("Maria Okafor", "PER", pytest.approx(0.46162, abs=1e-4)),
        ("Zanzibar", "LOC", pytest.approx(0.32863, abs=1e-4)),
        ("London", "LOC", pytest.approx(0.54904, abs=1e-4)),
        ("United Nations", "MISC", pytest.approx(0.38378, abs=1e-4)),
    ]


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_tags_and_resumes_as_it_did(preset, tmp_path, cli):
    """`memm` held out its dev data, and so did `crf`, from raw text."""
    expected, run = EXPECTED[preset], shutil.copytree(STORED, tmp_path / "copy") / preset
    [[(tags, probability)]] = ner.load(run).n_best([TEXT.replace(",", " ,").split()], 1)
    assert tags == expected["tags"].split()
    assert probability == pytest.approx(expected["probability"], rel=1e-3)

    assert cli("train", "--resume", "-m", run, "--epochs", 3).status == 0
    folder = RunFolder(run)
    loss = folder.history()[-1]["train_loss"]
    assert loss == pytest.approx(expected["next_train_loss"], rel=0.1 if preset == "bert" else 1e-3)
    assert folder.record()[1]["format"] == 1 and folder.report.exists()
