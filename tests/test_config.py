from dataclasses import asdict, fields

import pytest

from ner import SettingsError
from ner.config import Config
from ner.model.cells import CELLS
from ner.model.decoders import DECODERS
from ner.model.encoders import ENCODERS
from ner.presets import PRESETS


def test_the_choices_are_what_the_model_offers():
    choices = {setting.name: setting.metadata.get("choices") for setting in fields(Config)}
    for name, table in {"cell": CELLS, "encoder": ENCODERS, "decoder": DECODERS}.items():
        assert choices[name] == tuple(table)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_setting_overrides_its_preset(preset):
    assert Config.create(preset, seed=7).seed == 7


def test_a_setting_brings_what_it_needs():
    assert Config.create(cell="gru") == Config.create("gru")
    assert Config.create("window", cell="lstm").encoder == "recurrent"
    assert Config.create("crf", encoder="cnn").embed_size > 0
    assert Config.create("bilstm-crf", encoder="window").window_size == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"epoch": 3}, "did you mean 'epochs'"),
        ({"preset": "lstm-crf"}, "did you mean 'bilstm-crf'"),
        ({"epochs": 0}, "--epochs must be at least 1"),
        ({"epochs": "3"}, "--epochs must be of type int"),
        ({"dropout": 1}, "below 1"),
        ({"learning_rate": float("nan")}, "--learning-rate must be"),
        ({"decoder": "crff"}, "one of softmax"),
        ({"decoder": "hmm"}, "use --preset hmm"),
        ({"templates": ["colour[0]"]}, "cannot read the template"),
        ({"encoder": "transformer", "heads": 7}, "multiple of --heads"),
        ({"preset": "crf", "decoder": "hmm"}, "use --preset hmm"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(SettingsError, match=message):
        Config.create(**settings)


def test_a_small_corpus_gets_smaller_batches_unless_their_size_is_given():
    preset = Config.create("bilstm-crf")
    assert [preset.batch_size_for(n, 15 * n) for n in (50, 1500, 14_000)] == [4, 10, 32]
    assert Config.create("bilstm-crf", batch_size=32).batch_size_for(1500, 22_500) == 32
    assert Config.create("rnn").batch_size_for(640, 9000) == 32


def test_settings_bring_the_same_over_a_recorded_run():
    for preset, settings in [("crf", {"cell": "lstm"}), ("bilstm-crf", {"batch_size": 64})]:
        recorded = asdict(Config.create(preset))
        assert Config.override(recorded, settings) == Config.create(preset, **settings)
        assert Config.override(recorded, {}) == Config.create(preset)


def test_a_setting_with_no_effect_is_named(caplog):
    Config.create(encoder="cnn", cell="lstm").warn_of_idle(["encoder", "cell", "layers"])
    assert caplog.messages == ["warning: --cell has no effect without --encoder recurrent"]
