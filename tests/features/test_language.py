import pytest

import ner
from ner.config import Config
from ner.features.hub import model_file
from ner.features.language import ENGLISH, MULTILINGUAL, RARE_SCRIPT, suited_to
from ner.presets import LITTLE_DATA
from ner.runs.deriving import as_derived, derive
from ner.runs.inputs import Inputs

TEXTS = [
    ("The mayor of Karsby opened a new bridge on Friday", ENGLISH),
    ("Dexrazoxane attenuated cardiomyopathy and thrombocytopenia in hypertensive rats", ENGLISH),
    ("Die Bürgermeisterin hat am Freitag eine neue Brücke eröffnet", MULTILINGUAL),
    ("市长 星期五 为 新 桥 剪彩", MULTILINGUAL),
    ("ከንቲባው አርብ ዕለት አዲስ ድልድይ ከፈቱ", RARE_SCRIPT),
]


@pytest.fixture(autouse=True)
def hub():
    try:
        assert model_file(ENGLISH.pretrained, "tokenizer.json")
    except AssertionError, ner.NerError:
        pytest.skip("the hub's tokenizers cannot be downloaded")


def corpus(text):
    return ner.read([text.split()], labelled=False)


@pytest.mark.parametrize(("text", "models"), TEXTS)
def test_the_model_suits_the_language(text, models):
    assert suited_to(corpus(text)) == models


def test_the_choice_is_said_and_recorded_and_resuming_accepts_auto_again():
    inputs = Inputs(vectors=["mine.vec", "auto"])
    config, inputs, said = derive(Config.create("bert"), inputs, corpus(TEXTS[0][0]), ())
    assert (config.pretrained, inputs.vectors) == (
        ENGLISH.pretrained,
        ["mine.vec", ENGLISH.vectors],
    )
    assert ENGLISH.pretrained in said[0] and ENGLISH.vectors in said[1]
    assert config.scheme == "bio" and "--scheme bio" in said[2]
    large = ner.read([(["Ada"], ["B-PER"])] * LITTLE_DATA)
    plain = Config.create(pretrained="a/b")
    assert derive(plain, Inputs(), large, ()) == (plain, Inputs(), [])
    chosen = {"pretrained": "auto", "epochs": 3}, {"vectors": ["auto"], "dev": "auto"}
    assert as_derived(*chosen) == ({"epochs": 3}, {"dev": "auto"})
