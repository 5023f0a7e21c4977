"""The docs' examples and references stay true."""

import re
from dataclasses import fields
from pathlib import Path

import ner
from ner.cli import VERBS
from ner.config import Config
from ner.model import cells, decoders, encoders, lattice

ROOT = Path(__file__).parents[1]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_the_guides_new_parts_learn(tmp_path, monkeypatch):
    parts = vars(cells) | vars(encoders) | vars(decoders) | vars(lattice)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page("architecture.md"), re.DOTALL)), parts)
    monkeypatch.setitem(cells.CELLS, "rnn", parts["LeakyCell"])
    monkeypatch.setitem(encoders.ENCODERS, "cnn", parts["with_sentence_mean"])
    monkeypatch.setitem(decoders.DECODERS, "crf", parts["Perceptron"])
    tokens, tags = ["Ada", "Lovelace", "saw", "Oslo"], ["B-PER", "I-PER", "O", "B-LOC"]
    for encoder in ("recurrent", "cnn"):
        settings = {"encoder": encoder, "decoder": "crf", "hidden_size": 16, "learning_rate": 0.02}
        settings |= {
            "epochs": 1,
            "batch_size": 1,
            "model_path": tmp_path / encoder,
            "verbose": False,
        }
        tagger = ner.train([(tokens, tags)] * 60, **settings)
        assert tagger.tag_tokens([tokens]) == [tags]


def test_the_reference_names_every_verb_and_setting():
    reference = page("commands.md")
    flags = ["--" + setting.name.replace("_", "-") for setting in fields(Config)]
    assert [name for name in (*VERBS, *flags) if f"`{name}" not in reference] == []


def test_links_lead_somewhere():
    for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", path.read_text(encoding="utf-8")):
            assert (path.parent / target).exists(), f"{path.name}: {target}"
