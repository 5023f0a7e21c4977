import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def splits(tmp_path):
    train, dev = tmp_path / "train.conll", tmp_path / "dev.jsonl"
    train.write_text("Ada B-PER\nran O\n\nto O\nYork I-LOC\n\nBob B-PER\n\nEve B-per\n")
    dev.write_text(
        '{"text": "Ada ran", "label": [[0, 3, "PER"]]}\n'
        '{"text": "Acme Inc", "label": [[0, 8, "ORG"], [0, 4, "PER"]]}\n'
    )
    return train, dev


def test_json_gives_the_totals_and_every_problem(cli, splits):
    result = cli("check", *reversed(splits), "--json")  # train is known by its name
    dev, train = map(json.loads, result.out.splitlines())
    assert result.status == 0
    assert [train[key] for key in ("sentences", "tokens", "entities", "scheme")] == [4, 6, 4, "bio"]
    assert train["types"] == {"PER": 2, "LOC": 1, "per": 1}
    assert train["lengths"] == {"min": 1, "median": 1, "max": 2}
    assert [{(p["kind"], p["line"]) for p in split["problems"]} for split in (train, dev)] == [
        {("illegal tag sequence", 5), ("label differing in case", 9)},
        {("overlapping span", 2), ("type missing from train", 2), ("shared sentence", 1)},
    ]


def test_the_report_names_columns_files_and_lines(cli, splits):
    out = cli("check", *splits).out
    assert "tokens in column 1, tags in column 2" in out
    assert f"{splits[0]}, line 5: I-LOC on 'York' follows O" in out
    assert f"{splits[1]}, line 1: 'Ada ran' is also in {splits[0]}, line 1" in out


def test_tags_may_be_missing_but_not_unclear(cli, tmp_path):
    path = tmp_path / "data"
    path.write_text("Ada\nran\n")
    assert json.loads(cli("check", path, "--json").out)["scheme"] is None
    path.write_text("Ada B-PER B-ORG\n")
    result = cli("check", path)
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert "--tag-column" in result.err
    assert "ORG 1" in cli("check", path, "--tag-column", 3).out


def test_check_and_convert_never_import_tensorflow(splits, tmp_path):
    train, dev = map(str, splits)
    script = (
        "import sys; from ner.cli import main\n"
        f"assert main(['check', {train!r}, {dev!r}]) == 0\n"
        f"assert main(['convert', {dev!r}, {str(tmp_path / 'out.conll')!r}]) == 0\n"
        "assert 'tensorflow' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])


def test_labels_that_were_not_recognised_are_a_problem(cli, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "Ada ran", "people": [{"name": "Ada"}]}')
    (problem,) = json.loads(cli("check", tmp_path / "a.jsonl", "--json").out)["problems"]
    assert (problem["kind"], "key 'people'" in problem["detail"]) == ("no labels", True)
