"""The docs' examples and references stay true."""

import doctest
import re
from dataclasses import fields
from pathlib import Path

import pytest

import ner
from ner.cli import VERBS
from ner.config import Config
from ner.features import featurizer
from ner.model import cells, decoders, encoders

ROOT = Path(__file__).parents[1]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_the_guides_new_parts_learn_and_reload(tmp_path, monkeypatch):
    registries = [cells.CELLS, encoders.ENCODERS, decoders.DECODERS, featurizer.FEATURES]
    before = [registry.copy() for registry in registries]
    tokens, tags = ["Ada", "Lovelace", "saw", "Oslo"], ["B-PER", "I-PER", "O", "B-LOC"]
    settings = {"hidden_size": 16, "learning_rate": 0.02, "epochs": 4, "verbose": False}
    try:
        exec("\n".join(re.findall(r"```python\n(.*?)```", page("architecture.md"), re.DOTALL)), {})
        for number, parts in enumerate(
            [
                {"cell": "leaky", "decoder": "perceptron"},
                {"encoder": "mean", "features": "length", "embed_size": 0, "dropout": 0},
            ]
        ):
            folder = tmp_path / str(number)
            tagger = ner.train([(tokens, tags)] * 60, model_path=folder, **parts, **settings)
            assert tagger.tag_tokens([tokens[:3]]) == [tags[:3]]
    finally:
        for registry, old in zip(registries, before, strict=True):
            registry.clear()
            getattr(registry, "update", getattr(registry, "extend", None))(old)
    with pytest.raises(ner.ModelError, match="needs the feature 'length'"):
        ner.load(folder)


def test_the_walkthrough_prints_what_it_says(tmp_path, monkeypatch):
    class Checker(doctest.OutputChecker):
        def check_output(self, want, got, flags):
            if "Token-level" in want:  # trained weights differ from one CPU to the next
                assert float(got.split("/")[-1]) == pytest.approx(
                    float(want.split("/")[-1]), abs=0.1
                )
                want, got = (re.sub(r" *[\d.]+", " N", text) for text in (want, got))
            return want.split() == got.replace("\n\n", "\n<BLANKLINE>\n").split()

    monkeypatch.chdir(tmp_path)
    test = doctest.DocTestParser().get_doctest(page("walkthrough.md"), {}, "walkthrough", None, 0)
    failed, attempted = doctest.DocTestRunner(Checker()).run(test)
    assert failed == 0 and attempted > 30


def test_the_reference_names_every_verb_and_setting():
    reference = page("commands.md")
    flags = ["--" + setting.name.replace("_", "-") for setting in fields(Config)]
    assert [name for name in (*VERBS, *flags) if f"`{name}" not in reference] == []


def test_links_lead_somewhere():
    for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", path.read_text(encoding="utf-8")):
            assert (path.parent / target).exists(), f"{path.name}: {target}"
