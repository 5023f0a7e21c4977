from dataclasses import asdict, fields

import numpy as np
import pytest

import ner
from ner import SettingsError
from ner.config import Config, flag
from ner.features.featurizer import load_and_preprocess_data
from ner.presets import PRESETS
from ner.training.counting import HmmFitter
from ner.training.trainer import Trainer
from tests.tiny import write_data

PAIRS = [(["Ada", "saw", "Oslo"], ["B-PER", "O", "B-LOC"])] * 2
SETTINGS = {setting.name for setting in fields(Config)}
OTHER = {"cell": "lstm", "encoder": "cnn", "batch_size": 7, "bidirectional": True, "seed": 7}


@pytest.mark.parametrize("preset", PRESETS)
def test_a_setting_overrides_its_preset_and_changes_nothing_else(preset):
    plain = asdict(Config.create(preset))
    assert Config.create(**plain) == Config.create(preset)
    for name, value in OTHER.items():
        assert asdict(Config.create(preset, **{name: value})) == plain | {name: value}


def test_a_cell_or_a_pretrained_model_alone_chooses_its_preset():
    assert Config.create(cell="gru") == Config.create("gru")
    assert Config.create(pretrained="a/b").preset == "bert"


def test_numpy_numbers_are_settings():
    config = Config.create(epochs=np.int64(3), dropout=np.float32(0.5), context=np.False_)
    assert [*map(type, (config.epochs, config.dropout, config.context))] == [int, float, bool]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"epoch": 3}, "did you mean 'epochs'"),
        ({"preset": "lstm-crf"}, "did you mean 'bilstm-crf'"),
        ({"epochs": 0}, "--epochs must be at least 1"),
        ({"epochs": "3"}, "--epochs must be of type int"),
        ({"dropout": 1}, "below 1"),
        ({"learning_rate": float("nan")}, "--learning-rate must be"),
        ({"scheme": "iob"}, "one of data, bio"),
        ({"decoder": "crff"}, "did you mean 'crf'"),
        ({"features": "colour"}, "unknown feature 'colour'"),
        ({"decoder": "hmm"}, "use --preset hmm"),
        ({"templates": ["colour[0]"]}, "cannot read the template"),
        ({"encoder": "transformer", "heads": 7}, "multiple of --heads"),
        ({"preset": "crf", "decoder": "hmm"}, "use --preset hmm"),
        ({"preset": "crf", "encoder": "cnn"}, "raise --embed-size"),
    ],
)
def test_bad_settings_are_named(settings, message, tmp_path):
    with pytest.raises(SettingsError, match=message):
        ner.train(PAIRS, model_path=tmp_path / "run", **settings)


@pytest.mark.parametrize("preset", PRESETS)
def test_the_parts_declare_just_the_settings_that_they_read(preset, tiny_bert, monkeypatch):
    """The oracle is a `Config` that notes what is asked of it."""
    small = {"hidden_size": 6, "pretrained": str(tiny_bert) * (preset == "bert")}
    config, corpus, asked = Config.create(preset, **small), ner.read(PAIRS), set()

    def noting(self, name):
        asked.add(name)
        return object.__getattribute__(self, name)

    with monkeypatch.context() as patch:
        patch.setattr(Config, "__getattribute__", noting)
        kind = HmmFitter if preset == "hmm" else Trainer
        fitter = kind(load_and_preprocess_data(config, corpus), corpus)
        if preset != "hmm":
            fitter.schedule.learning_rate(0, 0)
            asked |= {"patience", "epoch_curves"}  # `fit` reads these
    declared, asked = fitter.settings_read() - {"preset"}, asked & SETTINGS
    if preset == "hmm":  # its graph is a CRF's, whose seed and dropout never come into play
        asked -= {"seed", "input_dropout"}
    assert declared == asked


def test_a_flag_with_no_effect_and_whatever_is_derived_are_named(cli, tmp_path):
    flags = "--preset crf --dropout 0.1 --window-size 2 --cell lstm --input-dropout 0.1"
    flags += " --min-batches 5 --min-epochs 1 --min-updates 10"
    said = cli("train", *write_data(tmp_path), *flags.split(), "-m", tmp_path / "run").err
    idle = {name for name in SETTINGS if f"warning: {flag(name)} has no effect" in said}
    assert idle == {"dropout", "window_size", "cell"}
    assert "batches of 8 sentences" in said and "2 epochs, saved after every 2" in said
